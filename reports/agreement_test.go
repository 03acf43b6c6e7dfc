package reports_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports/leadup"
	"github.com/quorate-dev/quorate/reports/trace"
)

// agreement compares what the page's script works out for itself with what Go works out, and counts the comparisons.
type agreement struct{ rows, beliefs int }

// rowsOfPage gives the page's view of each event in the layout of "explain --all". A NUL stands for text that the two lay out
// differently on purpose, such as a long value.
const rowsOfPage = `unpacked.then(t => new Run(t)).then(run => run.recorded.filter(e => !e.call?.committed || e.call.error).map(e => {
	const value = v => v === undefined ? '(unset)' : typeof v !== 'object' && /^[ -~]{1,60}$/.test(v) && !(v > 2 ** 53) ? v : '\0';
	const fieldsIn = c => c?.old && c.new ? differences(run.object(c.old), run.object(c.new)) : [];
	const facts = {...e, bursts: run.binary, ...FACTS[e.type]?.(run, e), controllerName: '', fields: '\0'};
	const [first, ...rest] = fieldsIn(e.change ?? run.recorded[run.steps[e.n]?.edit]?.change);
	facts.edits &&= first.path + ': \0' + (rest.length ? ', and ' + rest.length + ' more' : '');
	const {tag, text} = say(e.type, facts);
	return {
		row: tag.padEnd(10) + '  ' + (e.reconcile ? '#' + e.reconcile + ' ' : '') + (e.log ? text.split('\n')[0] : text.replaceAll('\n', '\\n')) + (e.start || e.log ? '\0' : ''),
		fields: e.change && fieldsIn(e.change).map(d => d.path + ': ' + ([d.before, d.after].map(value).includes('\0') ? '\0' : value(d.before) + ' → ' + value(d.after))),
	};
}))`

var (
	startOfRow   = regexp.MustCompile(`\n {0,11}\S+  `)
	startOfField = "\n" + strings.Repeat(" ", 28)
)

// events compares each event's words, and each change's fields with their order and their values.
func (a *agreement) events(b *browser, file string) {
	_, timeline, _ := strings.Cut(string(must(exec.Command(os.Args[0], "explain", file, "--all").Output())), "\ntimeline:")
	inGo := slices.DeleteFunc(startOfRow.Split(strings.TrimSuffix(timeline, "\n"), -1)[1:], func(row string) bool {
		return strings.HasPrefix(row, "VIOLATION") || strings.HasPrefix(row, "loss")
	})
	onPage := decode[[]struct {
		Row    string
		Fields []string
	}](b, rowsOfPage)
	Expect(inGo).To(HaveLen(len(onPage)))
	for i, page := range onPage {
		row, want := inGo[i], strings.Join(append([]string{page.Row}, page.Fields...), startOfField)
		if page.Fields == nil {
			row, _, _ = strings.Cut(row, "\n")
		}
		if a.rows++; row != want {
			Expect(row).To(MatchRegexp("^" + strings.ReplaceAll(regexp.QuoteMeta(want), "\x00", ".*") + "$"))
		}
	}
}

// staleReads has Go explain an invented violation at each stale read, and compares the change that the read missed.
func (a *agreement) staleReads(b *browser, tr *trace.Trace) {
	run, ends, beliefs, missed := leadup.New(tr), []int{}, []leadup.Belief{}, []int{}
	for _, e := range tr.Events {
		if e.Read == nil || len(e.Read.Stale) == 0 || e.Reconcile == 0 {
			continue
		}
		f := run.Explain(&trace.Violation{Reconcile: e.Reconcile, AtSeconds: e.At})
		for _, belief := range f.Beliefs {
			if belief.Stale && belief.Differs {
				ends, beliefs, missed = append(ends, f.Decision.End), append(beliefs, belief), append(missed, belief.Missed)
			}
		}
	}
	a.beliefs += len(beliefs)
	Expect(decode[[]int](b, fmt.Sprintf(`unpacked.then(t => new Run(t)).then(run => (ends => %s.map((b, i) => staleBelief(run, {n: ends[i]}, b, b.truth).missed ?? -1))(%s))`,
		must(json.Marshal(beliefs)), must(json.Marshal(ends))))).To(Equal(missed))
}
