package private

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/quorate-dev/quorate/harness/internal/dump"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// maxChain limits how many reproducers may refer to one another in a row.
const maxChain = 8

// Open returns a copy of a scenario that is ready to run, and its private values. A reproducer gets
// its values back. Dumped objects that no run loads are reduced to their names.
func Open(s *scenario.Scenario, catalog kube.Catalog) (*scenario.Scenario, Values, error) {
	opened, values, err := open(s, catalog, maxChain)
	if err != nil {
		return nil, nil, scenario.Problems{{Pos: s.Locate("valuesFrom"), Message: "valuesFrom: " + err.Error()}}
	}
	return opened, values, nil
}

func open(s *scenario.Scenario, catalog kube.Catalog, chain int) (*scenario.Scenario, Values, error) {
	var known Values
	if s.ValuesFrom != nil {
		if chain == 0 {
			return nil, nil, fmt.Errorf("more than %d files refer to one another", maxChain)
		}
		origin, err := originOf(s)
		if err == nil {
			origin, known, err = open(origin, catalog, chain-1)
		}
		if err != nil {
			return nil, nil, err
		}
		if s = known.restore(s); !isRestored(s, origin) {
			return nil, nil, fmt.Errorf("%s no longer has every value that this scenario takes from it", origin.Pos.File)
		}
	}
	pruned := *s
	pruned.Cluster.Objects = slices.Clone(s.Cluster.Objects)
	for i := range pruned.Cluster.Objects {
		if m := &pruned.Cluster.Objects[i]; dump.Holds(&m.Unstructured) && dump.Ignores(catalog, &m.Unstructured) {
			m.Object = dump.Identity(&m.Unstructured)
		}
	}
	return &pruned, collect(&pruned, known), nil
}

// originOf looks in the working directory, and then in each folder above the reproducer.
func originOf(s *scenario.Scenario) (*scenario.Scenario, error) {
	from := s.ValuesFrom
	path := filepath.FromSlash(from.File)
	for dir, _ := filepath.Abs(s.Pos.File); !isFile(path); {
		if dir == filepath.Dir(dir) {
			return nil, fmt.Errorf("there is no file %s, from which this scenario takes the values that it does not show; correct the path", from.File)
		}
		dir = filepath.Dir(dir)
		path = filepath.Join(dir, from.File)
	}
	scenarios, err := scenario.Load(path)
	if err != nil {
		return nil, errors.New(err.Error())
	}
	i := slices.IndexFunc(scenarios, func(s *scenario.Scenario) bool { return s.Name() == from.Name })
	if i < 0 {
		return nil, fmt.Errorf("%s has no scenario named %q", path, from.Name)
	}
	return scenarios[i], nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

var standIns = regexp.MustCompile(standInPrefix + `[0-9a-f]{12}|` + encode(standInPrefix) + `\w{16}`)

// isRestored reports whether the only stand-ins left are those that the original scenario also has.
func isRestored(s, origin *scenario.Scenario) bool {
	// Both were read from files, so both can be written.
	text, _ := scenario.Marshal(s)
	left := standIns.FindAll(text, -1)
	if len(left) == 0 {
		return true
	}
	text, _ = scenario.Marshal(origin)
	return !slices.ContainsFunc(left, func(standIn []byte) bool { return !bytes.Contains(text, standIn) })
}

// Reference returns how a reproducer finds a scenario's values, or nil if the scenario is in no file that can be read again.
func Reference(s *scenario.Scenario) *scenario.ValuesFrom {
	path := s.Pos.File
	if !isFile(path) {
		return nil
	}
	// A path relative to the working directory also works in another checkout.
	if dir, err := os.Getwd(); err == nil {
		if within, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(within) {
			path = within
		}
	}
	return &scenario.ValuesFrom{File: filepath.ToSlash(path), Name: s.Name()}
}
