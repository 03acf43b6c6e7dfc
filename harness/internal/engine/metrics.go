package engine

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// allowDuplicateMetrics lets Setup register its metrics again, as it would in a new process.
func allowDuplicateMetrics() {
	metrics.Registry = struct {
		prometheus.Registerer
		prometheus.Gatherer
	}{replacingRegisterer{metrics.Registry}, metrics.Registry}
	prometheus.DefaultRegisterer = replacingRegisterer{prometheus.DefaultRegisterer}
}

// replacingRegisterer lets a collector replace an earlier collector of the same name.
type replacingRegisterer struct{ prometheus.Registerer }

func (r replacingRegisterer) Register(c prometheus.Collector) error {
	err := r.Registerer.Register(c)
	if taken, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		r.Unregister(taken.ExistingCollector)
		return r.Registerer.Register(c)
	}
	return err
}

func (r replacingRegisterer) MustRegister(collectors ...prometheus.Collector) {
	for _, c := range collectors {
		if err := r.Register(c); err != nil {
			panic(err)
		}
	}
}
