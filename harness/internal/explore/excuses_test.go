package explore

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/reports/trace"
)

func TestASummaryListsEachSortOfExcuseOnce(t *testing.T) {
	var e excuses
	for run, note := range []string{"Another note.", engine.Excused + "app/a is stuck", engine.Excused + "app/b is stuck", engine.Excused + "app/a\nkeeps failing"} {
		e.note(run, &trace.Result{Notes: []string{note}})
	}
	NewWithT(t).Expect(e.lines()).To(HaveExactElements("Run 2: "+engine.Excused+"app/a is stuck", "Run 4: "+engine.Excused+"app/a keeps failing"))
}
