package explore

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/quorate-dev/quorate/reports/trace"
)

// collectEvery limits the disk space that the workers' coverage files take.
const collectEvery = time.Minute

// collectCoverage adds the operator's coverage to the totals until stop is called, and once more then.
func (c *Campaign) collectCoverage(ctx context.Context) (stop func()) {
	if c.Coverage == nil {
		return func() {}
	}
	ending, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for last := false; !last; {
			select {
			case <-ending:
				last = true
			case <-time.After(collectEvery):
			}
			err := c.Coverage.Collect(context.WithoutCancel(ctx))
			c.mu.Lock()
			if c.totals.Code = c.Coverage.Code(); err != nil {
				c.coverageErr = err
			}
			c.mu.Unlock()
		}
	}()
	return func() {
		close(ending)
		<-ended
	}
}

// unreachedLines says which of the operator's branches no run entered.
func unreachedLines(code trace.Code) []string {
	const filesShown, linesShown = 5, 8
	if len(code) == 0 {
		return nil
	}
	lines := []string{code.Summary()}
	gaps := code.Gaps()
	for _, f := range gaps[:min(len(gaps), filesShown)] {
		at := strings.ReplaceAll(strings.Trim(fmt.Sprint(f.Unreached[:min(len(f.Unreached), linesShown)]), "[]"), " ", ", ")
		if more := len(f.Unreached) - linesShown; more > 0 {
			at += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, fmt.Sprintf("  %s:%s", f.Name, at))
	}
	if more := len(gaps) - filesShown; more > 0 {
		lines = append(lines, fmt.Sprintf("  The report lists %d more files.", more))
	}
	return lines
}
