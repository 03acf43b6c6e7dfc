package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// briefStart is the longest start during which a pod's first status, which
// would say no more than ContainerCreating, is not worth a write.
const briefStart = 5 * time.Second

// worker runs one pod. Each sync moves its containers on to the present, writes
// the status if that changed it, and asks to be woken for whatever is due next.
type worker struct {
	*machine
	// pod is the newest version seen, by watch or in an answer.
	pod *corev1.Pod
	// containers holds the init containers and then the others. It is nil until the first sync.
	containers []container
	startTime  *metav1.Time
	ip         string
	requests   model.Amounts
	ports      []model.HostPort
	// claims are those that it has mounted.
	claims []kube.Key
	// fate is nil unless the kubelet has decided to end the pod.
	fate *fate
	// victims are the pods that are stopped to make room for this one, which is their successor.
	victims   []*worker
	successor *worker
	// sandboxAt is when the sandbox is due.
	sandboxAt, stopBegan time.Time
	// A stopping pod's preStop hooks take hookTakes, and its containers then take stopTakes.
	hookTakes, stopTakes time.Duration
	// restartAt is when the containers of a static pod that is being restarted, since restartBegan, will have stopped.
	restartAt, restartBegan time.Time
	// unsent is nil unless a fault has held the status back.
	unsent *backlog
	// next is the earliest time that this sync has found something to be due.
	next time.Time
	// files holds each volume's content as last seen, by volume name.
	files map[string]map[string]string
	// missed is the last source that it did not find.
	missed kube.Key
	// shown is the version of the pod that its downward API volumes hold, if it has any. The next is due at showAt.
	shown  *corev1.Pod
	showAt time.Time

	sandbox, stopped bool
	// changed means that the stored status is behind; reported, that it is this worker's.
	changed, reported bool
	// asFound marks a pod that arrived with a status, which stands until something
	// happens to the pod. If it was unready then, it is sick, and stays unready.
	asFound, sick bool
	// A static pod outlives its mirror, and is unmirrored until that is made again.
	static, unmirrored bool
	writing, gone      bool
}

func (w *worker) wake() {
	if w.up() && !w.gone {
		w.pods.After(w, w.vary(model.Latency))
	}
}

// reached reports whether a time has come, and arranges a sync for it if not.
func (w *worker) reached(at time.Time) bool {
	if at.After(w.Now()) {
		w.next = model.Earliest(w.next, at)
		return false
	}
	return true
}

func (w *worker) sync() error {
	if w.gone || !w.up() {
		return nil
	}
	if w.containers == nil {
		w.admit()
	}
	if w.static {
		if done, err := w.mirror(); !done {
			return err
		}
	}
	if w.stopped && !w.changed && w.pod.DeletionTimestamp != nil {
		return w.release()
	}
	w.next = time.Time{}
	w.advance()
	// The node lifecycle controller and readiness gates change what Ready should say.
	behind := w.changed || w.unsent != nil || w.reported && model.IsReady(w.pod) != w.isReady()
	late := behind && w.holdsBack()
	w.pods.At(w, w.next)
	if late {
		return nil
	}
	if behind {
		if err := w.writeStatus(); err != nil {
			return err
		}
	}
	if w.stopped && w.pod.DeletionTimestamp != nil {
		w.wake()
	}
	return nil
}

func (w *worker) admit() {
	pod := w.pod
	w.containers, w.requests, w.ports = newContainers(w), model.RequestsOf(pod), model.HostPortsOf(pod)
	w.startTime = pod.Status.StartTime
	if w.startTime == nil {
		w.startTime = new(w.Timestamp())
	}
	if len(pod.Status.ContainerStatuses) == 0 && (pod.Status.Phase == corev1.PodPending || pod.Status.Phase == "") {
		w.vet()
		return
	}
	w.asFound, w.sick, w.stopped = true, !model.IsReady(pod), kube.HasEnded(pod)
	w.sandbox, w.ip = true, pod.Status.PodIP
	for i := range w.containers {
		w.containers[i].adopt(pod)
	}
	if pod.Status.Phase == corev1.PodRunning {
		w.adoptClaims()
	}
}

func (w *worker) advance() {
	switch {
	case w.stopped:
	case w.fate != nil && w.fate.rejected && w.pod.DeletionTimestamp == nil && !w.reached(w.fate.by):
	case w.pod.DeletionTimestamp != nil || w.fate != nil:
		w.stop()
	case !w.restartAt.IsZero():
		if w.hasStopped() {
			w.recreate(0, "Completed")
			w.advance()
		}
	case w.asFound:
		// Only a fault, or a new image, disturbs what runs already.
		for i := range w.containers {
			if c := &w.containers[i]; c.status.State.Running != nil && c.status.Ready {
				w.keepRunning(c)
			}
		}
		if w.changed {
			w.asFound = false
			w.advance()
		}
	case w.pod.Spec.ActiveDeadlineSeconds != nil && w.reached(w.startTime.Add(seconds(*w.pod.Spec.ActiveDeadlineSeconds)-w.skew())):
		w.fate = &fate{reason: "DeadlineExceeded", message: "Pod was active on the node longer than the specified deadline"}
		w.stop()
	case w.sandbox || w.makeSandbox():
		w.runContainers()
	}
}

func (w *worker) makeSandbox() bool {
	if w.sandboxAt.IsZero() {
		w.sandboxAt = w.Now().Add(w.vary(w.Timing.PodStart))
		w.changed = w.changed || w.Timing.PodStart > briefStart
	}
	if !w.reached(w.sandboxAt) {
		return false
	}
	if w.waitsForVictims() || w.networkFaults > 0 && !w.pod.Spec.HostNetwork || !w.attach() || !w.mountVolumes() {
		w.changed = w.changed || !w.reported
		return false
	}
	w.sandbox, w.changed, w.ip = true, true, w.address
	if !w.pod.Spec.HostNetwork {
		w.podAddresses++
		w.ip = address(10, 128<<16+w.podAddresses)
	}
	return true
}

func (w *worker) runContainers() {
	w.showMetadata()
	for i := range w.containers {
		c := &w.containers[i]
		w.run(c)
		if c.init && !c.initialized {
			break
		}
	}
	// A sidecar sees at once what the containers after it have just done.
	for i := range w.containers {
		if c := &w.containers[i]; c.sidecar && w.changed {
			c.runner.advance(c)
		}
	}
	if w.phase() == corev1.PodSucceeded || w.phase() == corev1.PodFailed {
		w.endContainers(0, "Completed")
	}
}

// rebooted is what a kubelet finds when it starts: every container that was
// running has died of an unknown cause, and the sandbox is gone.
func (w *worker) rebooted() {
	if w.containers == nil {
		w.admit()
	}
	w.forgetShutdown()
	if w.unsent = nil; !w.stopped {
		w.recreate(exitUnknown, "Unknown")
		if node := model.Get[*corev1.Node](w.Env, model.Node, "", w.name); node != nil && w.fate == nil && !w.selects(node) {
			w.Unmodelled(w.pod, "a kubelet that restarts does not fail the pods that no longer select its node")
		}
	}
	w.wake()
}

// restart begins to stop a static pod. Its status stays as it is until its containers have ended.
func (w *worker) restart() {
	if w.containers == nil {
		w.admit()
	}
	if w.restartAt.IsZero() {
		w.restartBegan, w.hookTakes = w.Now(), w.preStop()
		ends, killed := stopTimes(w.hookTakes, w.vary(w.Timing.PodStop), w.grace())
		w.restartAt = w.Now().Add(min(ends, killed))
	}
	w.wake()
}

// hasStopped moves the restart of a static pod on. A binary gets SIGTERM, and takes as long as it does.
func (w *worker) hasStopped() bool {
	awaited, idle := false, false
	for i := range w.containers {
		c := &w.containers[i]
		awaited = c.runner.signal(c, w.restartBegan.Add(min(w.hookTakes, w.grace()))) || awaited
		idle = idle || !w.runsBinary(c.spec(w.pod))
	}
	if _, killed := stopTimes(w.hookTakes, 0, w.grace()); awaited {
		return w.reached(w.restartBegan.Add(killed))
	}
	return !idle || w.reached(w.restartAt)
}

// recreate kills the sandbox. A new one runs the init containers again.
func (w *worker) recreate(code int32, reason string) {
	for i := range w.containers {
		if c := &w.containers[i]; c.status.State.Running != nil {
			w.terminate(c, code, reason)
		}
	}
	w.sandbox, w.asFound, w.changed = false, false, true
	w.sandboxAt, w.restartAt = time.Time{}, time.Time{}
	if w.phase() == corev1.PodSucceeded || w.phase() == corev1.PodFailed {
		w.stopped = true
		w.vacate()
		return
	}
	for i := range w.containers {
		c := &w.containers[i]
		c.initialized, c.backoff, c.due = false, 0, time.Time{}
		c.again = c.init
	}
}

// mirror keeps a static pod's mirror in existence, and reports whether it exists.
func (w *worker) mirror() (bool, error) {
	if !w.unmirrored {
		if w.pod.DeletionTimestamp == nil {
			return true, nil
		}
		return false, w.release()
	}
	old := w.pod.DeepCopy()
	// The present Node owns a new mirror. One of an earlier Node would be collected again and again.
	if ref, node := metav1.GetControllerOfNoCopy(old), model.Get[*corev1.Node](w.Env, model.Node, "", w.name); ref != nil && ref.Kind == "Node" && node != nil {
		ref.UID = node.UID
	}
	created, err := w.Create(model.Pod, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: old.Namespace, Name: old.Name, Labels: old.Labels,
			Annotations: old.Annotations, OwnerReferences: old.OwnerReferences,
		},
		Spec: old.Spec,
	})
	if err != nil {
		return false, err
	}
	w.pod, w.unmirrored, w.changed = created.(*corev1.Pod), false, true
	return true, nil
}

func seconds[T int32 | int64](n T) time.Duration { return time.Duration(n) * time.Second }
