//go:build outside

package outside

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/draw"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

const rolloutStory = `
apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: drawn}
duration: 6m
timing: {podStart: %s, podRun: 4s, reboot: 20s}
cluster:
  nodes: [{name: cp, count: 3, labels: {role: etcd}}, {name: app}]
  files: [%q]
  quorums: [{name: etcd, namespace: etcd, members: 3, selector: {app: etcd}}]
steps:
  - at: 30s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: change}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: %s
`

var (
	members = []string{"cp-0", "cp-1", "cp-2"}
	// These hold once a node's turn has begun, its installer runs, and its interrupt is ordered.
	moments = []scenario.Check{
		{Kind: "Node", CEL: `objects.exists(n, n.spec.?unschedulable.orValue(false))`},
		{Kind: "Pod", Namespace: "quorate-system", CEL: `objects.exists(p, p.metadata.name.contains("-install-"))`},
		{Kind: "Pod", Namespace: "quorate-system", CEL: `objects.exists(p, p.metadata.name.contains("-interrupt-"))`},
	}
)

// drawRollout draws the nth rollout over real etcd. Each has a member in one sort of trouble, and most have other faults too.
func drawRollout(t *testing.T, n int) *scenario.Scenario {
	chance := kube.NewStream(*seed, fmt.Sprint("rollout ", n))
	layout := []struct{ manifest, interrupt string }{
		{"static", "{type: Reboot}"}, {"static", "{type: RestartStaticPods, staticPods: [etcd]}"}, {"statefulset", "{type: Reboot}"},
		{"static", "{type: Reboot}"}, {"static", "{type: RestartServices, services: [containerd]}"},
	}[n%5]
	manifest, err := filepath.Abs(filepath.Join(examples, etcd.name, "manifests", layout.manifest+".yaml"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	stories, err := scenario.Parse("drawn.yaml", fmt.Appendf(nil, rolloutStory, []string{"2s", "10s"}[chance.IntN(2)], manifest, layout.interrupt))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	s := stories[0]
	s.Metadata.Name, s.Seed = fmt.Sprint("drawn-", n), new(1+chance.Int64N(1e9))

	// The rollout begins with cp-0, so the trouble is a peer's.
	peer, length := members[1+chance.IntN(2)], time.Duration(40+chance.IntN(60))*time.Second
	trouble := scenario.Step{At: time.Duration(chance.IntN(45)) * time.Second}
	if chance.IntN(3) == 0 {
		trouble = scenario.Step{When: &moments[chance.IntN(len(moments))]}
	}
	switch n % 7 {
	case 0:
		trouble.RebootNode = &scenario.RebootNode{Node: peer, Announce: 30 * time.Second, Down: length}
	case 1:
		trouble.RebootNode = &scenario.RebootNode{Node: peer, Down: length}
	case 2:
		trouble.Autoscaler = &scenario.Autoscaler{Node: peer, For: length}
	case 3:
		trouble.FailPods = &scenario.FailPods{Namespace: "etcd", Node: peer, Mode: []kube.PodFailure{kube.FailExit, kube.FailNotReady}[chance.IntN(2)], For: length}
	case 4:
		trouble.Partition = &scenario.Partition{Nodes: []string{peer}, OneWay: chance.IntN(2) == 0, For: length}
	case 5:
		trouble.PauseNode = &scenario.PauseNode{Node: peer, For: length}
	default:
		trouble.RebootNode = &scenario.RebootNode{Node: peer, Announce: 10 * time.Second, Down: length}
		s.Steps = append(s.Steps, scenario.Step{InformerLag: &scenario.InformerLag{Delay: 25 * time.Second, Kind: "Node", For: 2 * time.Minute}})
	}
	s.Steps = append(s.Steps, trouble)
	if chance.IntN(3) > 0 {
		s.Steps = slices.Concat(s.Steps, rapid.Custom(func(t *rapid.T) []scenario.Step {
			return draw.Faults(t, draw.Targets{
				Kinds: []string{"Node", "Pod"}, Nodes: members, Pods: []draw.Pods{{Namespace: "etcd", Image: "example.test/etcd:v3.6.17"}},
				Reboots: true, Network: true, Moments: moments, Writes: 40, Span: 2 * time.Minute,
			})
		}).Example(chance.Int()))
	}
	for i := range s.Steps {
		// A scenario that was read from a file must state each trigger.
		if step := &s.Steps[i]; step.Timed() {
			step.At = max(step.At, time.Millisecond)
		}
	}
	NewWithT(t).Expect(s.Validate()).To(Succeed())
	return s
}
