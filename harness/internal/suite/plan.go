// Package suite runs scenario files for `quorate run` and harness.Run. Each scenario runs over a range of seeds, with its
// own controller and with the known-bad controllers that it must catch.
package suite

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/endstate"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/judge"
	"github.com/quorate-dev/quorate/harness/internal/private"
	"github.com/quorate-dev/quorate/harness/internal/suggest"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// Options override what scenario files say.
type Options struct {
	// Backend is one of BackendNames.
	Backend string
	// Controller, if set, is the only one run.
	Controller string
	Seed       *int64
	// Seeds is how many seeds each job runs; 1 if zero.
	Seeds int
}

// Job is one scenario with one controller, over a range of seeds.
type Job struct {
	Source
	Subject *engine.Subject
	Backend backend.Backend
	// Private holds the values that the job's output must not show.
	Private private.Values
	// Catches is the invariant that the controller is meant to violate, if it is known to be bad.
	Catches   string
	FirstSeed int64
	Seeds     int
	// Watch, if set, follows the run of a job that has one seed.
	Watch *engine.Watch
}

// Plan loads scenarios as Load does, and returns their jobs. It checks all of them before any is run, and reports all problems at once.
func Plan(registry *engine.Registry, arguments []string, opts Options) ([]Job, error) {
	cluster, err := backendNamed(opts.Backend)
	if err != nil {
		return nil, err
	}
	sources, loadErr := Load(registry, arguments...)
	jobs, err := jobsFor(registry, sources, cluster, opts)
	if err = errors.Join(loadErr, err); err == nil && len(jobs) == 0 {
		err = fmt.Errorf("there is no scenario in %s", strings.Join(arguments, ", "))
	}
	return jobs, err
}

func jobsFor(registry *engine.Registry, sources []Source, cluster backend.Backend, opts Options) ([]Job, error) {
	if _, err := registry.Subject(opts.Controller); err != nil {
		return nil, err
	}
	var (
		jobs []Job
		errs []error
	)
	seen := map[string]scenario.Pos{}
	problem := func(pos scenario.Pos, message string) {
		errs = append(errs, scenario.Problems{{Pos: pos, Message: message}})
	}
	for _, s := range sources {
		if first, taken := seen[s.Name()]; taken {
			if first != s.Pos {
				problem(s.Pos, fmt.Sprintf("the name %q is taken by %s", s.Name(), first))
			}
			continue
		}
		seen[s.Name()] = s.Pos
		job := Job{Source: s, Backend: cluster, FirstSeed: *cmp.Or(opts.Seed, new(s.FirstSeed())), Seeds: max(opts.Seeds, 1)}
		var err error
		if job.Subject, err = registry.Subject(cmp.Or(opts.Controller, s.Controller)); err != nil {
			problem(s.Pos, err.Error())
			continue
		}
		if job.Scenario, job.Private, err = private.Open(s.Scenario, job.Subject.Loaded.Catalog); err != nil {
			errs = append(errs, err)
			continue
		}
		jobs, errs = append(jobs, job), append(errs, engine.Validate(job.Scenario, job.Subject, cluster))
		if opts.Controller != "" {
			continue
		}
		for _, c := range s.Catches {
			if job.Subject, err = registry.Subject(c.Controller); err != nil {
				problem(c.Pos, err.Error())
			} else if names := judge.Names(job.Subject.Plugin); !slices.Contains(names, c.Invariant) && (c.Invariant != endstate.Invariant || !s.Sweep.SameEndState) {
				problem(c.Pos, fmt.Sprintf("unknown invariant %q%s", c.Invariant, suggest.Hint(c.Invariant, names)))
			} else {
				job.Catches = c.Invariant
				jobs = append(jobs, job)
			}
		}
	}
	return jobs, errors.Join(errs...)
}
