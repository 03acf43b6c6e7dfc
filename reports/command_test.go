package reports_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/internal/commandtest"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/scenarios"
)

func TestMain(m *testing.M) { commandtest.Main(m, scenarios.Operators()...) }

func quorate(args ...string) error {
	if output, err := exec.Command(os.Args[0], args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

var _ = Describe("The command", func() {
	var dir string
	at := func(name string) string { return filepath.Join(dir, name) }
	BeforeEach(func() { dir = GinkgoT().TempDir() })

	It("reports with the status of the runs, and loses no results to a merge that reads nothing", func() {
		publish(at("good"), passing("a", 1))
		bad := publish(at("bad"), failing("b", 1))[0]
		Expect(quorate("report", at("good"), "--out", at("all"))).To(Succeed())
		Expect(quorate("report", at("good"), at("bad/"+bad.Trace), "--out", at("all"))).To(MatchError(HavePrefix("exit status 1: 1 run passed, 1 failed")))
		write(read(at("bad"), bad.Trace)[:50], at("cut.gz"))
		Expect(quorate("report", at("cut.gz"), "--out", at("all"))).To(MatchError(MatchRegexp("^exit status 2: .*cut.gz: the trace is truncated")))
		Expect(resultsIn(at("all")).Runs).To(BeEmpty())
		Expect(quorate("report", at("all"), "--out", at("all"))).To(MatchError(HavePrefix("exit status 1: 1 run passed, 1 failed")))
	})

	It("writes a Secret's value nowhere", func() {
		const value = "correct-horse-battery"
		encoded := base64.StdEncoding.EncodeToString([]byte(value))
		write(`apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: secret}
duration: 1m
cluster:
  nodes: [{name: worker, count: 1}]
steps:
  - at: 1s
    apply: {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: app}, stringData: {password: `+value+`}}
  - at: 2s
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: db, namespace: app}, data: {url: "db://me:`+value+`@host"}}
expect:
  - never: {kind: Secret, namespace: app, name: db, cel: 'object.data.password == "`+encoded+`"'}
`, at("secret.yaml"))
		revealing := Or(ContainSubstring(value), ContainSubstring(encoded))
		Expect(quorate("run", at("secret.yaml"), "--seeds", "30", "--out", at("out"))).To(MatchError(And(HavePrefix("exit status 1"), Not(revealing))))
		for _, name := range filesIn(at("out")) {
			text := read(at("out"), name)
			if strings.HasSuffix(name, ".gz") {
				tr, err := trace.Read(strings.NewReader(text))
				Expect(err).NotTo(HaveOccurred())
				text = asJSON(tr)
				Expect(text).To(ContainSubstring("db://me:(redacted 1)@host"))
			}
			Expect(revealing.Match(text)).To(BeFalse(), name)
		}
	})
})
