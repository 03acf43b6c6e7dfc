// Package metrics holds the operator's Prometheus metrics.
package metrics

import (
	"errors"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
)

// Metrics are labelled by rollout, and never by node.
type Metrics struct {
	Nodes            *prometheus.GaugeVec
	Phase            *prometheus.GaugeVec
	ConfigDeferred   *prometheus.GaugeVec
	DeadlineExceeded *prometheus.GaugeVec
	OldestHold       *prometheus.GaugeVec
	Slots            prometheus.Gauge
	Refusals         *prometheus.CounterVec
	Drains           *prometheus.HistogramVec
	Interrupts       *prometheus.HistogramVec
}

// Register adds the metrics to a registry, or returns those that it already has.
// The upgrade test registers the last release's metrics in the same process, which fails if a help text has changed.
func Register(registry prometheus.Registerer) (*Metrics, error) {
	var errs []error
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return register(registry, &errs, prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "quorate", Name: name, Help: help}, labels))
	}
	seconds := func(name, help string) *prometheus.HistogramVec {
		opts := prometheus.HistogramOpts{Namespace: "quorate", Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(5, 2, 11)}
		return register(registry, &errs, prometheus.NewHistogramVec(opts, []string{"rollout"}))
	}
	m := &Metrics{
		Nodes:            gauge("rollout_nodes", "Nodes of a rollout that are pending, working, failed or updated.", "rollout", "phase"),
		Phase:            gauge("rollout_phase", "1 for the phase that a rollout is in, and 0 for the others.", "rollout", "phase"),
		ConfigDeferred:   gauge("config_deferred", "1 while a write to a rollout's ConfigMap waits for an installer.", "rollout"),
		DeadlineExceeded: gauge("deadline_exceeded", "1 while a rollout's latest revision is past its progress deadline.", "rollout"),
		OldestHold:       gauge("oldest_hold_start_timestamp_seconds", "When a rollout claimed the node that it has held longest.", "rollout"),
		Slots:            gauge("slots_held", "Nodes that are held, by all rollouts together.").WithLabelValues(),
		Drains:           seconds("drain_duration_seconds", "Time from the start of a drain until the node was empty."),
		Interrupts:       seconds("interrupt_duration_seconds", "Time from the order of an interrupt until its proof."),
		Refusals: register(registry, &errs, prometheus.NewCounterVec(prometheus.CounterOpts{
			Namespace: "quorate", Name: "precondition_refusals_total", Help: "Times that the precondition was not met.",
		}, []string{"rollout"})),
	}
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("registering metrics: %w", err)
	}
	return m, nil
}

func register[C prometheus.Collector](registry prometheus.Registerer, errs *[]error, c C) C {
	err := registry.Register(c)
	if already, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		if existing, ok := already.ExistingCollector.(C); ok {
			return existing
		}
	}
	*errs = append(*errs, err)
	return c
}

// Forget drops the series of a rollout that is gone.
func (m *Metrics) Forget(rollout string) {
	for _, vec := range []*prometheus.MetricVec{
		m.Nodes.MetricVec, m.Phase.MetricVec, m.ConfigDeferred.MetricVec, m.DeadlineExceeded.MetricVec,
		m.OldestHold.MetricVec, m.Refusals.MetricVec, m.Drains.MetricVec, m.Interrupts.MetricVec,
	} {
		vec.DeletePartialMatch(prometheus.Labels{"rollout": rollout})
	}
}

// Flag is the value of a gauge that is either on or off.
func Flag(on bool) float64 {
	if on {
		return 1
	}
	return 0
}
