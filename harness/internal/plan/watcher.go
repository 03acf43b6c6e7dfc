package plan

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watcher follows a rehearsal's events.
type watcher struct {
	*plugin.Rehearsal
	stageOf func(*corev1.Node) string
	opts    *Options
	world   kube.Store
	hazards hazards
	// pending are the drains that the rollouts set out to do.
	pending []drain
	// awaited counts the steps that have yet to apply their rollouts.
	awaited int
	resumes bool
	// zero is when the rollouts began, and lastProgress when they last made progress.
	zero, lastProgress time.Time
	// runZero is the run's time zero, which is later if the rehearsal resumes.
	runZero time.Time
	// The rollouts are stuck once they have made no progress for stuckAfter, plus any pause that their specs ask for.
	stuckAfter, pause    time.Duration
	finished             int
	reviewed, done, over bool
	// invalid says why the operator refuses a rollout.
	invalid error

	order []Visit
	// open maps each node that is being worked on to its index in order.
	open map[string]int
	// reached holds the stages that each node has been in, since repeating a stage is no progress.
	reached map[nodeStage]bool
	// begun holds when each node was first worked on.
	begun map[string]time.Time
	// drained and refusals are nil before zero. Unplaced holds the pods that were unschedulable at zero.
	drained  *departures
	unplaced map[types.UID][]*corev1.Pod
	refusals *refusals
	// refused holds the pods whose last eviction failed, or that a budget would not have let go at the start.
	refused map[kube.Key]bool
	// unprotected holds the StatefulSets that nothing protects.
	unprotected map[kube.Key]bool
}

type nodeStage struct{ node, stage string }

func newWatcher(in *Input, opts *Options) *watcher {
	t := opts.Timing
	w := &watcher{
		Rehearsal: in.subject.Plugin.Rehearsal, stageOf: in.subject.Plugin.Stage, opts: opts, awaited: len(in.rollouts), resumes: in.resumes,
		stuckAfter: time.Hour + 2*(t.Reboot+t.PodStart+t.PodRun+t.PodStop),
		open:       map[string]int{}, begun: map[string]time.Time{}, reached: map[nodeStage]bool{}, refused: map[kube.Key]bool{}, unprotected: map[kube.Key]bool{},
	}
	if w.stageOf == nil {
		w.stageOf = func(*corev1.Node) string { return "" }
	}
	return w
}

func (w *watcher) observe(e kube.Event) {
	at := e.When().At
	switch e := e.(type) {
	case *kube.Change:
		w.world.Put(e.Key, e.New)
		w.changed(e)
	case *kube.Step:
		w.awaited--
	case *kube.ControllerState:
		if w.resumes {
			w.begin(at)
		}
	case *kube.TimeZero:
		w.runZero = at
		w.begin(at)
	case *kube.Call:
		if e.Request.Subresource == "eviction" {
			w.refused[e.Request.Key()] = e.Err != nil
		}
	}
	if _, isStep := e.(*kube.Step); w.zero.IsZero() || w.awaited > 0 || isStep {
		return
	}
	if !w.reviewed {
		w.reviewed = true
		w.review()
		w.updateProgress(at)
	}
	idle := at.Sub(w.lastProgress)
	// A pod that waits for the last node needs a moment to be placed, and one that was refused needs another try.
	finished := w.done && len(w.open) == 0 && (len(w.drained.stranded) == 0 || idle > placingTime) && (len(w.refusals.last) == 0 || idle > retryTime)
	// The status in a dump may be out of date, so the operator gets time to correct it.
	w.over = (finished || w.invalid != nil) && (!w.resumes || at.Sub(w.zero) > warmUp) || idle > w.stuckAfter+w.pause
}

func (w *watcher) begin(at time.Time) {
	if w.zero.IsZero() {
		w.zero, w.lastProgress = at, at
		w.drained, w.unplaced, w.refusals = newDepartures(&w.hazards, at), unplaced(&w.world), newRefusals(&w.world)
	}
}

func (w *watcher) changed(c *kube.Change) {
	switch now := c.New.(type) {
	case *corev1.Node:
		w.nodeChanged(now, c.At)
	case *corev1.Pod:
		before, _ := c.Old.(*corev1.Pod)
		if before == nil || w.zero.IsZero() {
			return
		}
		if c.Actor == kube.ActorController && now.DeletionTimestamp != nil && before.DeletionTimestamp == nil {
			// Removing a pod that was created during the work, such as an installer that timed out, is no progress: it can go on for ever.
			if begun, ok := w.begun[now.Spec.NodeName]; !ok || now.CreationTimestamp.Add(time.Second).Before(begun) {
				w.lastProgress = c.At
			}
			w.drained.leave(now)
		}
		w.drained.see(now)
	case *corev1.Event:
		if !w.zero.IsZero() {
			w.refusals.see(now)
		}
	default:
		if c.Key.Kind == w.Kind && w.reviewed {
			w.updateProgress(c.At)
		}
	}
}

func (w *watcher) nodeChanged(node *corev1.Node, at time.Time) {
	stage := w.stageOf(node)
	i, isOpen := w.open[node.Name]
	var rollout string
	if all := w.rollouts(); isOpen && len(all) == 1 && all[0].GetName() == w.order[i].Rollout {
		// No other rollout can take the node over, and asking the operator is slow.
		rollout = w.order[i].Rollout
	} else if w.RolloutOn != nil && stage != "" {
		rollout = w.RolloutOn(node)
	}
	if isOpen && stage != "" && w.order[i].Rollout != rollout {
		// One write handed the node from a rollout to the next.
		w.order[i].StuckIn, w.order[i].Seconds, isOpen = "", w.since(at)-w.order[i].StartSeconds, false
	}
	if stage != "" && !isOpen {
		i, isOpen = len(w.order), true
		w.open[node.Name], w.order = i, append(w.order, Visit{Rollout: rollout, Node: node.Name, StartSeconds: w.since(at)})
	}
	if !isOpen {
		return
	}
	w.begun[node.Name] = cmp.Or(w.begun[node.Name], at)
	visit := &w.order[i]
	if visit.StuckIn, visit.Seconds = stage, w.since(at)-visit.StartSeconds; stage == "" {
		delete(w.open, node.Name)
	}
	if step := (nodeStage{node.Name, stage}); !w.reached[step] {
		w.reached[step], w.lastProgress = true, at
	}
}

func (w *watcher) since(at time.Time) float64 {
	if w.zero.IsZero() {
		return 0
	}
	return at.Sub(w.zero).Round(time.Second).Seconds()
}

func (w *watcher) rollouts() []client.Object { return w.world.List(w.Kind, "", nil) }

func (w *watcher) updateProgress(at time.Time) {
	var finished int
	var pause time.Duration
	w.done, w.invalid = true, nil
	for _, rollout := range w.rollouts() {
		p := w.Progress(rollout)
		finished, pause, w.done = finished+p.Finished, max(pause, p.Pause), w.done && p.Done
		if p.Invalid != "" {
			w.invalid = fmt.Errorf("%s is invalid: %s", kube.KeyOf(rollout), p.Invalid)
		}
		if p.Late != "" {
			w.hazards.add(MissedDeadline, rollout.GetName()+": "+p.Late, kube.KeyOf(rollout))
		}
	}
	if finished != w.finished || w.done {
		w.finished, w.lastProgress, w.pause = finished, at, 0
		if w.opts.Progress != nil {
			w.opts.Progress(w.standings())
		}
	}
	w.pause = max(w.pause, pause)
}

func (w *watcher) standings() (all []Rollout) {
	for _, rollout := range w.rollouts() {
		p := w.Progress(rollout)
		all = append(all, Rollout{rollout.GetName(), p.Done, p.Finished, p.Nodes, p.Waiting})
	}
	return all
}

func (w *watcher) conclude() *Plan {
	p := &Plan{Version: version, Generator: "quorate", Finishes: w.done, Start: w.zero.UTC().Truncate(time.Second), Seconds: w.since(w.lastProgress), Order: append([]Visit{}, w.order...)}
	if p.Rollouts = w.standings(); !p.Finishes {
		w.blameBudgets()
	}
	w.findLeftPending()
	w.refusals.report(&w.world, &w.hazards)
	return p
}
