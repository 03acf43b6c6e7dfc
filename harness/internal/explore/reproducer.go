package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
)

// shrinkAndSave shrinks a new finding and saves it. If ctx ends, it saves what it has.
func (c *Campaign) shrinkAndSave(ctx context.Context, w Worker, f *Finding, original Case, first *reply) error {
	candidates := []Case{original}
	if !first.Stuck && !original.Strict {
		candidates = []Case{shrink(ctx, w, original, first, f.Cause), original}
	}
	best, shown := c.confirm(context.WithoutCancel(ctx), w, f, candidates, first)
	text, err := scenario.Marshal(conceal(context.WithoutCancel(ctx), w, best, shown))
	if err != nil {
		return err
	}
	result := &shown.Result
	result.Scenario = best.Scenario.Name()
	if v := f.violationIn(result); v != nil {
		v.Chief = true
	}
	if result.Reproducer, err = c.Out.WriteFile(path.Join("failures", result.Scenario+".yaml"), text); err == nil {
		result.Replay = c.Replay(result.Reproducer)
	}
	err = errors.Join(err, c.list(shown))
	c.mu.Lock()
	f.Result, f.Steps = *result, len(best.Scenario.Steps)
	if first.Result.Verdict == trace.Fail && result.Verdict != trace.Fail {
		c.totals.Failed, c.totals.NoVerdict = c.totals.Failed-1, c.totals.NoVerdict+1
	}
	c.mu.Unlock()
	return errors.Join(err, c.flush())
}

// confirm returns the first candidate that fails again, with its trace. If none does, it returns the last candidate, which
// is the original.
func (c *Campaign) confirm(ctx context.Context, w Worker, f *Finding, candidates []Case, first *reply) (Case, *reply) {
	fallback := *first
	var one Case
	for _, one = range candidates {
		if one.Scenario = c.named(one.Scenario, f); first.Stuck {
			break
		}
		r, err := runCase(ctx, w, one, true)
		if err != nil {
			break
		}
		if r.shows(f.Cause) {
			return one, r
		}
		fallback.Result.Verdict = trace.Nondeterministic
		fallback.Result.Reason = strings.TrimSpace("the run ended differently when replayed with the same seed. " + first.Result.Reason)
	}
	return one, &fallback
}

// conceal replaces a reproducer's private values with stand-ins. If that changes the run, the reproducer refers to the
// user's file for the real values.
func conceal(ctx context.Context, w Worker, one Case, shown *reply) *scenario.Scenario {
	if len(one.Private) == 0 {
		return one.Scenario
	}
	whole := one.Scenario
	if one.Scenario = one.Private.Conceal(whole); reflect.DeepEqual(one.Scenario, whole.Clone()) {
		return whole
	}
	if !shown.Stuck {
		r, err := runCase(ctx, w, one, false)
		if err == nil && r.Result.Digest == shown.Result.Digest && slices.Equal(causesOf(&r.Result), causesOf(&shown.Result)) {
			return one.Scenario
		}
	}
	if one.Scenario.ValuesFrom = one.From; one.From == nil {
		const note = " Its private values are stand-ins, with which the run may go differently: put them back before replaying it."
		one.Scenario.Description += note
		shown.Result.Notes = append(shown.Result.Notes, "The reproducer is not exact."+note)
	}
	return one.Scenario
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// named gives a reproducer a name and description that say what it shows.
func (c *Campaign) named(s *scenario.Scenario, f *Finding) *scenario.Scenario {
	hash := fnv.New32a()
	_, _ = fmt.Fprint(hash, c.Plan.Title, f.Run, f.Invariant, f.Phrase)
	name := notInName.ReplaceAllString(strings.ToLower(s.Controller+"-"+cmp.Or(f.Invariant, "no-verdict")), "-")
	named := *s
	named.Metadata = scenario.Metadata{Name: fmt.Sprintf("%.80s-%06x", strings.Trim(name, "-"), hash.Sum32()>>8)}
	// The title could quote a Secret, since it comes from a run without a trace. The phrase has its quotations removed.
	cause := strings.TrimSuffix(cmp.Or(f.Invariant, "No verdict")+": "+f.Phrase, ": ")
	named.Description = fmt.Sprintf("%s. Found in run %d of %s.", cause, f.Run+1, c.Plan.Title)
	return &named
}
