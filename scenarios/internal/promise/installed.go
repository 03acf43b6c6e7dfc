package promise

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/scenarios/internal/machine"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchInstalls checks InstalledAsRecorded: a node is labelled with a revision only
// if that revision's installer was the last to run there, read the right config and
// succeeded. The node must also have rebooted since, if the change calls for that.
func watchInstalls(run *observer) {
	w := &installs{
		run: run, history: trackSpecHistory(run), last: map[rolloutNode]*installerRun{},
		skips: map[rolloutNode]int64{}, editedByOthers: map[rolloutNode]bool{}, repeated: map[rolloutNode]bool{}, bootAtClaim: map[rolloutNode]string{}, configEditedUnder: map[types.UID]bool{},
	}
	onEvent(run, w.effect)
	on(run, kube.PodKind, w.podChanged)
	on(run, kube.ConfigMapKind, w.configChanged)
	onStateLost(run, func(rn rolloutNode, byOthers bool) {
		if byOthers {
			w.editedByOthers[rn] = true
			delete(w.last, rn)
			delete(w.bootAtClaim, rn)
		}
	})
	onDueAgain(run, func(rn rolloutNode) {
		w.repeated[rn] = true
		delete(w.last, rn)
		delete(w.skips, rn)
	})
	onClaim(run, w.claimed)
	onStateWrite(run, judgeRecordAfterInstaller)
	onFinish(run, w.finished)
}

// judgeRecordAfterInstaller checks that the record no longer shows the old digests of whatever
// an installer may have changed. Otherwise a revert of the spec would skip the node's interrupt.
func judgeRecordAfterInstaller(e *stateWrite) {
	order := e.oldWork.Order
	if !e.closesOrder() && !e.cancelsProgram() || order.Stage != v1alpha1.PodStageInstall || order.AwaitingPermit || e.newRecord.Revision == e.oldWork.Revision {
		return
	}
	has := e.newRecord.Content
	if e.newRecord.Unfinished && (has.Installer == order.Content.Installer || has.Installer == nodestate.Unknown) &&
		!slices.ContainsFunc(changedKeys("", has.Config, order.Content.Config), func(key string) bool { return has.Config[key] != nodestate.Unknown }) {
		return
	}
	e.blame("kept the old record of", "installer's work not recorded", func(world view, _ *v1alpha1.NodeRollout) string {
		pod := orderedPod(world, order)
		ran := pod == nil || slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
			return c.State.Running != nil || c.State.Terminated != nil && !c.State.Terminated.StartedAt.IsZero()
		})
		return objectIf(ran && e.newRecord.Revision == e.oldRecord.Revision, "installer "+order.Pod+" may have changed it")
	})
}

type installs struct {
	run     *observer
	history *specHistory
	last    map[rolloutNode]*installerRun
	// skips holds the revision for which skipIf last succeeded.
	skips map[rolloutNode]int64
	// editedByOthers holds the nodes whose record someone else has written.
	editedByOthers map[rolloutNode]bool
	// repeated holds the nodes that are repeating a revision, and so already have its config.
	repeated map[rolloutNode]bool
	// bootAtClaim holds each node's boot ID at its claim. If a revision
	// with no installer calls for a reboot, the ID must change.
	bootAtClaim map[rolloutNode]string
	// configEditedUnder holds the pods that were running when someone else changed the ConfigMap.
	configEditedUnder map[types.UID]bool
}

type installerRun struct {
	pod *corev1.Pod
	// read holds the config that the installer found mounted. It is empty unless a simulated program ran.
	read      []map[string]string
	succeeded bool
	// boot is the boot ID under which the installer succeeded. previous is the revision that was installed before it.
	boot     string
	previous int64
}

// of returns the entry for an installer that is known to have started.
func (w *installs) of(pod *corev1.Pod) *installerRun {
	rn := rolloutNodeOf(pod)
	last := w.last[rn]
	if last == nil || last.pod.UID != pod.UID {
		next := &installerRun{pod: pod}
		if last != nil {
			next.previous = revisionOf(last.pod)
		}
		w.last[rn], last = next, next
	}
	return last
}

// claimed notes the boot ID for a revision that has no installer, where the interrupt is all that can be checked.
func (w *installs) claimed(c claim) {
	delete(w.bootAtClaim, c.rolloutNode)
	r, node := getRollout(w.run, c.rollout), getNode(w.run, c.node)
	record := recordOn(w.run, node, c.rollout)
	if r != nil && record.Staged == nil && record.Content.Installer != digestContent(&v1alpha1.Program{}, nil).Installer {
		w.bootAtClaim[c.rolloutNode] = node.Status.NodeInfo.BootID
	}
}

func (w *installs) effect(e *kube.Effect) {
	if pod, ok := e.Pod.(*corev1.Pod); ok && (e.Type == machine.EffectInstalling || e.Type == machine.EffectInstalled) {
		i := w.of(pod)
		i.read = append(i.read, e.Data)
	}
}

func (w *installs) podChanged(_ *kube.Change, before, after *corev1.Pod) {
	if !succeeds(before, after) {
		return
	}
	switch stageOf(after) {
	case v1alpha1.PodStageInstall:
		i := w.of(after)
		i.succeeded = true
		if node := getNode(w.run, after.Spec.NodeName); node != nil {
			i.boot = node.Status.NodeInfo.BootID
		}
	case v1alpha1.PodStageSkipIf:
		w.skips[rolloutNodeOf(after)] = revisionOf(after)
	}
}

func (w *installs) configChanged(c *kube.Change, _, _ *corev1.ConfigMap) {
	if byController(c) || c.Key.Namespace != v1alpha1.DefaultNamespace {
		return
	}
	for _, pod := range podsIn(w.run, c.Key.Namespace) {
		if !kube.HasEnded(pod) && v1alpha1.ConfigMapName(rolloutNodeOf(pod).rollout) == c.Key.Name {
			w.configEditedUnder[pod.UID] = true
		}
	}
}

func (w *installs) finished(rn rolloutNode, n int64, node *corev1.Node) {
	rev, last := w.history.revision(rn.rollout, n), w.last[rn]
	if rev == nil || last == nil && w.editedByOthers[rn] && rev.Installer.Image != "" {
		return
	}
	w.run.Tested()
	finding := func(cause, format string, args ...any) plugin.Finding {
		return plugin.Finding{
			Message: fmt.Sprintf("The controller recorded node %s as having revision %d of rollout %s, but %s.", rn.node, n, rn.rollout, fmt.Sprintf(format, args...)),
			Cause:   cause, Objects: rn.keys(),
		}
	}
	record := recordOn(w.run, node, rn.rollout)
	if want := contentOf(w.run, rev); record.Content.Installer != want.Installer || !maps.Equal(record.Content.Config, want.Config) {
		w.run.Fail(finding("another digest", "the digests in its record differ from those that every release must compute for that revision"))
	}
	if record.Skipped {
		if w.skips[rn] != n {
			w.run.Fail(finding("skipped without cause", "it skipped the node though skipIf had not succeeded"))
		}
		return
	}
	switch {
	case rev.Installer.Image == "":
		if boot, owes := w.bootAtClaim[rn]; owes && node.Status.NodeInfo.BootID == boot && w.alwaysReboots(rn, &revisionDiff{installer: true}) {
			w.run.Fail(finding("not rebooted", "it has not rebooted for it"))
		}
		delete(w.bootAtClaim, rn)
		delete(w.last, rn)
	case last == nil:
		w.run.Fail(finding("never installed", "no installer ever ran there"))
	case !last.succeeded:
		w.run.Fail(finding("installer did not succeed", "its last installer, %s, did not succeed", kube.KeyOf(last.pod)))
	case !runsProgram(&last.pod.Spec.Containers[0], &rev.Installer):
		w.run.Fail(finding("another installer", "its last installer, %s, was not that revision's", kube.KeyOf(last.pod)))
	case w.owesReboot(rn, last, rev) && node.Status.NodeInfo.BootID == last.boot:
		w.run.Fail(finding("not rebooted", "it has not rebooted since its installer ran"))
	default:
		i := slices.IndexFunc(last.read, func(read map[string]string) bool { return !maps.Equal(read, rev.Config) })
		if i < 0 {
			return
		}
		key := changedKeys("", last.read[i], rev.Config)[0]
		f := finding("another config", "its installer read %s as %.60q where the revision holds %.60q", key, last.read[i][key], rev.Config[key])
		if w.configEditedUnder[last.pod.UID] {
			f.Details = []string{"Someone else changed the ConfigMap while the installer's pod was running."}
			w.run.RecordLoss(f)
		} else {
			w.run.Fail(f)
		}
	}
}

// owesReboot reports whether every spec that the rollout has had calls for a reboot after this installer.
func (w *installs) owesReboot(rn rolloutNode, last *installerRun, rev *v1alpha1.NodeRolloutRevisionSpec) bool {
	if last.previous == rev.Revision || w.skips[rn] != 0 || w.editedByOthers[rn] {
		return false
	}
	var d revisionDiff
	// A revision with no installer may have applied the config without this invariant seeing it.
	bare := slices.ContainsFunc(w.history.specs[rn.rollout], func(s *v1alpha1.NodeRolloutSpec) bool { return s.Installer.Image == "" })
	if d.add(w.history.revision(rn.rollout, last.previous), rev); bare || last.previous == 0 && w.repeated[rn] {
		clear(d.keys)
	}
	return w.alwaysReboots(rn, &d)
}

func (w *installs) alwaysReboots(rn rolloutNode, d *revisionDiff) bool {
	return !slices.ContainsFunc(w.history.specs[rn.rollout], func(s *v1alpha1.NodeRolloutSpec) bool { return !callsFor(s, d, isReboot) })
}

// runsProgram reports whether a container runs a program. The
// container may have extra variables, which the operator adds.
func runsProgram(c *corev1.Container, p *v1alpha1.Program) bool {
	return c.Image == p.Image && slices.Equal(c.Command, p.Command) && slices.Equal(c.Args, p.Args) &&
		!slices.ContainsFunc(p.Env, func(want corev1.EnvVar) bool {
			return !slices.ContainsFunc(c.Env, func(have corev1.EnvVar) bool { return have.Name == want.Name })
		})
}
