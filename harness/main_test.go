package harness_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/cli"
	"github.com/quorate-dev/quorate/reports/trace"
)

// outages has someone else take a quorum down twice.
const outages = `apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: outages}
cluster:
  nodes: [{name: edge, count: 3, labels: {role: edge}}]
  quorums: [{name: raft, namespace: default, members: 3, statefulSetOn: {role: edge}}]
steps:
  - {at: 1m, delete: {kind: Pod, namespace: default, selector: {app: raft}}}
  - {at: 5m, delete: {kind: Pod, namespace: default, selector: {app: raft}}}
`

var _ = Describe("The command line", func() {
	exotic := onConfigMaps("exotic", func(ctx context.Context, c client.Client, _ ctrl.Request) error {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "app", Name: "default"}}
		return c.SubResource("badge").Create(ctx, account, &authenticationv1.TokenRequest{})
	})
	execute := func(args ...string) (cli.Status, string) {
		var output bytes.Buffer
		status := cli.Execute(context.Background(), append([]string{"quorate"}, args...), &output, &output, twins, careless, exotic)
		return status, output.String()
	}
	catching := func(controller, invariant string) string {
		return twinScenario + "catches: [{controller: " + controller + ", invariant: " + invariant + "}]\n"
	}

	DescribeTable("exits from run",
		func(text, flags string, want cli.Status, message string) {
			status, output := execute(append([]string{"run", scenarioFile(text), "--out", GinkgoT().TempDir()}, strings.Fields(flags)...)...)
			Expect(output).To(MatchRegexp(message))
			Expect(status).To(Equal(want))
		},
		Entry("0 when all holds", twinScenario, "", cli.Held, `ok +twin +twins`),
		Entry("0 on losses, and shows each", outages, "", cli.Held, `(?s)ok, LOSS +outages.*loss at 60.0s.*loss at 300.0s.*1 run passed; 1 run had losses`),
		Entry("0 when a known-bad controller is caught", catching("careless", "Expect"), "", cli.Held, `caught +twin +careless +by Expect`),
		Entry("1 on a violation", twinScenario, "--controller careless", cli.Violated, `replay: quorate run '.*my scenario.yaml' --controller careless --seed 1`),
		Entry("1 when a known-bad controller passes", catching("twins", "Expect"), "", cli.Violated, `UNCAUGHT`),
		Entry("1 when it fails for another reason", catching("careless", "NoPanic"), "", cli.Violated, `did not violate NoPanic`),
		Entry("2 on a misspelt field", twinScenario+"durration: 1m\n", "", cli.BadInput, `my scenario.yaml:9: .*durration.*duration`),
		Entry("2 on an unknown invariant", catching("careless", "Expct"), "", cli.BadInput, `yaml:9: unknown invariant "Expct".*Expect`),
		Entry("2 on an unknown controller", twinScenario, "--controller twin", cli.BadInput, `unknown controller "twin".*twins`),
		Entry("2 on an unknown backend", twinScenario, "--backend minikube", cli.BadInput, `unknown backend`),
		Entry("2 on an unknown flag", twinScenario, "--sed 1", cli.BadInput, `unknown flag`),
		Entry("3 on a call that is not modelled", twinScenario, "--controller exotic", cli.NoVerdict, `create ServiceAccount app/default \(badge\): not modelled`),
	)

	It("lists every seed in results.json, beside the index and junit.xml", func() {
		out := GinkgoT().TempDir()
		status, _ := execute("run", scenarioFile(twinScenario), "--seed", "5", "--seeds", "3", "--out", out)
		Expect(status).To(Equal(cli.Held))
		data, err := os.ReadFile(filepath.Join(out, "results.json"))
		Expect(err).NotTo(HaveOccurred())
		var results trace.Results
		Expect(json.Unmarshal(data, &results)).To(Succeed())
		Expect(results.Runs).To(HaveExactElements(HaveField("Seed", int64(5)), HaveField("Seed", int64(6)), HaveField("Seed", int64(7))))
		Expect(results.Runs[0]).To(And(HaveField("Writes", 1), HaveField("SimulatedSeconds", 3600.0), HaveField("Report", "twin/twins-5.html")))
		Expect([]string{filepath.Join(out, "index.html"), filepath.Join(out, "junit.xml")}).To(HaveEach(BeARegularFile()))
	})

	It("validates with every problem at once", func() {
		status, output := execute("validate", scenarioFile(strings.Replace(twinScenario, "kind: Secret", "kind: Secrit", 1)+"durration: 1m\n"))
		Expect(output).To(And(MatchRegexp(`yaml:8: .*Secrit`), MatchRegexp(`yaml:9: .*durration`)))
		Expect(status).To(Equal(cli.BadInput))
	})

	DescribeTable("has an example in the help of", func(command string) {
		status, output := execute(append(strings.Fields(command), "--help")...)
		Expect(output).To(MatchRegexp(`Examples:\n.*quorate ` + command))
		Expect(status).To(Equal(cli.Held))
	}, Entry(nil, ""), Entry(nil, "run"), Entry(nil, "fuzz"), Entry(nil, "sweep"), Entry(nil, "replay"), Entry(nil, "explain"), Entry(nil, "report"),
		Entry(nil, "plan"), Entry(nil, "validate"), Entry(nil, "list"), Entry(nil, "version"), Entry(nil, "completion"))
})
