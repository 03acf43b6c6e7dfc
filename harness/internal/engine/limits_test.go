package engine

import (
	"errors"
	"strings"
	"testing"

	"github.com/quorate-dev/quorate/sim/kube"
)

// A whole run that reaches this limit takes too long for a test.
func TestLimitOnChanges(t *testing.T) {
	const work = 10
	var r run
	for range work + workPerPod {
		r.counters.observe(&kube.Change{Key: kube.Key{Kind: kube.NodeKind}})
	}
	if err := r.exceededLimit(work); !errors.Is(err, errCutShort) || !strings.Contains(err.Error(), "changes without end") {
		t.Errorf("with no pod, got %v", err)
	}
	r.counters.load.mostPods = 1
	if err := r.exceededLimit(work); err != nil {
		t.Errorf("with the allowance of one pod, got %v", err)
	}
}
