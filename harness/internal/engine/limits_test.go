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
		r.tally.observe(&kube.Change{Key: kube.Key{Kind: kube.NodeKind}})
	}
	if err := r.pastLimit(work); !errors.Is(err, errRunaway) || !strings.Contains(err.Error(), "changes without end") {
		t.Errorf("with no pod, got %v", err)
	}
	r.tally.demand.mostPods = 1
	if err := r.pastLimit(work); err != nil {
		t.Errorf("with the allowance of one pod, got %v", err)
	}
}
