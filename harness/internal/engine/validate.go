package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/check"
	"github.com/quorate-dev/quorate/harness/internal/suggest"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// Validate finds the problems that depend on the operator or the backend, before anything runs.
func Validate(s *scenario.Scenario, subject *Subject, b backend.Backend) error {
	var problems scenario.Problems
	if err := check.Scenario(s, subject.Loaded.Catalog); err != nil && !errors.As(err, &problems) {
		return err
	}
	problems = append(problems, refuseDump(s, b.Name())...)
	if err := b.Refuses(scenario.GracefulShutdown, ""); err != nil && s.Timing.ShutdownGracePeriod > 0 {
		problems = append(problems, scenario.Problem{
			Pos: s.Locate(scenario.GracefulShutdown), Message: fmt.Sprintf("the %s backend cannot honour %s: %v", b.Name(), scenario.GracefulShutdown, err),
		})
	}
	for i := range s.Steps {
		step := &s.Steps[i]
		if err := b.Refuses(step.Action(), step.Outline().Mode); err != nil {
			problems = append(problems, scenario.Problem{Pos: step.Pos, Message: fmt.Sprintf("the %s backend cannot carry out this %s: %v", b.Name(), step.Action(), err)})
		}
		if why := cmp.Or(refuseReplicas(step, subject.Plugin), refusePrograms(step, subject.Plugin, b)); why != "" {
			problems = append(problems, scenario.Problem{Pos: step.Pos, Message: why})
		}
		if faults := subject.Plugin.Faults; step.Custom != nil && faults[step.Custom.Name] == nil {
			hint := suggest.Hint(step.Custom.Name, slices.Sorted(maps.Keys(faults)))
			problems = append(problems, scenario.Problem{Pos: step.Pos, Message: fmt.Sprintf("%s defines no fault %q%s", subject.Plugin.Name, step.Custom.Name, hint)})
		}
	}
	if len(problems) > 0 {
		return problems
	}
	return nil
}

// refusePrograms says why a fault that needs programs in pods cannot be injected, or returns "".
func refusePrograms(step *scenario.Step, op *plugin.Operator, b backend.Backend) string {
	switch {
	case !step.Outline().NeedsPrograms:
	case op.Binaries() == nil:
		return step.Action() + " acts on programs that really run in pods, and there are none: describe them with --operator"
	case b.Name() != simulated.Name:
		return fmt.Sprintf("the %s backend cannot carry out this %s: only the simulator controls the network and the disks", b.Name(), step.Action())
	}
	return ""
}

// refuseReplicas says why a fault on the operator's replicas cannot be injected, or returns "".
func refuseReplicas(step *scenario.Step, op *plugin.Operator) string {
	if step.Outline().NeedsReplicas && op.Packaged == nil {
		return fmt.Sprintf("%s needs an operator that runs from its binaries, and %s runs in this process: describe it with --operator, or use crashController", step.Action(), op.Name)
	}
	if u := step.UpgradeController; u != nil && u.Image != "" && !op.Packaged.IsOperators(u.Image) {
		return fmt.Sprintf("no binary stands for the image %q: add it to the images of %s", u.Image, op.Name)
	}
	return ""
}
