package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// If pods start within briefStart, the first status is not written, since it would only say ContainerCreating.
const briefStart = 5 * time.Second

// worker runs one pod. Each sync brings the containers up to the current time, writes the
// status if it has changed, and schedules the next sync for whatever is due next.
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
	// claims are the claims that the pod has mounted.
	claims []kube.Key
	// termination is nil unless the kubelet has decided to end the pod.
	termination *termination
	// victims are the pods that are stopped to make room for this pod. Each of them has this pod as its preemptor.
	victims   []*worker
	preemptor *worker
	// sandboxAt is when the sandbox is due.
	sandboxAt, stopBegan time.Time
	// A stopping pod's preStop hooks take hookTakes, and its containers then take stopTakes.
	hookTakes, stopTakes time.Duration
	// A static pod's restart began at restartBegan, and its containers will have stopped at restartAt.
	restartAt, restartBegan time.Time
	// unsent is nil unless a fault has held the status back.
	unsent *unsentStatus
	// next is the earliest time that this sync has found something to be due.
	next time.Time
	// files holds each volume's content as last seen, by volume name.
	files map[string]map[string]string
	// missed is the last ConfigMap or Secret that was not found.
	missed kube.Key
	// downwardPod is the version of the pod that its downward API volumes show,
	// if it has any. The next update is due at downwardDue.
	downwardPod *corev1.Pod
	downwardDue time.Time

	sandbox, stopped bool
	// changed is set while the stored status is out of date, and reported once this worker has written a status.
	changed, reported bool
	// adopted is set for a pod that was created with a status, which stands until something
	// happens to the pod. If the pod was not ready then, staysUnready is set too.
	adopted, staysUnready bool
	// A static pod outlives its mirror pod. unmirrored is set until the mirror has been created again.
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
	behind := w.changed || w.unsent != nil || w.reported && kube.PodReady(w.pod) != w.isReady()
	late := behind && w.delaysStatus()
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
		w.checkAdmission()
		return
	}
	w.adopted, w.staysUnready, w.stopped = true, !kube.PodReady(pod), kube.HasEnded(pod)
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
	case w.termination != nil && w.termination.rejected && w.pod.DeletionTimestamp == nil && !w.reached(w.termination.by):
	case w.pod.DeletionTimestamp != nil || w.termination != nil:
		w.stop()
	case !w.restartAt.IsZero():
		if w.hasStopped() {
			w.recreate(0, "Completed")
			w.advance()
		}
	case w.adopted:
		// Only a fault or a new image disturbs a container that is already running.
		for i := range w.containers {
			if c := &w.containers[i]; c.status.State.Running != nil && c.status.Ready {
				w.keepRunning(c)
			}
		}
		if w.changed {
			w.adopted = false
			w.advance()
		}
	case w.pod.Spec.ActiveDeadlineSeconds != nil && w.reached(w.startTime.Add(model.Seconds(*w.pod.Spec.ActiveDeadlineSeconds)-w.skew())):
		w.termination = &termination{reason: "DeadlineExceeded", message: "Pod was active on the node longer than the specified deadline"}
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
	w.refreshDownwardAPI()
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

// rebooted applies what a kubelet finds after a boot: every container that was
// running has died of an unknown cause, and the sandbox is gone.
func (w *worker) rebooted() {
	if w.containers == nil {
		w.admit()
	}
	w.forgetShutdown()
	if w.unsent = nil; !w.stopped {
		w.recreate(exitUnknown, "Unknown")
		if node := model.Get[*corev1.Node](w.Env, model.Node, "", w.name); node != nil && w.termination == nil && !w.selects(node) {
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

// hasStopped reports whether a restarting static pod has stopped. A binary gets SIGTERM, and is waited for.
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
	w.sandbox, w.adopted, w.changed = false, false, true
	w.sandboxAt, w.restartAt = time.Time{}, time.Time{}
	if w.phase() == corev1.PodSucceeded || w.phase() == corev1.PodFailed {
		w.stopped = true
		w.releaseResources()
		return
	}
	for i := range w.containers {
		c := &w.containers[i]
		c.initialized, c.backoff, c.due = false, 0, time.Time{}
		c.rerun = c.init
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
	// The current Node must own the new mirror. A mirror owned by an earlier Node would be garbage-collected again and again.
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
