package explore

import (
	"fmt"

	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/suite"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// Bases loads and checks the base scenarios, to which a campaign adds faults. It also picks the controller: the named one,
// or else the scenarios' own. With no arguments there are no base scenarios, unless the operator has a library and no
// generator.
func Bases(registry *engine.Registry, controller string, arguments []string) (*engine.Subject, []*scenario.Scenario, error) {
	subject, err := registry.Subject(controller)
	if err != nil {
		return nil, nil, err
	}
	if len(arguments) == 0 && (subject.Plugin.Generate != nil || subject.Plugin.Scenarios == nil) {
		return subject, nil, nil
	}
	jobs, err := suite.Plan(registry, arguments, suite.Options{Backend: simulated.Name, Controller: controller})
	if err != nil {
		return nil, nil, err
	}
	var bases []*scenario.Scenario
	for _, job := range jobs {
		if job.Catches != "" {
			continue
		}
		if subject = jobs[0].Subject; job.Subject != subject {
			return nil, nil, fmt.Errorf("the scenarios name the controllers %s and %s, and a campaign tests one: choose it with --controller",
				subject.Plugin.Name, job.Subject.Plugin.Name)
		}
		bases = append(bases, job.Scenario)
	}
	return subject, bases, nil
}
