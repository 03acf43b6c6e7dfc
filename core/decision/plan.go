package decision

import (
	"maps"
	"path"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// InterruptFor merges the interrupts that a node needs to get from what it has to what it should have.
func InterruptFor(spec *v1alpha1.NodeRolloutSpec, has, wants nodestate.Content) nodestate.Interrupt {
	var plan nodestate.Interrupt
	drains := false
	add := func(i v1alpha1.Interrupt) {
		switch i.Type {
		case v1alpha1.InterruptReboot:
			plan.Reboot = true
		case v1alpha1.InterruptRestartServices:
			plan.Services, drains = append(plan.Services, i.Services...), drains || ptr.Deref(i.Drain, true)
		case v1alpha1.InterruptRestartStaticPods:
			plan.StaticPods = append(plan.StaticPods, i.StaticPods...)
		case v1alpha1.InterruptNone:
		}
	}
	if spec.Interrupt != nil && has.Installer != wants.Installer {
		add(*spec.Interrupt)
	}
	changed := has.ChangedKeys(wants)
	for _, glob := range slices.Sorted(maps.Keys(spec.ConfigInterrupts)) {
		// A bad glob makes the spec invalid, so none gets here.
		if slices.ContainsFunc(changed, func(key string) bool { ok, _ := path.Match(glob, key); return ok }) {
			add(spec.ConfigInterrupts[glob])
		}
	}
	plan.Services, plan.StaticPods = distinct(plan.Services), distinct(plan.StaticPods)
	plan.SkipDrain = len(plan.Services) > 0 && !drains && !plan.Reboot
	return plan
}

// distinct keeps the order, in which one service may depend on another.
func distinct(names []string) []string {
	var out []string
	for _, name := range names {
		if !slices.Contains(out, name) {
			out = append(out, name)
		}
	}
	return out
}

// markInstallerRan records that an installer has run. Until its interrupt, the node is in
// neither the old state nor the new, so even a revert has to interrupt it.
func (t *transition) markInstallerRan(with nodestate.Content) {
	had := t.Record.Content
	now := nodestate.Content{Installer: had.Installer, Config: make(map[string]string, len(with.Config))}
	maps.Copy(now.Config, had.Config)
	if had.Installer != with.Installer {
		now.Installer = nodestate.Unknown
	}
	for _, key := range had.ChangedKeys(with) {
		now.Config[key] = nodestate.Unknown
	}
	t.Record.Content, t.Record.Unfinished, t.Record.Skipped = now, true, false
}
