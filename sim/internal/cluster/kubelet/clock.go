package kubelet

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// skewChange records how far ahead a machine's clock has been since some time.
type skewChange struct {
	since time.Time
	skew  time.Duration
}

// SkewClock implements kube.Machines.
func (k *kubelets) SkewClock(node string, by time.Duration) error {
	m := k.machines.Get(node)
	if m == nil {
		return fmt.Errorf("setting the clock of %q: there is no such node", node)
	}
	m.skewChanges = append(m.skewChanges, skewChange{m.Now(), m.skew() + by})
	if m.up() {
		m.setHeartbeat(true)
	}
	return nil
}

func (m *machine) skew() time.Duration { return m.skewAt(m.Now()) }

func (m *machine) skewAt(t time.Time) time.Duration {
	for _, s := range slices.Backward(m.skewChanges) {
		if !s.since.After(t) {
			return s.skew
		}
	}
	return 0
}

// local is what the machine's clock showed at a true time.
func (m *machine) local(t time.Time) time.Time { return t.Add(m.skewAt(t)) }

// Timestamp is the machine's own time, which is what its kubelet writes into a status.
func (m *machine) Timestamp() metav1.Time {
	return metav1.NewTime(m.local(m.Now()).Truncate(time.Second))
}

func (m *machine) setHeartbeat(beating bool) { m.Heartbeats(m.name, beating, m.skew()) }
