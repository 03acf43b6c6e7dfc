package binaries_test

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestStubsAnswerAndOtherCallsAreListed(t *testing.T) {
	u := newUser(t)
	plain, _ := filepath.Abs("plain")
	u.quorate(0, "run", plain, "--operator", plain)
	u.describe("plain", "", "")
	u.Expect(u.quorate(1, "run", plain, "--operator", ".")).To(MatchRegexp(`note: .*port 8080 of pod default/db-0 was refused`))
	u.describe("plain", "", `stubs: [{http: {url: "http://*:8080"}}]`)
	u.Expect(u.quorate(1, "run", plain, "--operator", ".")).To(MatchRegexp(`note: .*cat /etc/role`))
}

func TestNoStubAnswersForAMachineThatIsDown(t *testing.T) {
	const story = `duration: 4m
cluster:
  nodes: [{name: worker, count: 2}]
  objects:
    - {apiVersion: v1, kind: Node, metadata: {name: far}, spec: {unschedulable: true}}
    - {apiVersion: v1, kind: Pod, metadata: {name: db-0, namespace: default}, spec: {nodeName: far, containers: [{name: db, image: db}]}}
steps:
  - {at: 0s, rebootNode: {node: far, down: 2m}}
  - {at: 1s, patch: {kind: Pod, namespace: default, name: db-0, merge: {metadata: {labels: {survey: "true"}}}}}
expect:
  - {eventually: &done {kind: Pod, namespace: default, name: db-0, cel: has(object.metadata.annotations.survey)}, within: 110s}
`
	u := newUser(t)
	u.describe("plain", "", surveyStubs)
	u.run(1, story)
	u.run(0, strings.Replace(story, "at: 0s", "at: 30s", 1))
}

func TestARuleThatItNeedsToStartIsAViolation(t *testing.T) {
	u := newUser(t)
	u.describe("plain", "", "")
	u.Expect(u.run(1, `duration: 1m
cluster:
  objects: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: surveyor}, rules: []}]
`)).To(MatchRegexp(`Permissions at 0.0s: .*get leases`))
}

func TestADumpsCopyOfTheOperatorIsLeftOut(t *testing.T) {
	u := newUser(t)
	u.describe("plain", "", "")
	u.Expect(u.run(0, `duration: 1m
cluster:
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: release, namespace: live, uid: "1"}
      spec:
        selector: {matchLabels: {app: release}}
        template: &pod
          metadata: {labels: {app: release}}
          spec: {containers: [{name: surveyor, image: "example.com/surveyor:v0"}]}
    - {apiVersion: v1, kind: Pod, <<: *pod, metadata: {name: release-1, namespace: live, uid: "2", labels: {app: release}}}
expect:
  - always: {kind: Pod, namespace: live, cel: size(objects) == 0}
  - always: {kind: Deployment, namespace: live, cel: size(objects) == 0}
`)).To(ContainSubstring("The dump's copy of the operator was left out"))
}
