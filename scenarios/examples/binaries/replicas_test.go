package binaries_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

// surveyed has the operator patch one pod, about two seconds after time zero.
const surveyed = `
  - at: 0s
    apply: {apiVersion: v1, kind: Pod, metadata: {name: db-0, namespace: default, labels: {survey: "true"}}, spec: {containers: [{name: db, image: db}]}}
`

const surveyStubs = `stubs: [{http: {url: "http://*:8080/version", body: "1"}}, {exec: {pod: "db-*", command: "cat /etc/role", stdout: primary}}]`

func TestFaultsOnReplicasBiteAndLeaveTheSameEnding(t *testing.T) {
	u := newUser(t)
	u.describe("plain", "", surveyStubs)
	u.Expect(u.run(0, `duration: 8m
sweep: {sameEndState: true}
steps:
  - {at: 0s, pauseController: {for: 55s, before: {verb: patch}}}
  - {at: 100s, killLeader: {}}
  - {at: 150s, isolateController: {for: 55s}}
  - {at: 240s, pauseController: {for: 5s, standby: true, afterCall: {kind: Lease, skip: 1}}}
  - {at: 260s, upgradeController: {}}`+surveyed)).To(ContainSubstring("5 of 5 faults took effect"))
}

func TestAPausedLeadersWriteIsLeftToTheNextOne(t *testing.T) {
	u := newUser(t)
	u.describe("plain", "", surveyStubs)
	u.run(1, `duration: 2m
steps:
  - {at: 0s, pauseController: {for: 55s, before: {verb: patch}}}`+surveyed+`expect:
  - {eventually: &done {kind: Pod, namespace: default, name: db-0, cel: has(object.metadata.annotations.survey)}, within: 25s}
  - {eventually: *done, within: 50s}
`)
	u.Expect(u.results()[0].Violations).To(ConsistOf(HaveField("AtSeconds", 25.0)))
}

func TestAnUpgradeChangesTheImage(t *testing.T) {
	u := newUser(t)
	u.describe("plain", "", "")
	u.run(0, `duration: 2m
steps: [{at: 0s, upgradeController: {image: "example.com/surveyor:v2"}}]
expect:
  - atEnd: {kind: Deployment, namespace: surveyor, name: surveyor, cel: 'object.spec.template.spec.containers[0].image.endsWith("v2") && object.status.updatedReplicas == 2'}
`)
	u.Expect(u.run(2, "steps: [{at: 0s, upgradeController: {image: other}}]")).To(ContainSubstring(`no binary stands for the image "other"`))
}
