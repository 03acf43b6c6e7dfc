package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/suggest"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// Source is a scenario together with the command-line argument that names it.
type Source struct {
	*scenario.Scenario
	Argument string
}

// Load reads the scenarios that the arguments name: files, folders, or names in
// the operators' library. With no argument it reads the whole library.
func Load(registry *engine.Registry, arguments ...string) ([]Source, error) {
	if len(arguments) == 0 {
		library, err := Library(registry)
		if err == nil && len(library) == 0 {
			err = errors.New("this binary has no built-in scenarios: name a file or a folder")
			if op := registry.Operators()[0]; op.Packaged != nil {
				err = fmt.Errorf("%s has no built-in scenarios: name a file or a folder", op.Name)
			} else if op.Workloads != nil {
				err = errors.New("no built-in scenario has these workloads: name a file or a folder")
			}
		}
		return library, err
	}
	var (
		sources []Source
		errs    []error
	)
	builtIn := sync.OnceValues(func() ([]Source, error) { return Library(registry) })
	for _, argument := range arguments {
		found, err := loadOne(builtIn, argument)
		sources, errs = append(sources, found...), append(errs, err)
	}
	return sources, errors.Join(errs...)
}

func loadOne(builtIn func() ([]Source, error), argument string) ([]Source, error) {
	if _, err := os.Stat(argument); errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(argument, `/\.`) {
		library, err := builtIn()
		var names []string
		for _, s := range library {
			if names = append(names, s.Name()); s.Name() == argument {
				return []Source{s}, nil
			}
		}
		return nil, cmp.Or(err, fmt.Errorf("%q is not a file, a folder or a built-in scenario%s", argument, suggest.Hint(argument, names)))
	}
	scenarios, err := scenario.Load(argument)
	sources := make([]Source, len(scenarios))
	for i, s := range scenarios {
		sources[i] = Source{s, s.Pos.File}
	}
	return sources, err
}

// Library returns the scenarios built into the operators, each name once.
func Library(registry *engine.Registry) ([]Source, error) {
	var sources []Source
	var read []fs.FS
	for _, op := range registry.Operators() {
		// An operator's variants share its library. Not every file system can be compared with ==.
		if op.Scenarios == nil || slices.ContainsFunc(read, func(other fs.FS) bool { return reflect.DeepEqual(other, op.Scenarios) }) {
			continue
		}
		read = append(read, op.Scenarios)
		scenarios, err := scenario.LoadFS(op.Scenarios, ".")
		if err != nil {
			return nil, fmt.Errorf("reading the library of %s: %w", op.Name, err)
		}
		for _, s := range scenarios {
			if !slices.ContainsFunc(sources, func(o Source) bool { return o.Name() == s.Name() }) {
				s.Controller = cmp.Or(s.Controller, op.Name)
				sources = append(sources, Source{s, s.Name()})
			}
		}
	}
	return sources, nil
}
