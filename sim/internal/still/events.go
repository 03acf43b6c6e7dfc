package still

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// coreEvents shows the Events of events.k8s.io in the core group too, where kubectl looks. The simulator keeps the two apart.
func coreEvents(objects []client.Object) (events []client.Object) {
	for _, obj := range objects {
		e, ok := obj.(*eventsv1.Event)
		if !ok {
			continue
		}
		core := &corev1.Event{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Event"}, ObjectMeta: e.ObjectMeta, InvolvedObject: e.Regarding, Related: e.Related,
			Type: e.Type, Reason: e.Reason, Action: e.Action, Message: e.Note, EventTime: e.EventTime,
			ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
			Source: e.DeprecatedSource, FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp, Count: e.DeprecatedCount,
		}
		if e.Series != nil {
			core.Series = (*corev1.EventSeries)(e.Series)
		}
		events = append(events, core)
	}
	return events
}

// movedBy shifts the times of Events and pods, since kubectl describe computes their ages by its own clock.
func movedBy(d time.Duration, items []client.Object) []client.Object {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = item.DeepCopyObject().(client.Object)
		var times []*time.Time
		switch o := items[i].(type) {
		case *corev1.Pod:
			times = append(times, &o.CreationTimestamp.Time)
		case *corev1.Event:
			if times = append(times, &o.FirstTimestamp.Time, &o.LastTimestamp.Time, &o.EventTime.Time); o.Series != nil {
				times = append(times, &o.Series.LastObservedTime.Time)
			}
		}
		for _, t := range times {
			if !t.IsZero() {
				*t = t.Add(d)
			}
		}
	}
	return items
}

func eventCells(e *corev1.Event, now clock) []any {
	first := cmp.Or(e.FirstTimestamp.Time, e.EventTime.Time)
	last, count := cmp.Or(e.LastTimestamp.Time, first), max(e.Count, 1)
	if e.Series != nil {
		last, count = e.Series.LastObservedTime.Time, e.Series.Count
	}
	about := &e.InvolvedObject
	source := strings.TrimSuffix(cmp.Or(e.Source.Component, e.ReportingController)+", "+cmp.Or(e.Source.Host, e.ReportingInstance), ", ")
	return []any{
		now.since(last), e.Type, e.Reason, strings.TrimSuffix(strings.ToLower(about.Kind)+"/"+about.Name, "/"),
		about.FieldPath, source, strings.TrimSpace(e.Message), now.since(first), count, e.Name,
	}
}
