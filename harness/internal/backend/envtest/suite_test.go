package envtest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/internal/commandtest"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/scenarios"
)

// Real runs take turns within a process, so runs that must overlap need a process each.
func TestMain(m *testing.M) { commandtest.Main(m, scenarios.Operators()...) }

func TestEnvtest(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Envtest")
}

func quorate(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, os.Args[0], args...)
}

// run is `quorate run`, whose exit status is left to the results to explain.
func run(ctx context.Context, out string, args ...string) ([]trace.Result, error) {
	results := filepath.Join(out, "results.json")
	if err := os.RemoveAll(results); err != nil {
		return nil, err
	}
	said, _ := quorate(ctx, append([]string{"run", "--out", out}, args...)...).CombinedOutput()
	var file struct{ Runs []trace.Result }
	content, err := os.ReadFile(results)
	if err == nil {
		err = json.Unmarshal(content, &file)
	}
	if err != nil || len(file.Runs) == 0 {
		return nil, fmt.Errorf("quorate run %v gave no results:\n%s", args, said)
	}
	return file.Runs, nil
}
