package promise

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// digestContent computes the digests that version 1 of a node's record holds. It repeats
// core's code on purpose: if core's digests ever changed, an upgrade would reboot every node.
func digestContent(p *v1alpha1.Program, config map[string]string) nodestate.Content {
	digest := func(data []byte) string {
		sum := sha256.Sum256(data)
		return hex.EncodeToString(sum[:8])
	}
	program, _ := json.Marshal(struct { //nolint:errchkjson // API types always encode.
		Image   string          `json:"image"`
		Command []string        `json:"command,omitempty"`
		Args    []string        `json:"args,omitempty"`
		Env     []corev1.EnvVar `json:"env,omitempty"`
	}{p.Image, p.Command, p.Args, p.Env})
	c := nodestate.Content{Installer: digest(program), Config: map[string]string{}}
	for key, value := range config {
		c.Config[key] = digest([]byte(value))
	}
	return c
}

// nodeNeeds is what a rollout's latest revision calls for on one node. The zero value means that this is unknown.
type nodeNeeds struct {
	known, interrupt, drain, reboot bool
	// upToDate is true if the node has finished the revision.
	upToDate bool
}

func needsOf(world view, r *v1alpha1.NodeRollout, node *corev1.Node) nodeNeeds {
	if r == nil || node == nil {
		return nodeNeeds{}
	}
	rev := latestRevision(world, r)
	record := recordOn(world, node, r.Name)
	if rev == nil || record.unreadable {
		return nodeNeeds{}
	}
	wants := contentOf(world, &rev.Spec)
	d := &revisionDiff{installer: record.Content.Installer != wants.Installer, keys: map[string]bool{}}
	for _, key := range changedKeys("", record.Content.Config, wants.Config) {
		d.keys[key] = true
	}
	return nodeNeeds{
		known:     true,
		interrupt: callsFor(&r.Spec, d, func(i v1alpha1.Interrupt) bool { return i.Type != v1alpha1.InterruptNone && i.Type != "" }),
		drain: callsFor(&r.Spec, d, func(i v1alpha1.Interrupt) bool {
			return isReboot(i) || i.Type == v1alpha1.InterruptRestartServices && !turnedOff(i.Drain)
		}),
		reboot:   callsFor(&r.Spec, d, isReboot),
		upToDate: record.Revision == rev.Spec.Revision && !record.Unfinished && !d.installer && len(d.keys) == 0,
	}
}
