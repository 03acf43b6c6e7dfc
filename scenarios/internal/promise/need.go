package promise

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// digestContent digests a revision as version 1 of a node's record does. It is a second copy of
// that format on purpose: were core's digests to change, an upgrade would reboot every node.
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

// need is what a rollout's latest revision calls for on one node. The zero value is for when that cannot be told.
type need struct {
	known, interrupt, drain, reboot bool
	// nothing is true if the node has finished the revision.
	nothing bool
}

func needOf(world view, r *v1alpha1.NodeRollout, node *corev1.Node) need {
	if r == nil || node == nil {
		return need{}
	}
	rev := latest(world, r)
	record := recordOn(world, node, r.Name)
	if rev == nil || record.unreadable {
		return need{}
	}
	wants := contentOf(world, &rev.Spec)
	d := &delta{installer: record.Content.Installer != wants.Installer, keys: map[string]bool{}}
	for _, key := range changedUnder("", record.Content.Config, wants.Config) {
		d.keys[key] = true
	}
	return need{
		known:     true,
		interrupt: callsFor(&r.Spec, d, func(i v1alpha1.Interrupt) bool { return i.Type != v1alpha1.InterruptNone && i.Type != "" }),
		drain: callsFor(&r.Spec, d, func(i v1alpha1.Interrupt) bool {
			return isReboot(i) || i.Type == v1alpha1.InterruptRestartServices && !refused(i.Drain)
		}),
		reboot:  callsFor(&r.Spec, d, isReboot),
		nothing: record.Revision == rev.Spec.Revision && !record.Unfinished && !d.installer && len(d.keys) == 0,
	}
}
