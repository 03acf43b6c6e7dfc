// Package routine recognises the changes that CronJobs cause. Such changes never stop, so code that waits for an idle
// cluster, or compares two final states, must ignore them.
package routine

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Source says whose CronJob is behind a change or an object.
type Source int

const (
	// None is for what no CronJob's schedule explains.
	None Source = iota
	// Others is for a CronJob that the controller has never written.
	Others
	// Controller is for a CronJob that the controller has written.
	Controller
)

// followUpTime is how long Kubernetes takes to reflect a pod's change in quotas, budgets and endpoints.
const followUpTime = time.Second

// Tracker follows a run's changes. Its zero value is ready for use.
type Tracker struct {
	// cronJobs holds the CronJobs. made holds the Jobs, pods and claims that their schedules created.
	cronJobs, made map[types.UID]Source
	last           time.Time
	lastSource     Source
}

// Made reports whether an existing object was created by a CronJob's schedule.
func (t *Tracker) Made(uid types.UID) bool { return t.made[uid] != None }

// Observe takes each change, in order, and says which kind of CronJob caused it.
func (t *Tracker) Observe(c *kube.Change) (source Source) {
	switch {
	case c.Key.Kind == schema.GroupKind{Group: "batch", Kind: "CronJob"}:
		source = t.cronJobChanged(c)
	case t.cronJobs == nil:
		return None
	default:
		source = t.dependentChanged(c)
	}
	switch {
	case c.Actor == kube.ActorController || c.Actor == kube.ActorScenario:
		return None
	case source != None:
		t.last, t.lastSource = c.At, source
	case c.At.Sub(t.last) <= followUpTime && slices.Contains([]string{"ResourceQuota", "PodDisruptionBudget", "Endpoints", "EndpointSlice"}, c.Key.Kind.Kind):
		return t.lastSource
	}
	return source
}

func (t *Tracker) cronJobChanged(c *kube.Change) Source {
	if c.New == nil {
		delete(t.cronJobs, c.Old.GetUID())
		return None
	}
	if t.cronJobs == nil {
		t.cronJobs, t.made = map[types.UID]Source{}, map[types.UID]Source{}
	}
	uid := c.New.GetUID()
	if t.cronJobs[uid] = max(t.cronJobs[uid], Others); c.Actor == kube.ActorController {
		t.cronJobs[uid] = Controller
	}
	if c.Old == nil || c.Old.GetGeneration() != c.New.GetGeneration() {
		return None
	}
	return t.cronJobs[uid]
}

func (t *Tracker) dependentChanged(c *kube.Change) Source {
	if c.Old != nil {
		source := t.made[c.Old.GetUID()]
		if c.New == nil {
			delete(t.made, c.Old.GetUID())
		}
		return source
	}
	// A Job that someone creates from a CronJob by hand is not caused by the schedule.
	owner := metav1.GetControllerOfNoCopy(c.New)
	if owner == nil || c.Actor == kube.ActorController || c.Actor == kube.ActorScenario {
		return None
	}
	source := max(t.cronJobs[owner.UID], t.made[owner.UID])
	if source != None {
		t.made[c.New.GetUID()] = source
	}
	return source
}
