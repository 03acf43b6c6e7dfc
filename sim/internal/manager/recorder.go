package manager

import (
	"cmp"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/reference"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

// eventSource stores the Events of both of controller-runtime's recorders as core/v1 Events. Like those recorders, it
// never blocks, counts repeats, and ignores failures.
type eventSource struct {
	p    *process
	name string
}

type eventKey struct {
	object                          types.UID
	name, eventType, reason, detail string
}

func (s eventSource) record(about runtime.Object, e *corev1.Event) {
	p := s.p
	ref, err := reference.GetReference(p.catalog().Scheme(), about)
	if err != nil || e.Type != corev1.EventTypeNormal && e.Type != corev1.EventTypeWarning {
		return
	}
	e.InvolvedObject, e.Namespace = *ref, cmp.Or(ref.Namespace, metav1.NamespaceDefault)
	e.Source.Component, e.ReportingController = s.name, s.name
	e.Annotations = maps.Clone(e.Annotations)
	key := eventKey{ref.UID, ref.Name, e.Type, e.Reason, e.Message}
	p.post(kernel.ClassEvent, string(ref.UID)+ref.Name+e.Reason+e.Message, func() { p.storeEvent(key, e) })
}

func (p *process) storeEvent(key eventKey, e *corev1.Event) {
	req := &kube.Request{
		Origin: kube.Origin{Actor: kube.ActorController, Reconcile: p.lastReconcile.Load()},
		Verb:   kube.Create, Kind: corev1.SchemeGroupVersion.WithKind("Event"), Namespace: e.Namespace, Name: p.events[key],
	}
	now := metav1.NewTime(p.k.Now()).Rfc3339Copy()
	if earlier, ok := p.gate.Server.Get(req.Key()).(*corev1.Event); ok {
		e, req.Verb = earlier.DeepCopy(), kube.Update
	} else {
		e.Name, e.FirstTimestamp = fmt.Sprintf("%.200s.%x", e.InvolvedObject.Name, p.k.Now().UnixNano()+int64(len(p.events))), now
		req.Name, p.events[key] = e.Name, e.Name
	}
	e.Count, e.LastTimestamp = e.Count+1, now
	req.Object = e
	if _, err := p.gate.Server.Do(req); apierrors.IsInvalid(err) {
		p.logger(0).Error(err, "the server rejected an Event")
	}
}

type legacyRecorder struct{ eventSource }

func (r legacyRecorder) Event(about runtime.Object, eventType, reason, message string) {
	r.record(about, &corev1.Event{Type: eventType, Reason: reason, Message: message})
}

func (r legacyRecorder) Eventf(about runtime.Object, eventType, reason, format string, args ...any) {
	r.Event(about, eventType, reason, fmt.Sprintf(format, args...))
}

func (r legacyRecorder) AnnotatedEventf(about runtime.Object, annotations map[string]string, eventType, reason, format string, args ...any) {
	r.record(about, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Annotations: annotations}, Type: eventType, Reason: reason, Message: fmt.Sprintf(format, args...),
	})
}

type eventsRecorder struct{ eventSource }

func (r eventsRecorder) Eventf(about, related runtime.Object, eventType, reason, action, format string, args ...any) {
	r.AnnotatedEventf(about, related, nil, eventType, reason, action, format, args...)
}

func (r eventsRecorder) AnnotatedEventf(about, related runtime.Object, annotations map[string]string, eventType, reason, action, format string, args ...any) {
	e := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Annotations: annotations}, Type: eventType, Reason: reason, Action: action, Message: fmt.Sprintf(format, args...),
	}
	// These fields make the server validate the Event as it would validate one of events.k8s.io.
	e.EventTime, e.ReportingInstance = metav1.NowMicro(), r.name+"-operator"
	if related != nil {
		e.Related, _ = reference.GetReference(r.p.catalog().Scheme(), related)
	}
	r.record(about, e)
}
