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
	// membersWait is how long a drain puts off evicting members
	// while a PodDisruptionBudget keeps another pod on the node.
	membersWait = 2 * time.Minute
	// maxEvictionRounds is one round for the pods that a drain finds, and three for pods that come back.
	maxEvictionRounds = 4
	// detachTime is how long a node waits for the volumes of evicted pods to leave it.
	detachTime = 5 * time.Minute
)

// watchDrainOrder checks the part of DrainBeforeReboot that is about order and time: the cordon comes
// first, members are evicted last, a drain ends at its timeout, and volumes detach before the interrupt.
func watchDrainOrder(run *observer) {
	w := &drainOrder{visibility: run.visibility(), log: logDrains(run), specs: trackSpecHistory(run).specs}
	onAction(run, func(act action) {
		switch act.verb {
		case evicts:
			act.blame(run, "evicted out of turn", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
				return w.whyEvictionIsEarly(act, world, r, node)
			})
		case ordersInterrupt:
			w.judgeVolumes(act)
		case ordersInstall, permitsInstall:
			if left := podsToDrain(run, act.rolloutNode); len(left) > 0 {
				// The report should show the pod that the message names.
				act.pod = left[0]
			}
			act.blame(run, "installed before the drain", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
				n := needsOf(world, r, node)
				switch left := podsToDrain(world, act.rolloutNode); {
				case n.interrupt && !cordoned(node):
					return "the node was not cordoned"
				case n.drain && len(left) > 0:
					return fmt.Sprintf("%s had yet to leave", kube.KeyOf(left[0]))
				}
				return ""
			})
		case cordons, permitsInterrupt:
		}
	})
	onStateWrite(run, w.judgeTimeout)
}

type drainOrder struct {
	*visibility
	log   *drainLog
	specs map[string][]*v1alpha1.NodeRolloutSpec
}

func (w *drainOrder) whyEvictionIsEarly(act action, world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
	d, timeout, work := w.log.of(act.rolloutNode), durationOf(r.Spec.Drain.Timeout), workOn(world, node)
	switch n := needsOf(world, r, node); {
	case !cordoned(node):
		return "the node was not cordoned"
	case n.known && !n.drain:
		return "the change needs no drain"
	case timeout > 0 && !mayLeaveNodeBroken(work.Failure) && !work.DrainStart.IsZero() && w.reconcileStart(act.reconcile).Sub(work.DrainStart) > timeout+time.Second:
		return "the drain had timed out"
	case work.EvictionRounds > maxEvictionRounds:
		return "pods had come back to it three times already"
	case isDaemonPod(act.pod) && !tainted(node, v1alpha1.TaintDraining):
		return "no taint kept that pod's DaemonSet from recreating it"
	case isDaemonPod(act.pod) && !isMember(world, act.pod):
		return objectIf(slices.ContainsFunc(podsToDrain(world, act.rolloutNode), func(pod *corev1.Pod) bool { return !isDaemonPod(pod) && !pod.CreationTimestamp.After(d.lastCordon) }),
			"that pod belongs to a DaemonSet, and other pods had yet to leave")
	case !isMember(world, act.pod):
		return ""
	}
	record := recordOn(world, node, act.rollout)
	wait := membersWait
	if timeout > 0 {
		wait = min(wait, timeout/4)
	}
	for _, pod := range podsToDrain(world, act.rolloutNode) {
		if pod.DeletionTimestamp != nil || pod.UID == act.pod.UID || pod.CreationTimestamp.After(d.lastCordon) {
			continue
		}
		if whyUnevictable(world, pod, &r.Spec) != "" || !isMember(world, pod) && !isDaemonPod(pod) && (w.run.Now().Sub(d.firstCordon) < wait-clockMargin || record.UnschedulableRevision == act.revision) {
			return fmt.Sprintf("that pod is a member of a quorum, and %s had yet to leave", kube.KeyOf(pod))
		}
	}
	return ""
}

// judgeTimeout checks that a drain is not given up before its
// timeout, and that the node is uncordoned when it is given up.
func (w *drainOrder) judgeTimeout(e *stateWrite) {
	if !e.postpones(v1alpha1.ReasonDrainTimeout) {
		return
	}
	// Core may have read its clock as early as the claim.
	took := w.run.Now().Sub(e.oldWork.Started)
	e.fail("gave up the drain of", "drain timed out early", objectIf(!slices.ContainsFunc(w.specs[e.rollout], func(s *v1alpha1.NodeRolloutSpec) bool {
		return durationOf(s.Drain.Timeout) > 0 && took >= durationOf(s.Drain.Timeout)
	}), "drain.timeout had not passed"))
	e.fail("kept its cordon on", "cordoned after a drain timeout", objectIf(ownCordon(e.after), "its drain had timed out"))
}

func (w *drainOrder) judgeVolumes(act action) {
	if !ordersDrainedInterrupt(w.run, act.pod) || w.run.Now().Sub(w.log.of(act.rolloutNode).installed) >= detachTime {
		return
	}
	act.blame(w.run, "interrupt with a volume attached", func(world view, _ *v1alpha1.NodeRollout, _ *corev1.Node) string {
		// Core may already have waited earlier in this hold, before another installer.
		for _, a := range unusedAttachments(world, act.node) {
			if ordersDrainedInterrupt(world, act.pod) && w.mustHaveSeen(act.reconcile, a.CreationTimestamp.Time) && w.run.Now().Sub(w.log.of(act.rolloutNode).firstCordon) < detachTime {
				return "VolumeAttachment " + a.Name + ", which no pod there uses, was still attached"
			}
		}
		return ""
	})
}

// unusedAttachments lists a node's VolumeAttachments that no pod on it uses.
func unusedAttachments(world view, node string) []*storagev1.VolumeAttachment {
	return slices.DeleteFunc(list[*storagev1.VolumeAttachment](world, attachmentKind, "", nil), func(a *storagev1.VolumeAttachment) bool {
		volume := a.Spec.Source.PersistentVolumeName
		return a.Spec.NodeName != node || volume != nil && slices.ContainsFunc(world.PodsOn(node), func(p *corev1.Pod) bool { return mounts(world, p, *volume) })
	})
}

func mounts(world view, pod *corev1.Pod, volume string) bool {
	return !kube.HasEnded(pod) && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		name := pod.Name + "-" + v.Name // An ephemeral volume's claim has this name.
		if v.PersistentVolumeClaim != nil {
			name = v.PersistentVolumeClaim.ClaimName
		}
		claim, ok := world.Get(kube.Key{Kind: claimKind, Namespace: pod.Namespace, Name: name}).(*corev1.PersistentVolumeClaim)
		return ok && claim.Spec.VolumeName == volume
	})
}
