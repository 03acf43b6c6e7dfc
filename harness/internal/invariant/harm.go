package invariant

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// blameWindow is how long after a node's return its failure is still blamed on the reboot.
	blameWindow = 10 * time.Minute
	// A machine or a pod gets twice its usual time to come back, plus recoveryTime.
	recoveryTime = 2 * time.Minute
	// leastStopsAt is the smallest default for plugin.Reboots.StopsAt.
	leastStopsAt = 3
)

// watchHarm is HarmStopsEarly: once a change has visibly broken as many nodes as
// it may, it reboots no further node.
func (t *trackers) watchHarm(run Run) {
	w := &harm{
		run: run, hinderedWithin: t.trackHindrance(run),
		rebootedNodes: map[string]*rebootedNode{}, broken: map[string]*rebootedNode{}, daemons: map[string]*daemons{},
	}
	run.OnChange(kube.NodeKind, w.nodeChanged)
	run.OnChange(kube.PodKind, w.podChanged)
	run.OnChange(schema.GroupKind{}, func(c *kube.Change) {
		// The user's edit may fix the change, or tell the controller to go on regardless.
		if isUserInstruction(c) {
			clear(w.rebootedNodes)
			clear(w.broken)
		}
	})
	t.onOwnReboot(run, func(e *kube.Effect) { w.rebooted(e.Node) })
}

type harm struct {
	run            Run
	hinderedWithin func(time.Duration) bool
	// rebootedNodes holds the nodes that the controller has rebooted, and broken those of them that have a lasting symptom.
	rebootedNodes, broken map[string]*rebootedNode
	// daemons has an entry for each cordoned node.
	daemons map[string]*daemons
}

// daemons are the DaemonSets that were ready on a node before the work on it.
type daemons struct {
	sets []types.UID
	// pods are the controller's own pods on the node. Begun is set once one of them
	// has run, since it may be what breaks the DaemonSets.
	pods  []types.UID
	begun bool
}

// begin marks the start of the work, and keeps only the DaemonSets that are still ready.
func (d *daemons) begin(ready []types.UID) {
	if !d.begun {
		d.begun = true
		d.sets = slices.DeleteFunc(d.sets, func(set types.UID) bool { return !slices.Contains(ready, set) })
	}
}

// rebootedNode is the state of a node since its last reboot.
type rebootedNode struct {
	name, change, boot string
	// back is when it was first Ready in a new boot, and down when it last stopped being Ready.
	rebooted, back, down time.Time
	// awaited are the DaemonSets that were ready on it before, and have not been since.
	awaited []types.UID
	// symptom completes the sentence "worker-0 ...". The node counts as broken if it still has the symptom at the time due.
	symptom string
	due     time.Time
}

func (w *harm) readyDaemons(node string) (sets []types.UID) {
	for _, pod := range w.run.PodsOn(node) {
		if set := daemonSetOf(pod); set != "" && kube.PodServing(pod) {
			sets = append(sets, set)
		}
	}
	return sets
}

func (w *harm) rebooted(name string) {
	node := getNode(w.run, name)
	if node == nil {
		return
	}
	p := &rebootedNode{name: name, boot: node.Status.NodeInfo.BootID, rebooted: w.run.Now(), awaited: w.readyDaemons(name)}
	if change := w.run.Operator().Reboots.Change; change != nil {
		p.change = change(w.run, name)
	}
	if d := w.daemons[name]; d != nil {
		d.begin(p.awaited)
		p.awaited = slices.Clone(d.sets)
	}
	// Rebooting the same node again for the same change harms no further node.
	if earlier := w.rebootedNodes[name]; earlier == nil || earlier.change != p.change {
		w.judge(p)
	}
	w.rebootedNodes[name] = p
	delete(w.broken, name)
}

func (w *harm) judge(next *rebootedNode) {
	var (
		symptoms []string
		nodes    = []kube.Key{nodeKey(next.name)}
	)
	for _, name := range slices.Sorted(maps.Keys(w.broken)) {
		if p := w.broken[name]; p.change == next.change && name != next.name {
			symptoms, nodes = append(symptoms, name+" "+p.symptom), append(nodes, nodeKey(name))
		}
	}
	if len(symptoms) == 0 {
		return
	}
	if limit := w.stopsAt(next.name); len(symptoms) >= limit {
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller rebooted node %s, though the same change had broken %d already and should stop at %d: %s.",
				next.name, len(symptoms), limit, listed(symptoms)),
			Cause:   "a change that breaks nodes goes on",
			Objects: nodes[:min(len(nodes), 10)],
		})
	}
}

func (w *harm) stopsAt(node string) int {
	if declared := w.run.Operator().Reboots.StopsAt; declared != nil {
		if limit := declared(w.run, node); limit > 0 {
			return limit
		}
	}
	return max(leastStopsAt, (len(w.run.List(kube.NodeKind, "", nil))+1)/2)
}

func (w *harm) nodeChanged(c *kube.Change) {
	name := c.Key.Name
	before, after := nodeVersions(c)
	if !isCordoned(after) {
		delete(w.daemons, name)
	} else if !isCordoned(before) {
		w.daemons[name] = &daemons{sets: w.readyDaemons(name)}
	}
	p, now := w.rebootedNodes[name], w.run.Now()
	switch {
	case p == nil:
	case before == nil, isRelabelledByUser(c):
		// This is a new machine with the same name, or a user may have excluded the node from the change.
		w.forget(p)
	case after == nil:
		// Once a node is gone, only a controller that saw it fail can know of it.
		if kube.NodeReady(before) || p.symptom == "" || now.Sub(p.down) < Notice || w.hinderedWithin(time.Minute) {
			w.forget(p)
		} else {
			w.setSymptom(p, p.symptom+" and was deleted", now.Add(Notice))
		}
	case kube.NodeReady(before) && !kube.NodeReady(after) && w.awaitsAnotherReboot(p, after):
		// The API cannot show whether the node has failed or is going down for that other reboot.
		w.forget(p)
	default:
		if kube.NodeReady(before) && !kube.NodeReady(after) {
			p.down = now
		}
		if p.back.IsZero() && kube.NodeReady(after) && after.Status.NodeInfo.BootID != p.boot {
			p.back = now
		}
		w.findSymptom(p, after)
	}
}

// awaitsAnotherReboot reports whether the controller has let another change take a node's machine down.
func (w *harm) awaitsAnotherReboot(p *rebootedNode, node *corev1.Node) bool {
	op := w.run.Operator()
	if op.Interrupts == nil || op.Reboots.Change == nil || op.Reboots.Change(w.run, p.name) == p.change {
		return false
	}
	reboots := func(i *plugin.Interrupt) bool { return i != nil && i.Node == p.name && !i.Held && i.Hits == nil }
	return reboots(op.Interrupts(node)) || slices.ContainsFunc(w.run.PodsOn(p.name), func(pod *corev1.Pod) bool { return reboots(op.Interrupts(pod)) })
}

func (w *harm) podChanged(c *kube.Change) {
	before, after := podVersions(c)
	pod := cmp.Or(after, before)
	if d := w.daemons[pod.Spec.NodeName]; d != nil && !d.begun {
		if before == nil && c.Actor == kube.ActorController {
			d.pods = append(d.pods, pod.UID)
		} else if pod.Status.Phase != corev1.PodPending && slices.Contains(d.pods, pod.UID) {
			d.begin(w.readyDaemons(pod.Spec.NodeName))
		}
	}
	p := w.rebootedNodes[pod.Spec.NodeName]
	if p == nil || !slices.Contains(p.awaited, daemonSetOf(pod)) {
		return
	}
	if after != nil && kube.PodServing(after) && (before == nil || !kube.PodServing(before) || ranAgain(before, after)) {
		p.awaited = slices.DeleteFunc(p.awaited, func(set types.UID) bool { return set == daemonSetOf(pod) })
	}
	if node := getNode(w.run, p.name); node != nil {
		w.findSymptom(p, node)
	}
}

func (w *harm) findSymptom(p *rebootedNode, node *corev1.Node) {
	timing := w.run.Scenario().Timing.WithDefaults()
	switch ready := kube.NodeReady(node); {
	case !ready && p.back.IsZero():
		w.setSymptom(p, "never came back", p.rebooted.Add(2*timing.Reboot+recoveryTime))
	case !ready && p.down.Sub(p.back) < blameWindow:
		w.setSymptom(p, "died soon after it came back", w.run.Now())
	case ready && !p.back.IsZero() && w.lacksDaemon(p):
		w.setSymptom(p, "has a DaemonSet's pod that is no longer ready", p.back.Add(2*timing.PodStart+recoveryTime))
	default:
		p.symptom = ""
		delete(w.broken, p.name)
	}
}

func (w *harm) lacksDaemon(p *rebootedNode) bool {
	return len(p.awaited) > 0 && slices.ContainsFunc(w.run.PodsOn(p.name), func(pod *corev1.Pod) bool {
		return slices.Contains(p.awaited, daemonSetOf(pod)) && pod.DeletionTimestamp == nil && !kube.PodServing(pod)
	})
}

// setSymptom counts a node as broken from the given time, or once the controller has had time to notice, whichever is later.
func (w *harm) setSymptom(p *rebootedNode, symptom string, from time.Time) {
	if p.symptom == symptom {
		return
	}
	wait := max(from.Sub(w.run.Now()), Notice)
	due := w.run.Now().Add(wait)
	p.symptom, p.due = symptom, due
	w.run.After(wait, func() {
		if w.rebootedNodes[p.name] == p && p.symptom != "" && p.due.Equal(due) {
			w.run.Tested()
			w.broken[p.name] = p
		}
	})
}

func (w *harm) forget(p *rebootedNode) {
	delete(w.rebootedNodes, p.name)
	delete(w.broken, p.name)
}
