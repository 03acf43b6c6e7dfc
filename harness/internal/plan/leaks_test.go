package plan_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/internal/cli"
	"github.com/quorate-dev/quorate/harness/scenario"
)

const (
	privateFile        = "testdata/private.yaml"
	privateRolloutFile = "testdata/private-rollout.yaml"
)

var (
	// canary matches a planted password, plain or in base64.
	canary = regexp.MustCompile(`(CANARY|Q0FOQVJZ)\w*`)
	// packedTrace matches gzip in base64, as a report embeds it.
	packedTrace = regexp.MustCompile(`H4sI[A-Za-z0-9+/]+=*`)
)

func unzip(data []byte) []byte {
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(data)))))
}

// leaks searches all that a command printed or wrote, unpacked.
func (a answer) leaks() []string {
	GinkgoHelper()
	found := canary.FindAllString(a.output, -1)
	Expect(filepath.WalkDir(a.out, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data := must(os.ReadFile(path))
		if filepath.Ext(path) == ".gz" {
			data = unzip(data)
		}
		data = packedTrace.ReplaceAllFunc(data, func(packed []byte) []byte { return unzip(must(base64.StdEncoding.DecodeString(string(packed)))) })
		for _, leak := range canary.FindAll(data, 3) {
			found = append(found, entry.Name()+": "+string(leak))
		}
		return nil
	})).To(Succeed())
	return found
}

func (a answer) reproducer() string {
	GinkgoHelper()
	saved := must(filepath.Glob(filepath.Join(a.out, "failures", "*.yaml")))
	Expect(saved).To(HaveLen(1))
	return saved[0]
}

func scenarioFile(body string) string {
	return text("apiVersion: quorate.dev/v1alpha1\nkind: Scenario\nmetadata: {name: story}\nduration: 5m\n" + body)
}

var _ = Describe("Passwords", func() {
	It("are found by these tests where a scenario shows them as its own plain text", func(ctx context.Context) {
		a := quorate(ctx, "run", scenarioFile("cluster: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {motd: CANARYshown}}]}"))
		Expect(a.leaks()).To(ContainElements("core-1.html: CANARYshown", "core-1.trace.json.gz: CANARYshown"))
	})

	It("of a dump, of manifests and of a rollout reach no plan", func(ctx context.Context) {
		a := quorate(ctx, "plan", inputs+"shop/dump-with-passwords.yaml", privateFile, privateRolloutFile,
			text("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: ledger-budget, namespace: shop}, spec: {minAvailable: 0}}"))
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.leaks()).To(BeEmpty())
	})

	It("of a dump in a scenario reach no run, and its workloads stay as they are", func(ctx context.Context) {
		cluster := must(settle(ctx, append([]byte("{apiVersion: v1, kind: Node, metadata: {name: n0}}\n---\n"), must(os.ReadFile(privateFile))...)))
		var name string
		for _, obj := range cluster {
			if pod, ok := obj.(*corev1.Pod); ok {
				name, pod.Status.ContainerStatuses[0].LastTerminationState.Terminated = pod.Name, &corev1.ContainerStateTerminated{Message: "CANARYlastwords"}
			}
		}
		others := text(`{apiVersion: example.test/v1, kind: Database, metadata: {name: d, uid: d}, spec: {login: CANARYother}}
---
{apiVersion: v1, kind: Event, metadata: {name: e, namespace: default, uid: e}, reason: CANARYevent}`)
		a := quorate(ctx, "run", scenarioFile("cluster: {files: ["+file(must(listOf(cluster)))+", "+others+"]}\n"+
			`expect: [{always: {kind: Pod, cel: 'objects.map(p, p.metadata.name) == ["`+name+`"]'}}]`))
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.leaks()).To(BeEmpty())
	})

	DescribeTable("reach no reproducer, which replays by itself", func(ctx context.Context, campaign string) {
		a := quorate(ctx, campaign, inputs+"scenario-secret-in-reproducer.yaml", "--workers", "1")
		Expect(a.status).To(Equal(cli.Violated))
		Expect(a.leaks()).To(BeEmpty())
		Expect(must(scenario.Load(a.reproducer()))[0].ValuesFrom).To(BeNil())
		Expect(quorate(ctx, "replay", a.reproducer()).output).To(ContainSubstring("ConfigConvergence"))
	}, Entry("fuzz", "fuzz"), Entry("sweep", "sweep"))

	It("that a failure depends on stay in the user's file, to which the reproducer refers", func(ctx context.Context) {
		source := scenarioFile(`cluster:
  nodes: [{name: w}]
  files: [` + must(filepath.Abs(privateFile)) + `, ` + must(filepath.Abs(privateRolloutFile)) + `]
  objects: [{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {p: Q0FOQVJZc2VjcmV0}}]
steps:
  - {at: 1s, patch: {kind: Secret, name: s, namespace: default, merge: {stringData: {q: CANARYpatched}}}}
  - {at: 2s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {apiToken: CANARYnamed, url: "https://me:CANARYinline@example.test"}}}
expect: [{atEnd: {kind: Secret, name: s, cel: 'size(object.data.p) != size("1234567890123456") || object.data.q == "CANARYpatched"'}}]`)
		a := quorate(ctx, "fuzz", source, "--workers", "1")
		Expect(a.status).To(Equal(cli.Violated))
		Expect(a.leaks()).To(BeEmpty())
		saved := a.reproducer()
		a = quorate(ctx, "replay", saved)
		Expect(a.status).To(Equal(cli.Violated))
		Expect(a.leaks()).To(BeEmpty())

		Expect(os.WriteFile(source, []byte(strings.Replace(string(must(os.ReadFile(source))), "{p: Q0", "{r: Q0", 1)), 0o600)).To(Succeed())
		Expect(quorate(ctx, "replay", saved).output).To(ContainSubstring("no longer has every value"))
		Expect(os.Remove(source)).To(Succeed())
		Expect(quorate(ctx, "replay", saved).status).To(Equal(cli.BadInput))
	})

	It("that a scenario writes as programs do reach no reproducer, which replays", func(ctx context.Context) {
		a := quorate(ctx, "fuzz", "testdata/private-scenario.yaml", "--workers", "1")
		Expect(a.status).To(Equal(cli.Violated))
		Expect(a.leaks()).To(BeEmpty())
		Expect(os.ReadFile(a.reproducer())).To(And(ContainSubstring("api:v1.2.3@sha256:"), ContainSubstring("--log-level debug")))
		Expect(quorate(ctx, "replay", a.reproducer()).output).To(ContainSubstring("Expectation 2 does not hold"))
	})

	It("go from a hook, whose sleeps stay", func(ctx context.Context) {
		took := func(command string) float64 {
			GinkgoHelper()
			cluster := must(settle(ctx, []byte(`{apiVersion: v1, kind: Node, metadata: {name: n0}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {terminationGracePeriodSeconds: 3000,
  containers: [{name: c, image: i, lifecycle: {preStop: {exec: {command: `+command+`}}}}]}}`)))
			a := quorate(ctx, "plan", file(must(listOf(cluster))), privateRolloutFile, "--no-budgets")
			Expect(a.leaks()).To(BeEmpty())
			return a.Seconds
		}
		Expect(took(`[sleep, "600"]`)).To(BeNumerically("~", 700, 100))
		Expect(took(`[/bin/sh, -c, "login CANARYa; sleep 5m && sleep 300\nlogout CANARYb"]`)).To(BeNumerically("~", 700, 100))
	})

	It("reach no message about a Secret's value that starts with a star", func(ctx context.Context) {
		a := quorate(ctx, "plan", inputs+"secret-value-starts-with-star.yaml")
		Expect(a.output).To(ContainSubstring("yaml:5: invalid YAML"))
		Expect(a.leaks()).To(BeEmpty())
	})

	const secret = "cluster: {objects: [{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {p: CANARYvalue}}"
	DescribeTable("reach no other message", func(ctx context.Context, body string, status cli.Status) {
		a := quorate(ctx, "run", scenarioFile(body))
		Expect(a.status).To(Equal(status))
		Expect(a.leaks()).To(BeEmpty())
	},
		Entry("a tag", "description: !CANARYtag x", cli.BadInput),
		Entry("a value of the wrong type", "cluster: {objects: [{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {p: !!int CANARYint}}]}", cli.BadInput),
		Entry("a file of variables", "---\nPASSWORD=CANARYenv", cli.BadInput),
		Entry("CEL that does not parse", `expect: [{atEnd: {kind: Secret, name: s, cel: 'object.data.p "CANARYcel"'}}]`, cli.BadInput),
		Entry("CEL with an open quote", `expect: [{atEnd: {kind: Secret, name: s, cel: 'object.data.p == "CANARYcel'}}]`, cli.BadInput),
		Entry("CEL that fails", secret+"]}\n"+`expect: [{atEnd: {kind: Secret, name: s, cel: 'object.data[object.data.p] == ""'}}]`, cli.NoVerdict),
		Entry("a server's refusal", secret+", {apiVersion: v1, kind: ConfigMap, metadata: {name: c, labels: {a: CANARYvalue!}}}]}", cli.BadInput),
	)
})
