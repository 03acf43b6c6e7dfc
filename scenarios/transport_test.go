package scenarios_test

import (
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// slowDrain has six pods on one node, and each call that removes one takes 4 s.
const slowDrain = `
apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: slow-drain}
duration: 20m
cluster:
  nodes: [{name: worker, count: 1}]
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: apps}
      spec:
        replicas: 6
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: main, image: example.test/app:v1}]}
steps:
  - at: 0s
    apiFault: {%s, kind: Pod, delay: 4s, count: 6}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec: {nodeSelector: {}, interrupt: {type: Reboot}, drain: {disableEviction: %t}}
expect:
  - atEnd: {kind: NodeRollout, name: kernel, cel: 'object.status.phase == "Complete"'}
`

var _ = DescribeTable("as in production, core checks again once its check is 9 s old, before it goes on",
	func(calls string, disableEviction bool) {
		file := filepath.Join(GinkgoT().TempDir(), "scenario.yaml")
		Expect(os.WriteFile(file, fmt.Appendf(nil, slowDrain, calls, disableEviction), 0o600)).To(Succeed())
		loaded, err := scenario.Load(file)
		Expect(err).NotTo(HaveOccurred())

		// Each check lists the Quorums.
		var order string
		for _, c := range pick(play(coreOperator(), loaded[0]), func(*kube.Call) bool { return true }) {
			switch r := c.Request; {
			case r.Verb == kube.List && r.Kind.Kind == "Quorum":
				order += "check "
			case r.Namespace == "apps" && (r.Verb == kube.Delete || r.Subresource == "eviction"):
				order += "remove "
			}
		}
		Expect(order).To(MatchRegexp("^(check )+(remove ){3}(check )+(remove ){3}(check )+$"))
	},
	Entry("evicting pods", "subresource: eviction", false),
	Entry("deleting pods", "verb: delete", true),
)
