package invariant

import (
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
	// probation is how long after its return a node's death is put down to the reboot.
	probation = 10 * time.Minute
	// recoveryTime is what a machine or a pod gets to come back, beyond twice its usual time.
	recoveryTime = 2 * time.Minute
	// leastStopsAt is the smallest default for plugin.Reboots.StopsAt.
	leastStopsAt = 3
)

// watchHarm is HarmStopsEarly: once a change has visibly broken as many nodes as
// it may, it reboots no further node.
func watchHarm(run Run) {
	w := &harm{
		run: run, blindedWithin: blindness(run),
		patients: map[string]*patient{}, broken: map[string]*patient{}, daemons: map[string]*daemons{},
	}
	run.OnChange(kube.NodeKind, w.nodeChanged)
	run.OnChange(kube.PodKind, w.podChanged)
	run.OnChange(schema.GroupKind{}, func(c *kube.Change) {
		// New instructions may be the cure, or leave to go on regardless.
		if instructs(c) {
			clear(w.patients)
			clear(w.broken)
		}
	})
	onOwnReboot(run, func(e *kube.Effect) { w.rebooted(e.Node) })
}

type harm struct {
	run           Run
	blindedWithin func(time.Duration) bool
	// patients are the nodes that have been rebooted, and broken those of them that show harm.
	patients, broken map[string]*patient
	// daemons has an entry for each cordoned node.
	daemons map[string]*daemons
}

// daemons are the DaemonSets that were ready on a node before the work on it.
type daemons struct {
	sets []types.UID
	// pods are those that the controller has put there. Begun is set once one has run, which may be what breaks them.
	pods  []types.UID
	begun bool
}

// begin keeps those that have stayed ready since the cordon.
func (d *daemons) begin(ready []types.UID) {
	if !d.begun {
		d.begun = true
		d.sets = slices.DeleteFunc(d.sets, func(set types.UID) bool { return !slices.Contains(ready, set) })
	}
}

// patient is a node since its last reboot.
type patient struct {
	name, change, boot string
	// back is when it was first Ready in a new boot, and down when it last stopped being Ready.
	rebooted, back, down time.Time
	// awaited are the DaemonSets that were ready on it before, and have not been since.
	awaited []types.UID
	// symptom completes "worker-0 ...". It counts from the time in due.
	symptom string
	due     time.Time
}

func (w *harm) readyDaemons(node string) (sets []types.UID) {
	for _, pod := range w.run.PodsOn(node) {
		if set := daemonSetOf(pod); set != "" && CountsAsHealthy(pod) {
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
	p := &patient{name: name, boot: node.Status.NodeInfo.BootID, rebooted: w.run.Now(), awaited: w.readyDaemons(name)}
	if change := w.run.Operator().Reboots.Change; change != nil {
		p.change = change(w.run, name)
	}
	if d := w.daemons[name]; d != nil {
		d.begin(p.awaited)
		p.awaited = slices.Clone(d.sets)
	}
	// Trying a node again spreads nothing.
	if earlier := w.patients[name]; earlier == nil || earlier.change != p.change {
		w.judge(p)
	}
	w.patients[name] = p
	delete(w.broken, name)
}

func (w *harm) judge(next *patient) {
	var (
		symptoms []string
		nodes    = []kube.Key{{Kind: kube.NodeKind, Name: next.name}}
	)
	for _, name := range slices.Sorted(maps.Keys(w.broken)) {
		if p := w.broken[name]; p.change == next.change && name != next.name {
			symptoms, nodes = append(symptoms, name+" "+p.symptom), append(nodes, kube.Key{Kind: kube.NodeKind, Name: name})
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
	if after == nil || !after.Spec.Unschedulable {
		delete(w.daemons, name)
	} else if before == nil || !before.Spec.Unschedulable {
		w.daemons[name] = &daemons{sets: w.readyDaemons(name)}
	}
	p, now := w.patients[name], w.run.Now()
	switch {
	case p == nil:
	case before == nil, after != nil && c.Actor == kube.ActorScenario &&
		(!maps.Equal(before.Labels, after.Labels) || !maps.Equal(before.Annotations, after.Annotations)):
		// It is another machine, or a person may have taken it out of the change.
		w.discharge(p)
	case after == nil:
		// Once a node is gone, only a controller that saw it fail can know of it.
		if nodeReady(before) || p.symptom == "" || now.Sub(p.down) < Notice || w.blindedWithin(time.Minute) {
			w.discharge(p)
		} else {
			w.diagnose(p, p.symptom+" and was deleted", now.Add(Notice))
		}
	case nodeReady(before) && !nodeReady(after) && w.awaitsAnotherReboot(p, after):
		// Nothing in the API tells its death from that reboot.
		w.discharge(p)
	default:
		if nodeReady(before) && !nodeReady(after) {
			p.down = now
		}
		if p.back.IsZero() && nodeReady(after) && after.Status.NodeInfo.BootID != p.boot {
			p.back = now
		}
		w.examine(p, after)
	}
}

// awaitsAnotherReboot reports whether the controller has let another change take a node's machine down.
func (w *harm) awaitsAnotherReboot(p *patient, node *corev1.Node) bool {
	op := w.run.Operator()
	if op.Interrupts == nil || op.Reboots.Change == nil || op.Reboots.Change(w.run, p.name) == p.change {
		return false
	}
	reboots := func(i *plugin.Interrupt) bool { return i != nil && i.Node == p.name && !i.Held && i.Hits == nil }
	return reboots(op.Interrupts(node)) || slices.ContainsFunc(w.run.PodsOn(p.name), func(pod *corev1.Pod) bool { return reboots(op.Interrupts(pod)) })
}

func (w *harm) podChanged(c *kube.Change) {
	before, after := podVersions(c)
	pod := after
	if pod == nil {
		pod = before
	}
	if d := w.daemons[pod.Spec.NodeName]; d != nil && !d.begun {
		if before == nil && c.Actor == kube.ActorController {
			d.pods = append(d.pods, pod.UID)
		} else if pod.Status.Phase != corev1.PodPending && slices.Contains(d.pods, pod.UID) {
			d.begin(w.readyDaemons(pod.Spec.NodeName))
		}
	}
	p := w.patients[pod.Spec.NodeName]
	if p == nil || !slices.Contains(p.awaited, daemonSetOf(pod)) {
		return
	}
	if CountsAsHealthy(after) && (!CountsAsHealthy(before) || ranAgain(before, after)) {
		p.awaited = slices.DeleteFunc(p.awaited, func(set types.UID) bool { return set == daemonSetOf(pod) })
	}
	if node := getNode(w.run, p.name); node != nil {
		w.examine(p, node)
	}
}

func (w *harm) examine(p *patient, node *corev1.Node) {
	timing := w.run.Scenario().Timing.WithDefaults()
	switch ready := nodeReady(node); {
	case !ready && p.back.IsZero():
		w.diagnose(p, "never came back", p.rebooted.Add(2*timing.Reboot+recoveryTime))
	case !ready && p.down.Sub(p.back) < probation:
		w.diagnose(p, "died soon after it came back", w.run.Now())
	case ready && !p.back.IsZero() && w.lacksDaemon(p):
		w.diagnose(p, "has a DaemonSet's pod that is no longer ready", p.back.Add(2*timing.PodStart+recoveryTime))
	default:
		p.symptom = ""
		delete(w.broken, p.name)
	}
}

func (w *harm) lacksDaemon(p *patient) bool {
	return len(p.awaited) > 0 && slices.ContainsFunc(w.run.PodsOn(p.name), func(pod *corev1.Pod) bool {
		return slices.Contains(p.awaited, daemonSetOf(pod)) && pod.DeletionTimestamp == nil && !CountsAsHealthy(pod)
	})
}

// diagnose counts a node as broken from a time on, if it has had the symptom for long enough to be noticed.
func (w *harm) diagnose(p *patient, symptom string, from time.Time) {
	if p.symptom == symptom {
		return
	}
	wait := max(from.Sub(w.run.Now()), Notice)
	due := w.run.Now().Add(wait)
	p.symptom, p.due = symptom, due
	w.run.After(wait, func() {
		if w.patients[p.name] == p && p.symptom != "" && p.due.Equal(due) {
			w.run.Tested()
			w.broken[p.name] = p
		}
	})
}

func (w *harm) discharge(p *patient) {
	delete(w.patients, p.name)
	delete(w.broken, p.name)
}
