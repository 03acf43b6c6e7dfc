package endstate

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Baseline is what several clean runs agree on. What differs among them is the
// operator's own randomness, and is not compared.
type Baseline struct {
	// clean holds the endings of the clean runs. The first sameTiming of them differ only in their seeds.
	clean      []*Ending
	sameTiming int
	// stable has an entry for each key of which all clean runs have the same number of
	// objects. The entry holds the paths that vary among them.
	stable map[kube.Key]map[string]bool
}

// NewBaseline takes the endings of one or more clean runs.
func NewBaseline(clean ...*Ending) *Baseline {
	b := &Baseline{clean: clean, sameTiming: len(clean), stable: map[kube.Key]map[string]bool{}}
	for key, objects := range clean[0].objects {
		if slices.ContainsFunc(clean, func(e *Ending) bool { return len(e.objects[key]) != len(objects) }) {
			continue
		}
		b.stable[key] = map[string]bool{}
		for _, other := range clean[1:] {
			for _, at := range differing(objects, other.objects[key]) {
				b.stable[key][at] = true
			}
		}
	}
	return b
}

// With returns a baseline that also allows the ending of a clean run whose edits came at other times.
func (b *Baseline) With(other *Ending) *Baseline {
	wider := NewBaseline(append(slices.Clone(b.clean), other)...)
	wider.sameTiming = b.sameTiming
	return wider
}

// Unstable lists what is not compared, mostly because the clean runs disagree on it.
func (b *Baseline) Unstable() []string {
	set := map[string]bool{}
	for _, e := range b.clean {
		for key := range e.objects {
			if b.stable[key] == nil {
				set["the names of "+kindAndNamespace(key).String()] = true
			}
			for at := range b.stable[key] {
				set[key.Kind.Kind+" "+at] = true
			}
		}
	}
	for key, edit := range b.clean[0].fuzzed {
		if !edit.actedOn {
			set["what belongs to "+key.String()+", whose last patch led to no write"] = true
		}
	}
	return slices.Sorted(maps.Keys(set))
}

// values returns what the objects that share a key have at a path, in order.
func values(objects []fields, at string) []string {
	var found []string
	for _, object := range objects {
		if value, ok := object[at]; ok {
			found = append(found, value)
		}
	}
	slices.Sort(found)
	return found
}

func differing(a, b []fields) []string {
	paths := fields{}
	for _, object := range slices.Concat(a, b) {
		maps.Copy(paths, object)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(paths)), func(at string) bool { return slices.Equal(values(a, at), values(b, at)) })
}

func kindAndNamespace(key kube.Key) kube.Key {
	return kube.Key{Kind: key.Kind, Namespace: key.Namespace}
}

// countUnstable counts the objects of one kind and namespace whose names differ among the clean runs.
func (b *Baseline) countUnstable(e *Ending, group kube.Key) (n int) {
	for key, objects := range e.objects {
		if b.stable[key] == nil && kindAndNamespace(key) == group {
			n += len(objects)
		}
	}
	return n
}

// difference is one way in which an ending differs. The one with the lowest rank is reported first.
type difference struct {
	rank           int
	key            kube.Key
	cause, message string
	lines          []string
	// by is the commit that did the harm, if the difference is harm during the run and not in its final state.
	by *kube.Change
}

// Compare returns nil if the run did no harm and ended as the clean runs did. The
// violation has a time only if a single write is to blame.
func (b *Baseline) Compare(e *Ending) *trace.Violation {
	keys := maps.Clone(e.objects)
	maps.Copy(keys, b.clean[0].objects)
	found := slices.Concat(b.deletions(e), b.outages(e), b.rewrites(e))
	for _, key := range slices.SortedFunc(maps.Keys(keys), kube.Key.Compare) {
		if !b.belongsToIgnoredEdit(e, key) {
			found = slices.Concat(found, b.presence(e, key), b.content(e, key))
		}
	}
	if len(found) == 0 {
		return nil
	}
	for i := range found {
		// A kind that the controller never wrote can differ only as a result of something that it did write, so it ranks last.
		if kind := found[i].key.Kind; found[i].by == nil && !slices.Contains(e.written, kind) && !slices.Contains(b.clean[0].written, kind) {
			found[i].rank += 10
		}
	}
	slices.SortStableFunc(found, func(x, y difference) int { return cmp.Compare(x.rank, y.rank) })
	first := found[0]
	v := &trace.Violation{Invariant: Invariant, Message: first.message, Cause: first.cause}
	if first.by != nil {
		v.Revision, v.Reconcile, v.AtSeconds = first.by.Revision, first.by.Reconcile, first.by.At.Sub(e.zero).Seconds()
	}
	for _, d := range found {
		v.Details = append(v.Details, d.lines...)
		if name := d.key.String(); len(v.Objects) < maxLines && !slices.Contains(v.Objects, name) {
			v.Objects = append(v.Objects, name)
		}
	}
	if extra := len(v.Details) - maxLines; extra > 0 {
		v.Details = append(v.Details[:maxLines], fmt.Sprintf("... and %d more lines", extra))
	}
	return v
}

const maxLines = 60

func (b *Baseline) presence(e *Ending, key kube.Key) []difference {
	got, least := len(e.objects[key]), len(b.clean[0].objects[key])
	most := least
	if b.stable[key] == nil {
		// Where the operator picks names by chance, only their number can be compared.
		counts := make([]int, len(b.clean))
		for i, clean := range b.clean {
			counts[i] = b.countUnstable(clean, kindAndNamespace(key))
		}
		got, least, most = b.countUnstable(e, kindAndNamespace(key)), slices.Min(counts), slices.Max(counts)
	}
	switch {
	case got > most && len(e.objects[key]) > 0:
		return []difference{{
			rank: 1, key: key, cause: "leaves a " + key.Kind.Kind + " behind", lines: []string{"+ " + key.String()},
			message: fmt.Sprintf("%s is left over: the run without faults ends without it.", key),
		}}
	case got < least:
		return []difference{{
			rank: 2, key: key, cause: "ends without a " + key.Kind.Kind, lines: []string{"- " + key.String()},
			message: fmt.Sprintf("%s is missing: the run without faults ends with it.", key),
		}}
	}
	return nil
}

// section matches the start of a path, up to where the names of objects or the keys of maps could appear.
var section = regexp.MustCompile(`^((metadata|spec|status)\.)?[^.\[]*`)

func (b *Baseline) content(e *Ending, key kube.Key) []difference {
	want, got := b.clean[0].objects[key], e.objects[key]
	if b.stable[key] == nil || len(want) != len(got) {
		return nil
	}
	written, both := e.touched[key] || b.clean[0].touched[key], slices.Concat(want, got)
	paths := slices.DeleteFunc(differing(want, got), func(at string) bool {
		return b.stable[key][at] || isHistoryField(key.Kind, at, written, e.podsMayRestart || b.clean[0].podsMayRestart) ||
			isHistoryOfEndedJob(key.Kind, at, both) || isHistoryOfDeleted(at, both) || recordsPassingState(key, at, b.clean[0], e) ||
			recordsChoice(key, at, b.clean[0], e)
	})
	if len(paths) == 0 {
		return nil
	}
	d := difference{
		rank: 3, key: key, cause: "a " + key.Kind.Kind + " differs in " + section.FindString(paths[0]), lines: []string{key.String()},
		message: fmt.Sprintf("%s ends with another %s than in the run without faults.", key, paths[0]),
	}
	// A status usually differs because something else does.
	if strings.HasPrefix(paths[0], "status.") {
		d.rank++
	}
	for _, at := range paths {
		d.lines = append(d.lines, "- "+at+": "+show(key, at, want), "+ "+at+": "+show(key, at, got))
	}
	return []difference{d}
}

func show(key kube.Key, at string, objects []fields) string {
	found := values(objects, at)
	switch {
	case len(found) == 0:
		return "(absent)"
	case key.Kind == kube.SecretKind && !strings.HasPrefix(at, "metadata.labels"):
		return "(a secret value)"
	}
	return fmt.Sprintf("%.300s", strings.Join(found, ", "))
}
