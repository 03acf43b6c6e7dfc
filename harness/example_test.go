package harness_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// printingT stands in for the *testing.T that a test would pass.
type printingT struct{}

func (printingT) Name() string             { return "Example" }
func (printingT) Context() context.Context { return context.Background() }
func (printingT) Helper()                  {}
func (printingT) Logf(string, ...any)      {}

func (t printingT) Fatalf(format string, args ...any) { t.Errorf(format, args...) }

// Errorf keeps the verdict and the violation. What led there, the report's path and a command to replay it follow them.
func (printingT) Errorf(format string, args ...any) {
	lines := strings.Split(fmt.Sprintf(format, args...), "\n")
	fmt.Println(strings.Join(lines[:min(len(lines), 2)], "\n"))
}

func reportsInTempDir() (remove func()) {
	dir, _ := os.MkdirTemp("", "quorate-example-")
	_ = os.Setenv("QUORATE_OUT", dir)
	return func() {
		_ = os.Unsetenv("QUORATE_OUT")
		_ = os.RemoveAll(dir)
	}
}

var noSecrets = harness.Invariant{Name: "NoSecrets", Watch: func(run plugin.Run) {
	run.OnChange(kube.SecretKind, func(c *kube.Change) {
		run.Tested()
		run.Failf("%s was written.", c.Key)
	})
}}

// The careless operator ignores the error from a create, which the scenario makes fail once.
func ExampleRun() {
	defer reportsInTempDir()()
	harness.Run(printingT{}, twins, "testdata/twin.yaml")
	harness.Run(printingT{}, careless, "testdata/twin.yaml")
	// Output:
	// twin, seed 1: fail
	// Expect at 3600.0s: Expectation 1 does not hold at the end (Secret app/a: true).
}

func ExampleInvariant() {
	defer reportsInTempDir()()
	op := twins
	op.Invariants = []harness.Invariant{noSecrets}
	harness.Run(printingT{}, op, "testdata/twin.yaml")
	// Output:
	// twin, seed 1: fail
	// NoSecrets at 1.0s: Secret app/a was written.
}

func ExampleMain() {
	harness.Main(twins, careless)
}
