package builtin

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	names "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const longestEventField, longestEventNote = 128, 1024

func eventFields(e *corev1.Event) fields.Set {
	about := &e.InvolvedObject
	return fields.Set{
		"involvedObject.kind": about.Kind, "involvedObject.namespace": about.Namespace, "involvedObject.name": about.Name,
		"involvedObject.uid": string(about.UID), "involvedObject.apiVersion": about.APIVersion,
		"involvedObject.resourceVersion": about.ResourceVersion, "involvedObject.fieldPath": about.FieldPath,
		"reason": e.Reason, "reportingComponent": e.ReportingController,
		"source": cmp.Or(e.Source.Component, e.ReportingController), "type": e.Type,
	}
}

// validateEvent is stricter for an Event with an eventTime, which the events.k8s.io recorder sets.
func validateEvent(e, _ *corev1.Event) field.ErrorList {
	var c check
	about, timed := e.InvolvedObject.Namespace, !e.EventTime.IsZero()
	if about == "" && e.Namespace != metav1.NamespaceDefault && (!timed || e.Namespace != metav1.NamespaceSystem) || about != "" && !timed && about != e.Namespace {
		c.invalid(field.NewPath("involvedObject", "namespace"), about, "does not match event.namespace")
	}
	if !timed {
		return c.errs
	}
	path := field.NewPath("reportingComponent")
	c.required(path, e.ReportingController != "")
	c.invalid(path, e.ReportingController, names.IsQualifiedName(e.ReportingController)...)
	for name, text := range map[string]string{"reportingInstance": e.ReportingInstance, "action": e.Action, "reason": e.Reason} {
		c.required(field.NewPath(name), text != "")
		c.atMost(name, text, longestEventField)
	}
	c.atMost("message", e.Message, longestEventNote)
	return c.errs
}

func (c *check) atMost(name, text string, longest int) {
	if len(text) > longest {
		c.invalid(field.NewPath(name), "", fmt.Sprintf("can have at most %d characters", longest))
	}
}

// validateNewEvent is for events.k8s.io. Its errors name the fields of the older kind, as a real server's do.
func validateNewEvent(e, old *eventsv1.Event) field.ErrorList {
	c := check{validateEvent(&corev1.Event{
		ObjectMeta: e.ObjectMeta, InvolvedObject: e.Regarding, EventTime: e.EventTime, Action: e.Action, Reason: e.Reason, Message: e.Note,
		ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
	}, nil)}
	if s := e.Series; s != nil {
		if s.Count < 2 {
			c.invalid(field.NewPath("series.count"), "", "should be at least 2")
		}
		c.required(field.NewPath("series.lastObservedTime"), !s.LastObservedTime.IsZero())
	}
	if old != nil {
		immutable(&c, field.NewPath("involvedObject"), &e.Regarding, &old.Regarding)
		immutable(&c, field.NewPath("related"), &e.Related, &old.Related)
		immutable(&c, field.NewPath("reason"), &e.Reason, &old.Reason)
		immutable(&c, field.NewPath("message"), &e.Note, &old.Note)
		immutable(&c, field.NewPath("type"), &e.Type, &old.Type)
		immutable(&c, field.NewPath("action"), &e.Action, &old.Action)
		immutable(&c, field.NewPath("eventTime"), &e.EventTime, &old.EventTime)
		immutable(&c, field.NewPath("reportingController"), &e.ReportingController, &old.ReportingController)
		immutable(&c, field.NewPath("reportingInstance"), &e.ReportingInstance, &old.ReportingInstance)
		return c.errs
	}
	c.required(field.NewPath("eventTime"), !e.EventTime.IsZero())
	if e.Type != corev1.EventTypeNormal && e.Type != corev1.EventTypeWarning {
		c.invalid(field.NewPath("type"), "", "has invalid value: "+e.Type)
	}
	for name, set := range map[string]bool{
		"firstTimestamp": !e.DeprecatedFirstTimestamp.IsZero(), "lastTimestamp": !e.DeprecatedLastTimestamp.IsZero(),
		"count": e.DeprecatedCount != 0, "source": e.DeprecatedSource != corev1.EventSource{},
	} {
		if set {
			c.invalid(field.NewPath(name), "", "needs to be unset")
		}
	}
	return c.errs
}
