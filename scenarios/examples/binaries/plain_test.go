package binaries_test

import (
	"path/filepath"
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
