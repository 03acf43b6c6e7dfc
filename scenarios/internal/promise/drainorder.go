package promise

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// membersWait is how long members stay behind for a pod that a budget will not let go.
	membersWait = 2 * time.Minute
	// mostWaves counts the pods that a drain finds, and the three times that they may come back.
	mostWaves = 4
	// detachTime is how long a node waits for the volumes of evicted pods to leave it.
	detachTime = 5 * time.Minute
)

// watchDrainOrder is the half of DrainBeforeReboot that is about time: the cordon comes first,
// members go last, a drain ends at its timeout, and volumes detach before the interrupt.
func watchDrainOrder(run *observer) {
	w := &drainOrder{sight: run.sight(), log: logDrains(run), specs: newArchive(run).specs}
	onMove(run, func(m move) {
		switch m.verb {
		case evicts:
			m.blame(run, "evicted out of turn", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
				return w.objection(m, world, r, node)
			})
		case ordersRestart:
			w.judgeVolumes(m)
		case ordersInstall, permitsInstall:
			if left := undrained(run, m.job); len(left) > 0 {
				// The report follows the pod that is named.
				m.pod = left[0]
			}
			m.blame(run, "installed before the drain", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
				n := needOf(world, r, node)
				switch left := undrained(world, m.job); {
				case n.interrupt && !cordoned(node):
					return "the node was not cordoned"
				case n.drain && len(left) > 0:
					return fmt.Sprintf("%s had yet to leave", kube.KeyOf(left[0]))
				}
				return ""
			})
		case cordons, permitsRestart:
		}
	})
	onRewrite(run, w.judgeTimeout)
}

type drainOrder struct {
	*sight
	log   *drainLog
	specs map[string][]*v1alpha1.NodeRolloutSpec
}

func (w *drainOrder) objection(m move, world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
	d, timeout, work := w.log.of(m.job), length(r.Spec.Drain.Timeout), workOn(world, node)
	switch n := needOf(world, r, node); {
	case !cordoned(node):
		return "the node was not cordoned"
	case n.known && !n.drain:
		return "the change needs no drain"
	case timeout > 0 && !broken(work.Failure) && !work.DrainStart.IsZero() && w.start(m.reconcile).Sub(work.DrainStart) > timeout+time.Second:
		return "the drain had timed out"
	case work.EvictionRounds > mostWaves:
		return "pods had come back to it three times already"
	case daemon(m.pod) && !tainted(node, v1alpha1.TaintDraining):
		return "nothing kept its DaemonSet from putting it back"
	case daemon(m.pod) && !member(world, m.pod):
		return when(slices.ContainsFunc(undrained(world, m.job), func(pod *corev1.Pod) bool { return !daemon(pod) && !pod.CreationTimestamp.After(d.cordoned) }),
			"that pod belongs to a DaemonSet, and other pods had yet to leave")
	case !member(world, m.pod):
		return ""
	}
	record := recordOn(world, node, m.rollout)
	wait := membersWait
	if timeout > 0 {
		wait = min(wait, timeout/4)
	}
	for _, pod := range undrained(world, m.job) {
		if pod.DeletionTimestamp != nil || pod.UID == m.pod.UID || pod.CreationTimestamp.After(d.cordoned) {
			continue
		}
		if pinned(world, pod, &r.Spec) != "" || !member(world, pod) && !daemon(pod) && (w.run.Now().Sub(d.began) < wait-margin || record.UnschedulableRevision == m.revision) {
			return fmt.Sprintf("that pod is a member of a quorum, and %s had yet to leave", kube.KeyOf(pod))
		}
	}
	return ""
}

// judgeTimeout sees that no drain is said to have timed out before it has, and that its node then serves again.
func (w *drainOrder) judgeTimeout(e *rewrite) {
	if !e.setsBack(v1alpha1.ReasonDrainTimeout) {
		return
	}
	// Core may have read its clock as early as the claim.
	took := w.run.Now().Sub(e.was.Started)
	e.fail("gave up the drain of", "drain timed out early", when(!slices.ContainsFunc(w.specs[e.rollout], func(s *v1alpha1.NodeRolloutSpec) bool {
		return length(s.Drain.Timeout) > 0 && took >= length(s.Drain.Timeout)
	}), "drain.timeout had not passed"))
	e.fail("kept its cordon on", "cordoned after a drain timeout", when(ownCordon(e.after), "its drain had timed out"))
}

func (w *drainOrder) judgeVolumes(m move) {
	if !empties(w.run, m.pod) || w.run.Now().Sub(w.log.of(m.job).installed) >= detachTime {
		return
	}
	m.blame(w.run, "interrupt with a volume attached", func(world view, _ *v1alpha1.NodeRollout, _ *corev1.Node) string {
		// The wait may have been served earlier in this hold, before another installer.
		for _, a := range attached(world, m.node) {
			if empties(world, m.pod) && w.knew(m.reconcile, a.CreationTimestamp.Time) && w.run.Now().Sub(w.log.of(m.job).began) < detachTime {
				return "VolumeAttachment " + a.Name + ", which no pod there uses, was still attached"
			}
		}
		return ""
	})
}

// attached lists a node's VolumeAttachments that no pod on it uses.
func attached(world view, node string) []*storagev1.VolumeAttachment {
	return slices.DeleteFunc(list[*storagev1.VolumeAttachment](world, attachmentKind, "", nil), func(a *storagev1.VolumeAttachment) bool {
		volume := a.Spec.Source.PersistentVolumeName
		return a.Spec.NodeName != node || volume != nil && slices.ContainsFunc(world.PodsOn(node), func(p *corev1.Pod) bool { return mounts(world, p, *volume) })
	})
}

func mounts(world view, pod *corev1.Pod, volume string) bool {
	return !kube.HasEnded(pod) && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		name := pod.Name + "-" + v.Name // That of an ephemeral volume's claim.
		if v.PersistentVolumeClaim != nil {
			name = v.PersistentVolumeClaim.ClaimName
		}
		claim, ok := world.Get(kube.Key{Kind: claimKind, Namespace: pod.Namespace, Name: name}).(*corev1.PersistentVolumeClaim)
		return ok && claim.Spec.VolumeName == volume
	})
}
