package binaries_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const oneWidget = `duration: 5m
steps:
  - {at: 0s, apply: {apiVersion: shop.example.com/v1, kind: Widget, metadata: {name: a}, spec: {}}}
`

func TestInitLeadsToASweep(t *testing.T) {
	u := newUser(t)
	// The copy is inside this module, whose packages it imports. Go's tools pass over its name.
	u.dir, _ = filepath.Abs("widgets/_project")
	u.Expect(os.RemoveAll(u.dir)).To(Succeed())
	t.Cleanup(func() { u.Expect(os.RemoveAll(u.dir)).To(Succeed()) })
	for _, folder := range []string{"cmd", "config"} {
		u.Expect(os.CopyFS(filepath.Join(u.dir, folder), os.DirFS(filepath.Join("widgets", folder)))).To(Succeed())
	}
	u.write("PROJECT", "projectName: widgets\n")

	lines := strings.Split(strings.TrimSpace(u.quorate(0, "init")), "\n")
	want, err := os.ReadFile("widgets/test/scenarios/samples.yaml")
	u.Expect(err).NotTo(HaveOccurred())
	u.Expect(os.ReadFile(filepath.Join(u.dir, "test/scenarios/samples.yaml"))).To(BeEquivalentTo(string(want)))
	run, sweep := strings.Fields(lines[len(lines)-2])[1:], strings.Fields(lines[len(lines)-1])[1:]
	u.Expect(u.quorate(0, run...)).To(MatchRegexp(`(?s)left out: PodMonitor.*2 runs passed`))
	// A shard keeps the test short.
	u.Expect(u.quorate(0, append(sweep, "--shard", "1/1000", "--workers", "1")...)).To(MatchRegexp(`crashController +1 of 1`))
}

func TestACrashShowsAPlantedMistake(t *testing.T) {
	const story = `duration: 2m
sweep: {sameEndState: true}
steps:
  - {at: 0s, crashController: {afterWrites: 1}}
  - {at: 1s, apply: {apiVersion: shop.example.com/v1, kind: Widget, metadata: {name: a}, spec: {}}}
`
	u := newUser(t)
	u.describe("widgets", "args: [--mistake-status-first]", "")
	output := u.run(1, story)
	u.Expect(output).To(ContainSubstring("SameEndState"))
	replay := strings.Fields(regexp.MustCompile(`replay: \S+ (.*)`).FindStringSubmatch(output)[1])
	u.Expect(replay).To(ContainElement("--operator"))
	u.describe("widgets", "", "")
	u.quorate(0, replay...)
}

func TestASeedHasOneDigest(t *testing.T) {
	u := newUser(t)
	u.describe("widgets", "", "replicas: 2")
	u.run(0, oneWidget+"  - {at: 1s, killLeader: {}}\n", "--seeds", "2")
	first := u.results()
	u.Expect(first[0].Digest).NotTo(Equal(first[1].Digest))
	// This time the second seed's run is the one that is traced.
	u.quorate(0, "run", "story.yaml", "--operator", "quorate.yaml", "--seed", "2")
	u.Expect(u.results()[0].Digest).To(Equal(first[1].Digest))
}

func TestAFailureThatDivergesHasNoVerdict(t *testing.T) {
	u := newUser(t)
	// This file has other contents each time that it is copied.
	u.describe("widgets", "args: [--greeting-file=/chance], files: {/chance: /proc/sys/kernel/random/uuid}", "")
	u.Expect(u.run(3, oneWidget+"expect: [{atEnd: {kind: Widget, cel: size(objects) == 0}}]\n")).To(MatchRegexp(`diverged .* event \d+ was`))
	u.Expect(u.results()[0].Verdict).To(BeEquivalentTo("nondeterministic"))
}

func TestAMissingRuleIsAViolationUnlessAllowed(t *testing.T) {
	u := newUser(t)
	u.describe("widgets", "args: [--mistake-read-secret]", "allowDenied: [{verb: list, resource: secrets}]")
	u.Expect(u.run(1, oneWidget)).To(MatchRegexp(`Permissions .*get secrets`))
	u.describe("widgets", "args: [--mistake-read-secret]", "allowDenied: [{verb: get, resource: secrets}]")
	u.run(0, oneWidget)
}

func TestWebhooksDefaultConvertAndRefuse(t *testing.T) {
	u := newUser(t)
	u.describe("widgets", "", "")
	u.run(0, oneWidget+`cluster:
  objects: [{apiVersion: shop.example.com/v1alpha1, kind: Widget, metadata: {name: old}, spec: {count: 3}}]
expect:
  - atEnd: {kind: Widget, name: a, cel: object.spec.size == 2 && object.status.ready == 2}
  - atEnd: {kind: Widget, name: old, cel: object.spec.size == 3 && object.status.ready == 3}
`)
	u.Expect(u.run(3, strings.Replace(oneWidget, "spec: {}", "spec: {size: 10}", 1))).To(ContainSubstring("a widget's size is at most 9"))
}

func TestAScenarioReplacesAndUpdatesAMountedFile(t *testing.T) {
	u := newUser(t)
	u.describe("widgets", "", "")
	u.run(0, oneWidget+`  - {at: 20s, patch: {kind: ConfigMap, namespace: widgets-system, name: settings, merge: {data: {greeting: bye}}}}
cluster:
  objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: widgets-system}, data: {greeting: hi}}]
expect:
  - {eventually: {kind: Widget, name: a, cel: 'object.?status.greeting.orValue("") == "hi"'}, within: 10s}
  - atEnd: {kind: Widget, name: a, cel: object.status.greeting == "bye"}
`)
}

func TestAFailingLivenessProbeIsNamed(t *testing.T) {
	u := newUser(t)
	u.describe("widgets", "args: [--mistake-sicken]", "")
	u.Expect(u.run(3, oneWidget)).To(MatchRegexp(`failed its liveness probe.*GET /healthz answered 500`))
}

func TestAQuorumOfTheDescriptionIsJudged(t *testing.T) {
	u := newUser(t)
	u.describe("widgets", "", "quorums: [{namespace: default, name: a, selector: {widget: a}, members: 5}]")
	u.Expect(u.run(3, oneWidget)).To(ContainSubstring("quorum default/a never formed"))
}

func TestAnOperatorThatNeverStartsSaysWhy(t *testing.T) {
	u := newUser(t)
	u.describe("widgets", "args: [--greeting-file=/nowhere]", "")
	u.Expect(u.run(3, oneWidget)).To(MatchRegexp(`(?s)not ready within 10m.*CrashLoopBackOff.*/nowhere: no such file`))
}

func TestASpinningOperatorHasNoVerdict(t *testing.T) {
	u := newUser(t)
	u.describe("widgets", "args: [--mistake-spin]", "")
	u.Expect(u.run(3, oneWidget)).To(MatchRegexp(`(?s)spins.*widget\.go`))
}

func TestASpinAfterSIGTERMEndsInSIGKILL(t *testing.T) {
	u := newUser(t)
	u.describe("widgets", "args: [--mistake-hang]", "")
	u.Expect(u.run(0, oneWidget+"  - {at: 10s, upgradeController: {}}\n")).To(ContainSubstring("hung after SIGTERM"))
}
