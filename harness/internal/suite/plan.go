// Package suite runs scenario files as `quorate run` and harness.Run do: each
// with its controller and the known-bad ones that it must catch, over some seeds.
package suite

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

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
	Backend backend.Backend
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
	// Private is what its output must not show.
	Private private.Values
	// Catches is the invariant that the controller is meant to violate, if it is known to be bad.
	Catches   string
	FirstSeed int64
	Seeds     int
	// Watch, if set, follows the run of a job that has one seed.
	Watch *engine.Watch
}

// Plan checks every scenario before any is run, and reports all problems at once.
func Plan(registry *engine.Registry, sources []Source, opts Options) ([]Job, error) {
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
		job := Job{Source: s, Backend: opts.Backend, FirstSeed: *cmp.Or(opts.Seed, new(s.FirstSeed())), Seeds: max(opts.Seeds, 1)}
		var err error
		if job.Subject, err = registry.Subject(cmp.Or(opts.Controller, s.Controller)); err != nil {
			problem(s.Pos, err.Error())
			continue
		}
		if job.Scenario, job.Private, err = private.Open(s.Scenario, job.Subject.Loaded.Catalog); err != nil {
			errs = append(errs, err)
			continue
		}
		jobs, errs = append(jobs, job), append(errs, engine.Validate(job.Scenario, job.Subject, opts.Backend))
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
