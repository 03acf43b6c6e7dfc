package harness_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/draw"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/internal/commandtest"
	"github.com/quorate-dev/quorate/reports/trace"
)

func TestMain(m *testing.M) {
	commandtest.Main(m,
		tripping("steady", func() {}),
		tripping("panics", func() { panic("tripped") }),
		tripping("exits", func() { fmt.Fprintln(os.Stderr, "fatal error: tripped"); os.Exit(7) }),
		tripping("freezes", func() { _ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) }),
		tripping("killed-once", func() {
			if os.Mkdir("killed", 0o700) == nil {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			}
		}))
}

// tripping is an operator that trips over a ConfigMap which its generator makes now and then.
func tripping(name string, trip func()) harness.Operator {
	op := onConfigMaps(name, func(ctx context.Context, c client.Client, req ctrl.Request) error {
		if req.Name == "trap" {
			trip()
		}
		return createTwin(ctx, c, req)
	})
	op.Generate = func(t *rapid.T) *scenario.Scenario {
		s := &scenario.Scenario{Duration: 10 * time.Minute, Cluster: scenario.Cluster{Nodes: []scenario.NodeGroup{{Name: "w", Count: 3}}}}
		s.Steps = draw.Faults(t, draw.Targets{Nodes: s.Cluster.NodeNames(nil), Writes: 3, Span: time.Minute})
		for _, name := range []string{"a", "b", rapid.SampledFrom([]string{"c", "d", "trap"}).Draw(t, "name")} {
			s.Steps = append(s.Steps, scenario.Step{At: 7 * time.Second, Apply: scenario.NewManifest(map[string]any{
				"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": "app", "name": name},
			})})
		}
		return s
	}
	return op
}

var _ = Describe("A campaign", func() {
	const patience = 2 * time.Minute
	var dir string
	BeforeEach(func() { dir = GinkgoT().TempDir() })
	start := func(args ...string) *gexec.Session {
		GinkgoHelper()
		self, err := os.Executable()
		Expect(err).NotTo(HaveOccurred())
		cmd := exec.Command(self, args...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
		session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { session.Kill() })
		return session
	}
	run := func(status int, args ...string) string {
		GinkgoHelper()
		session := start(args...).Wait(patience)
		Expect(session).To(gexec.Exit(status))
		return string(session.Out.Contents()) + string(session.Err.Contents())
	}
	results := func(out string) *trace.Results {
		GinkgoHelper()
		file, err := os.Open(filepath.Join(dir, out, "results.json"))
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(file.Close)
		read, err := trace.ReadResults(file)
		Expect(err).NotTo(HaveOccurred())
		return read
	}

	It("groups, shrinks and saves alike with any number of workers, and ends with a command that fails again", func() {
		run(1, "fuzz", "--controller=panics", "--runs=20", "--workers=1", "--out=one")
		text := run(1, "fuzz", "--controller=panics", "--runs=20", "--workers=3")
		saved := reproducers(filepath.Join(dir, "out"))
		Expect(saved).To(HaveLen(1))
		Expect(saved[0].Steps).To(ConsistOf(HaveField("Apply.GetName()", "trap")))
		Expect(saved[0].Cluster.Nodes).To(BeEmpty())
		Expect(reproducers(filepath.Join(dir, "one"))[0].Metadata).To(Equal(saved[0].Metadata))
		Expect(results("out").Totals).To(And(HaveField("Runs", 20), HaveField("Failed", BeNumerically(">", 1))))

		_, command, _ := strings.Cut(text, "replay: ")
		run(1, strings.Fields(command)[1:]...)
		again := results("out/replay").Runs[0]
		Expect(results("out").Runs).To(ContainElement(And(HaveField("Digest", again.Digest), HaveField("Reproducer", HavePrefix("failures/")))))
		run(0, "replay", "out/failures", "--controller=steady")
	})

	It("paces the heap only in commands that simulate", func() {
		if goruntime.GOOS != "linux" {
			Skip("pacing forces a collection only on Linux")
		}
		GinkgoT().Setenv("GOGC", "")
		GinkgoT().Setenv("GODEBUG", "gctrace=1")
		Expect(run(0, "list")).NotTo(ContainSubstring("(forced)"))
		Expect(run(0, "fuzz", "--runs=1", "--workers=1")).To(ContainSubstring("(forced)"))
	})

	It("is split without overlap by the shipped Job, and merged again", func() {
		objects, err := manifest.Load("../docs/fuzz-job.yaml")
		Expect(err).NotTo(HaveOccurred())
		var job batchv1.Job
		Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(objects[1].Object, &job, true)).To(Succeed())
		for index := range int(*job.Spec.Completions) {
			line := strings.NewReplacer("$(JOB_COMPLETION_INDEX)", strconv.Itoa(index), "/out/", "shards/").Replace(strings.Join(job.Spec.Template.Spec.Containers[0].Args, " "))
			run(0, append(strings.Fields(line), "--runs=19", "--workers=1")...)
		}
		Expect(run(3, "report", "shards/shard-0", "shards/shard-1", "--out=part")).To(ContainSubstring("2 of the 8 shards"))
		run(0, "report", "shards", "--out=merged")
		Expect(run(0, "fuzz", "--runs=19")).To(MatchRegexp(`(?s)Faults that took effect:.*QuorumSafety +0 of 19 \(never\)`))
		digests := func(out string) (all []string) {
			for _, r := range results(out).Runs {
				all = append(all, r.Digest)
			}
			return all
		}
		Expect(digests("merged")).To(And(HaveLen(19), ConsistOf(digests("out"))))
	})

	It("keeps what it found through Ctrl-C", func() {
		session := start("fuzz", "--controller=panics", "--time=1h")
		Eventually(session, patience).Should(gbytes.Say("found in run"))
		Expect(syscall.Kill(-session.Command.Process.Pid, syscall.SIGINT)).To(Succeed())
		Eventually(session, patience).Should(gexec.Exit(1))
		Expect(results("out").Totals).To(And(HaveField("Interrupted", true), HaveField("NoVerdict", 0)))
		run(1, "replay", "out/failures")
	})

	It("takes shard N for shard 0 when it looks for missing ones", func() {
		run(0, "fuzz", "--runs=2", "--workers=1", "--shard=0/2", "--out=a")
		run(0, "fuzz", "--runs=2", "--workers=1", "--shard=2/2", "--out=b")
		Expect(run(3, "report", "a", "b")).To(ContainSubstring("1 of the 2 shards"))
	})

	DescribeTable("does not let the shard of another campaign stand in for a missing one", func(command, first, second string, status int) {
		for _, name := range []string{"one", "two", "three"} {
			text := strings.Replace(twinScenario, "{name: twin}", `{name: "`+name+`, shard 1"}`, 1)
			Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
		}
		run(0, strings.Fields(command+" --workers=1 --shard=1/2 --out=a "+first)...)
		run(0, strings.Fields(command+" --workers=1 --shard=2/2 --out=b "+second)...)
		run(status, "report", "a", "b")
	},
		Entry("with the same scenarios", "fuzz --runs=2", "one two", "one two", 0),
		Entry("with another scenario", "fuzz --runs=2", "one", "two", 3),
		Entry("with other scenarios", "fuzz --runs=2", "one two", "one three", 3),
		Entry("with another seed", "sweep", "one --seed=1", "one --seed=2", 3),
	)

	DescribeTable("leaves no pass behind when it is stopped", func(signal syscall.Signal, args ...string) {
		run(0, "fuzz", "--runs=1", "--workers=1")
		session := start(append(args, scenarioFile(twinScenario))...)
		Eventually(func() ([]string, error) { return filepath.Glob(filepath.Join(dir, "out", "twin", "*.html")) }, patience).ShouldNot(BeEmpty())
		Expect(session.Signal(signal).Wait(patience)).NotTo(gexec.Exit(0))
		Expect(os.ReadFile(filepath.Join(dir, "out", "junit.xml"))).To(ContainSubstring(`type="interrupted"`))
		Expect(os.ReadFile(filepath.Join(dir, "out", "summary.md"))).To(ContainSubstring("## ? Quorate"))
		Expect(run(3, "report", "out", "--out=again")).To(ContainSubstring("stopped before its end"))
	},
		Entry("by a kill", syscall.SIGKILL, "fuzz", "--time=1h", "--workers=1"),
		Entry("by Ctrl-C, nor does run", syscall.SIGINT, "run", "--seeds=1000000"))

	It("repeats the run of a worker that was killed", func() {
		run(0, "fuzz", "--controller=killed-once", "--runs=12")
		Expect(filepath.Join(dir, "killed")).To(BeADirectory())
		Expect(results("out").Totals.Passed).To(Equal(12))
	})

	DescribeTable("saves a run that takes its worker down, and gives no verdict", func(want string, args ...string) {
		Expect(run(3, append([]string{"fuzz", "--runs=12", "--workers=1"}, args...)...)).To(ContainSubstring(want))
		Expect(reproducers(filepath.Join(dir, "out"))).To(HaveLen(1))
	},
		Entry("by exiting", "the worker died (exit status 7): fatal error: tripped", "--controller=exits"),
		Entry("by hanging", "the worker hung", "--controller=freezes", "--run-timeout=2s", "--fail-fast"))

	DescribeTable("refuses bad flags", func(want string, args ...string) { Expect(run(2, args...)).To(ContainSubstring(want)) },
		Entry(nil, "is not I/N", "fuzz", "--shard=5/4"),
		Entry(nil, "--runs is 0", "fuzz", "--runs=0"),
		Entry(nil, "name a scenario", "sweep"))
})
