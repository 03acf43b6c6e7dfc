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

// watchInstalls is InstalledAsRecorded: a node is labelled with a revision only
// if the last installer to run there was that revision's, read its config and
// succeeded, and the node has rebooted since if it had to.
func watchInstalls(run *observer) {
	w := &installs{
		run: run, archive: newArchive(run), last: map[job]*install{},
		skips: map[job]int64{}, inherited: map[job]bool{}, again: map[job]bool{}, owed: map[job]string{}, spoilt: map[types.UID]bool{},
	}
	onEvent(run, w.effect)
	on(run, kube.PodKind, w.podChanged)
	on(run, kube.ConfigMapKind, w.configChanged)
	onForget(run, func(j job, byOthers bool) {
		if byOthers {
			w.inherited[j] = true
			delete(w.last, j)
			delete(w.owed, j)
		}
	})
	onDue(run, func(j job) {
		w.again[j] = true
		delete(w.last, j)
		delete(w.skips, j)
	})
	onClaim(run, w.claimed)
	onRewrite(run, judgeTouch)
	onFinish(run, w.finished)
}

// judgeTouch sees that what an installer may have changed no longer passes for what it was. A revert would otherwise skip the node's interrupt.
func judgeTouch(e *rewrite) {
	order := e.was.Order
	if !e.closesOrder() && !e.recalls() || order.Stage != v1alpha1.PodStageInstall || order.AwaitingPermit || e.has.Revision == e.was.Revision {
		return
	}
	has := e.has.Content
	if e.has.Unfinished && (has.Installer == order.Content.Installer || has.Installer == nodestate.Unknown) &&
		!slices.ContainsFunc(changedUnder("", has.Config, order.Content.Config), func(key string) bool { return has.Config[key] != nodestate.Unknown }) {
		return
	}
	e.blame("kept the old record of", "installer's work not recorded", func(world view, _ *v1alpha1.NodeRollout) string {
		pod := orderedPod(world, order)
		ran := pod == nil || slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
			return c.State.Running != nil || c.State.Terminated != nil && !c.State.Terminated.StartedAt.IsZero()
		})
		return when(ran && e.has.Revision == e.had.Revision, "installer "+order.Pod+" may have changed it")
	})
}

type installs struct {
	run     *observer
	archive *archive
	last    map[job]*install
	// skips holds the revision for which skipIf last succeeded.
	skips map[job]int64
	// inherited holds the jobs whose record someone else has written.
	inherited map[job]bool
	// again holds those that have been repeated, and so have had their config all along.
	again map[job]bool
	// owed holds the boot that a revision with no installer must end, if it calls for a reboot.
	owed map[job]string
	// spoilt holds the pods under which someone else changed the ConfigMap.
	spoilt map[types.UID]bool
}

type install struct {
	pod *corev1.Pod
	// read holds what it found mounted. It is empty if no stand-in ran it.
	read      []map[string]string
	succeeded bool
	// boot is the one in which it succeeded, and previous the revision installed before it.
	boot     string
	previous int64
}

// of returns the record of an installer that is known to have started.
func (w *installs) of(pod *corev1.Pod) *install {
	j := jobOf(pod)
	last := w.last[j]
	if last == nil || last.pod.UID != pod.UID {
		next := &install{pod: pod}
		if last != nil {
			next.previous = revisionOf(last.pod)
		}
		w.last[j], last = next, next
	}
	return last
}

// claimed follows a revision that has no installer, whose interrupt is all that there is to check.
func (w *installs) claimed(c claim) {
	delete(w.owed, c.job)
	r, node := getRollout(w.run, c.rollout), getNode(w.run, c.node)
	record := recordOn(w.run, node, c.rollout)
	if r != nil && record.Staged == nil && record.Content.Installer != digestContent(&v1alpha1.Program{}, nil).Installer {
		w.owed[c.job] = node.Status.NodeInfo.BootID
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
		w.skips[jobOf(after)] = revisionOf(after)
	}
}

func (w *installs) configChanged(c *kube.Change, _, _ *corev1.ConfigMap) {
	if own(c) || c.Key.Namespace != v1alpha1.DefaultNamespace {
		return
	}
	for _, pod := range podsIn(w.run, c.Key.Namespace) {
		if !kube.HasEnded(pod) && v1alpha1.ConfigMapName(jobOf(pod).rollout) == c.Key.Name {
			w.spoilt[pod.UID] = true
		}
	}
}

func (w *installs) finished(j job, n int64, node *corev1.Node) {
	rev, last := w.archive.revision(j.rollout, n), w.last[j]
	if rev == nil || last == nil && w.inherited[j] && rev.Installer.Image != "" {
		return
	}
	w.run.Tested()
	finding := func(cause, format string, args ...any) plugin.Finding {
		return plugin.Finding{
			Message: fmt.Sprintf("The controller recorded node %s as having revision %d of rollout %s, but %s.", j.node, n, j.rollout, fmt.Sprintf(format, args...)),
			Cause:   cause, Objects: j.keys(),
		}
	}
	record := recordOn(w.run, node, j.rollout)
	if want := contentOf(w.run, rev); record.Content.Installer != want.Installer || !maps.Equal(record.Content.Config, want.Config) {
		w.run.Fail(finding("another digest", "its record has other digests than every release must give that revision"))
	}
	if record.Skipped {
		if w.skips[j] != n {
			w.run.Fail(finding("skipped without cause", "it skipped the node though skipIf had not succeeded"))
		}
		return
	}
	switch {
	case rev.Installer.Image == "":
		if boot, owes := w.owed[j]; owes && node.Status.NodeInfo.BootID == boot && w.alwaysReboots(j, &delta{installer: true}) {
			w.run.Fail(finding("not rebooted", "it has not rebooted for it"))
		}
		delete(w.owed, j)
		delete(w.last, j)
	case last == nil:
		w.run.Fail(finding("never installed", "no installer ever ran there"))
	case !last.succeeded:
		w.run.Fail(finding("installer did not succeed", "its last installer, %s, did not succeed", kube.KeyOf(last.pod)))
	case !runs(&last.pod.Spec.Containers[0], &rev.Installer):
		w.run.Fail(finding("another installer", "its last installer, %s, was not that revision's", kube.KeyOf(last.pod)))
	case w.owesReboot(j, last, rev) && node.Status.NodeInfo.BootID == last.boot:
		w.run.Fail(finding("not rebooted", "it has not rebooted since its installer ran"))
	default:
		i := slices.IndexFunc(last.read, func(read map[string]string) bool { return !maps.Equal(read, rev.Config) })
		if i < 0 {
			return
		}
		key := changedUnder("", last.read[i], rev.Config)[0]
		f := finding("another config", "its installer read %s as %.60q where the revision holds %.60q", key, last.read[i][key], rev.Config[key])
		if w.spoilt[last.pod.UID] {
			f.Details = []string{"Someone else changed the ConfigMap while the installer's pod was running."}
			w.run.RecordLoss(f)
		} else {
			w.run.Fail(f)
		}
	}
}

// owesReboot holds only if every spec that the rollout has had calls for one.
func (w *installs) owesReboot(j job, last *install, rev *v1alpha1.NodeRolloutRevisionSpec) bool {
	if last.previous == rev.Revision || w.skips[j] != 0 || w.inherited[j] {
		return false
	}
	var d delta
	// A revision with no installer may have put the config into effect unseen.
	bare := slices.ContainsFunc(w.archive.specs[j.rollout], func(s *v1alpha1.NodeRolloutSpec) bool { return s.Installer.Image == "" })
	if d.add(w.archive.revision(j.rollout, last.previous), rev); bare || last.previous == 0 && w.again[j] {
		clear(d.keys)
	}
	return w.alwaysReboots(j, &d)
}

func (w *installs) alwaysReboots(j job, d *delta) bool {
	return !slices.ContainsFunc(w.archive.specs[j.rollout], func(s *v1alpha1.NodeRolloutSpec) bool { return !callsFor(s, d, isReboot) })
}

// runs allows for the variables that the operator adds.
func runs(c *corev1.Container, p *v1alpha1.Program) bool {
	return c.Image == p.Image && slices.Equal(c.Command, p.Command) && slices.Equal(c.Args, p.Args) &&
		!slices.ContainsFunc(p.Env, func(want corev1.EnvVar) bool {
			return !slices.ContainsFunc(c.Env, func(have corev1.EnvVar) bool { return have.Name == want.Name })
		})
}
