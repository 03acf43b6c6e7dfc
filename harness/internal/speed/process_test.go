package speed_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/heap"
	"github.com/quorate-dev/quorate/internal/commandtest"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/scenarios"
)

// asFleet makes the test binary one untraced run of a fleet of that many nodes.
const asFleet = "QUORATE_TEST_AS_FLEET"

func TestMain(m *testing.M) {
	heap.Pace()
	if nodes := os.Getenv(asFleet); nodes != "" {
		fleetMain(nodes)
	} else {
		commandtest.Main(m, scenarios.Operators()...)
	}
}

// cost is what a process used. CPU time is steadier than wall time on a busy
// machine, and equals it on one idle core.
type cost struct{ cpuSeconds, megabytes float64 }

// measure runs a program on one core. It may exit with a status up to worst.
func measure(b *testing.B, worst int, program string, env []string, args ...string) cost {
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Env = append(append(os.Environ(), env...), "GOMAXPROCS=1")
	output, err := cmd.CombinedOutput()
	NewWithT(b).Expect(cmd.ProcessState.ExitCode()).To(And(BeNumerically(">=", 0), BeNumerically("<=", worst)), "%v: %s", err, output)
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 10)
	if runtime.GOOS == "darwin" {
		peak /= 1 << 10
	}
	return cost{(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), peak}
}

// measureRun measures `quorate run`. A violation is no error here, since an old scenario may expect the old operator.
func measureRun(b *testing.B, program string, args ...string) (cost, trace.Results) {
	g, out := NewWithT(b), b.TempDir()
	used := measure(b, 1, program, nil, append([]string{"run", "--out", out}, args...)...)
	data, err := os.ReadFile(filepath.Join(out, "results.json"))
	g.Expect(err).NotTo(HaveOccurred())
	var results trace.Results
	g.Expect(json.Unmarshal(data, &results)).To(Succeed())
	return used, results
}

// BenchmarkExamples times `quorate run` on 200 seeds, with its start-up and its report.
func BenchmarkExamples(b *testing.B) {
	for _, name := range []string{"pdb-stall", "deferred-config", "restart-during-reboot"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				used, results := measureRun(b, os.Args[0], name, "--controller", "core", "--seeds", "200")
				NewWithT(b).Expect(countVerdict(results, trace.Pass)).To(Equal(200))
				var simulated float64
				for _, run := range results.Runs {
					simulated += run.SimulatedSeconds
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(1000*used.cpuSeconds/float64(len(results.Runs)), "ms/run")
				b.ReportMetric(simulated/used.cpuSeconds, "x-real-time")
				b.ReportMetric(used.megabytes, "peak-MiB")
			}
		})
	}
}
