package upgrade_test

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	releasedmachine "github.com/quorate-dev/quorate/.tools/released/machine"
	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// handover is an operator that is the release until its first crash, and the
// present one afterwards. It serves one run at a time.
type handover struct{ starts int }

func (h *handover) operator(old release, present harness.Operator) harness.Operator {
	op := present
	op.Options = func(o *manager.Options) {
		if h.starts++; h.starts == 1 {
			old.options(o)
		} else {
			present.Options(o)
		}
	}
	op.Setup = func(ctx context.Context, mgr manager.Manager) error {
		if h.starts == 1 {
			return old.setup(ctx, mgr)
		}
		return present.Setup(ctx, mgr)
	}
	op.Programs = func(pod *corev1.Pod, container *corev1.Container) *kube.Program {
		if isReleased(pod) {
			return releasedmachine.Programs(pod, container)
		}
		return present.Programs(pod, container)
	}
	op.Invariants = slices.Clone(present.Invariants)
	for i, invariant := range present.Invariants {
		op.Invariants[i].Watch = func(run plugin.Run) { invariant.Watch(sinceUpgrade{run, h}) }
	}
	return op
}

// sinceUpgrade does not hold the release to promises that it never made. Its
// failures are dropped before the judge sees them, since the judge would drop a
// later one as a repeat. The generic invariants judge the whole run.
type sinceUpgrade struct {
	plugin.Run
	*handover
}

func (s sinceUpgrade) Fail(f plugin.Finding) {
	if s.starts > 1 {
		s.Run.Fail(f)
	}
}

func (s sinceUpgrade) Failf(format string, args ...any) {
	if s.starts > 1 {
		s.Run.Failf(format, args...)
	}
}
