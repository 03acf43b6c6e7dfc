package invariant

import (
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// A reconcile that begins within renewalWakeTime of a renewal may have been woken by it.
const renewalWakeTime = time.Second

// renewals recognises the periodic writes that a plug-in declares, and the reconciles that they wake. Neither is churn.
type renewals struct {
	run Run
	// last is when each object was renewed, and latest when any was.
	last   map[kube.Key]time.Time
	latest time.Time
	// count numbers the renewals, and answered holds the last that each request has reacted to.
	count    int
	answered map[target]int
}

func newRenewals(run Run) *renewals {
	return &renewals{run: run, last: map[kube.Key]time.Time{}, answered: map[target]int{}}
}

func (r *renewals) forget() {
	if r.count > 0 {
		*r = *newRenewals(r.run)
	}
}

// allow reports whether a write of the controller's is a renewal that is due.
func (r *renewals) allow(c *kube.Change) bool {
	now := r.run.Now()
	due := func(spec plugin.Renewal) bool {
		if spec.Kind != c.Key.Kind || c.New == nil || now.Sub(r.last[c.Key]) < spec.Every/2 || !spec.While(r.run, c.New) {
			return false
		}
		fields, _ := changedFields(c)
		return slices.Equal(fields, []string{"metadata.annotations." + spec.Annotation})
	}
	if !slices.ContainsFunc(r.run.Operator().Renewals, due) {
		return false
	}
	r.last[c.Key], r.latest = now, now
	r.count++
	return true
}

// woke reports whether a reconcile that begins now is the first of its request since a recent renewal.
func (r *renewals) woke(t target) bool {
	if r.count == 0 || r.answered[t] == r.count || r.run.Now().Sub(r.latest) > renewalWakeTime {
		return false
	}
	r.answered[t] = r.count
	return true
}
