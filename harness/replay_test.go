package harness_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/quorate-dev/quorate/harness/internal/cli"
	"github.com/quorate-dev/quorate/reports/trace"
)

var _ = Describe("replay --logs", func() {
	var calls atomic.Int32
	chatty := onConfigMaps("chatty", func(ctx context.Context, c client.Client, req ctrl.Request) error {
		calls.Add(1)
		fmt.Println("first, \x1b[2J a print")
		logf.FromContext(ctx).Info("then a log line", "password", "hunter2-hunter2")
		log.Print("then package log")
		time.Sleep(2 * time.Second)
		_, _ = fmt.Fprintln(os.Stderr, "between two sleeps")
		time.Sleep(5 * time.Second)
		_ = c.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name}, StringData: map[string]string{"own": "made-up-value"}})
		fmt.Print("last, with no end of line: made-up-value")
		return nil
	})
	// This one is compared with clean runs and then confirmed. Its Secret comes after the line that quotes it.
	story := strings.Replace(twinScenario, "expect:", `  - {at: 30s, apply: {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: app}, stringData: {p: hunter2-hunter2}}}
duration: 1m
sweep: {sameEndState: true}
expect:`, 1)
	replay := func(flags ...string) (cli.Status, string, trace.Result) {
		GinkgoHelper()
		calls.Store(0)
		out := GinkgoT().TempDir()
		status, output := command(chatty, append([]string{"replay", scenarioFile(story), "--out", out}, flags...)...)
		var results trace.Results
		data, err := os.ReadFile(filepath.Join(out, "results.json"))
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Unmarshal(data, &results)).To(Succeed())
		Expect(results.Runs).To(HaveLen(1), output)
		return status, output, results.Runs[0]
	}

	It("streams one run's lines in order, with the cluster's times, and leaves the run as it was", func() {
		stdout := os.Stdout
		status, output, watched := replay("--logs", "--seed", "4")
		Expect(status).To(Equal(cli.Violated), output)
		Expect(calls.Load()).To(BeNumerically(">=", 6))
		Expect(os.Stdout).To(BeIdenticalTo(stdout))
		Expect(output).To(MatchRegexp(`(?s)^ +set-up  process .*
 +0.000s  fault +the controller's create calls fail[^\n]*
 +1.000s  step +apply ConfigMap app/a
 +1.0\d\ds  print +first, .\[2J a print
 +1.0\d\ds  log +#\d+ then a log line [^\n]*password="\(redacted \d\)"
 +1.0\d\ds  print +[^\n]*then package log
 +3.[01]\d\ds  print +between two sleeps
.* print +last, with no end of line: \(redacted \d\)
FAIL `))
		Expect(strings.Count(output, "a print")).To(Equal(1))
		Expect(output).NotTo(Or(ContainSubstring("hunter2"), ContainSubstring("\x1b")))

		_, _, plain := replay("--seed", "4")
		Expect(watched).To(And(HaveField("Digest", plain.Digest), HaveField("Seed", int64(4))))
	})

	It("makes one run with --until, which stops with no verdict", func() {
		status, output, result := replay("--logs", "--until", "2.5")
		Expect(status).To(Equal(cli.NoVerdict), output)
		Expect(calls.Load()).To(BeEquivalentTo(1))
		Expect(output).To(And(ContainSubstring("a print"), ContainSubstring("stopped at 2.5s"), Not(ContainSubstring("two sleeps"))))
		Expect(result).To(And(HaveField("SimulatedSeconds", 2.5), HaveField("Violations", BeEmpty())))
	})

	DescribeTable("leaves an earlier run's results alone", func(flags string) {
		file := scenarioFile(story)
		GinkgoTB().Chdir(GinkgoT().TempDir())
		_, output := command(chatty, "run", file)
		before := map[string][]byte{}
		for _, name := range []string{"out/twin/chatty-1.html", "out/index.html", "out/results.json", "out/junit.xml", "out/summary.md"} {
			var err error
			before[name], err = os.ReadFile(name)
			Expect(err).NotTo(HaveOccurred(), output)
		}
		_, output = command(chatty, append([]string{"replay", file}, strings.Fields(flags)...)...)
		Expect(output).To(ContainSubstring("report: out/replay/twin/chatty-1.html"))
		Expect("out/replay/twin/chatty-1.html").To(BeAnExistingFile())
		for name, content := range before {
			Expect(os.ReadFile(name)).To(Equal(content), name)
		}
	}, Entry("with no flags", ""), Entry("when stopped early", "--until 2s"))

	DescribeTable("prints a command that leaves its own results alone", func(args, folder, next string) {
		GinkgoTB().Chdir(GinkgoT().TempDir())
		Expect(os.WriteFile("paint.yaml", []byte(stalePaint), 0o600)).To(Succeed())
		_, output := command(copier, append(strings.Fields(args), "paint.yaml")...)
		before, err := os.ReadFile(folder + "/results.json")
		Expect(err).NotTo(HaveOccurred(), output)
		_, hint, _ := strings.Cut(output, "replay: quorate ")
		hint, _, _ = strings.Cut(hint, "\n")
		Expect(hint).To(HaveSuffix(" --out " + next))
		status, output := command(copier, strings.Fields(hint)...)
		Expect(status).To(Equal(cli.Violated), output)
		Expect(os.ReadFile(folder + "/results.json")).To(Equal(before))
	},
		Entry(nil, "replay", "out/replay", "out/replay/again"),
		Entry(nil, "replay --out again", "again", "again/again"),
		Entry(nil, "run --out replay", "replay", "replay/replay"),
	)

	DescribeTable("refuses", func(flags, message string) {
		status, output := command(chatty, append([]string{"replay", scenarioFile(story), "--out", GinkgoT().TempDir()}, strings.Fields(flags)...)...)
		Expect(output).To(ContainSubstring(message))
		Expect(status).To(Equal(cli.BadInput))
	},
		Entry(nil, "--until 2m", "twin ends at 1m0s"),
		Entry(nil, "--until -1s", "such as 75s"),
		Entry(nil, "--serve --backend envtest", "use --hold"),
		Entry(nil, "--hold --backend sim", "use --serve"),
	)

	It("follows only one scenario", func() {
		status, output := command(chatty, "replay", scenarioFile(story), scenarioFile(stalePaint), "--logs", "--out", GinkgoT().TempDir())
		Expect(output).To(ContainSubstring("follow one scenario, and these are 2"))
		Expect(status).To(Equal(cli.BadInput))
	})
})
