package agent

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// NextPermitTimeout is how long the agent waits for a permit between two restarts.
const NextPermitTimeout = 2 * time.Minute

// reboot needs no note on the node to happen only once, since the boot ID in the order is no longer current afterwards.
func (a *Agent) reboot(ctx context.Context) error {
	// The boot ID is checked first. Otherwise a missing permit would tell the operator that no reboot had happened.
	boot, err := a.host.BootID()
	if err != nil {
		return fmt.Errorf("reading the boot ID: %w", err)
	}
	if boot != a.order.BootID {
		return errAlreadyRebooted
	}
	if err := a.permitted(ctx); err != nil {
		return err
	}
	if err := a.host.Reboot(ctx); err != nil {
		return fmt.Errorf("rebooting: %w", err)
	}
	return nil
}

// restart notes each restart after making it, so a crash can repeat one but never lose one.
func (a *Agent) restart(ctx context.Context) error {
	if err := a.permitted(ctx); err != nil {
		return err
	}
	n, err := loadNote(a.host, a.order)
	if err != nil {
		return err
	}
	once := func(what string, do func() error) error {
		if slices.Contains(n.Restarted, what) {
			return nil
		}
		if err := do(); err != nil {
			return fmt.Errorf("restarting %s: %w", what, err)
		}
		a.restarted, a.giveUp = true, a.host.Uptime()+NextPermitTimeout
		n.Restarted = append(n.Restarted, what)
		return n.save(a.host, a.order)
	}
	for _, unit := range a.order.Services {
		if err := once("service "+unit, func() error { return a.restartService(ctx, unit) }); err != nil {
			return err
		}
	}
	for _, name := range a.order.StaticPods {
		if err := once("static pod "+name, func() error { return a.restartStaticPod(ctx, n, name) }); err != nil {
			return err
		}
	}
	return nil
}

func (a *Agent) restartService(ctx context.Context, unit string) error {
	// Without this, systemd restarts a unit as it was before the installer changed it.
	if !a.reloaded {
		if err := a.host.ReloadUnits(ctx); err != nil {
			return err
		}
		a.reloaded = true
	}
	if err := a.permitted(ctx); err != nil {
		return err
	}
	return a.host.RestartService(ctx, unit)
}

// restartStaticPod leaves the restart to the kubelet if the installer replaced the manifest.
func (a *Agent) restartStaticPod(ctx context.Context, n note, name string) error {
	digest, err := a.host.StaticPodDigest(name)
	if err != nil {
		return fmt.Errorf("reading its manifest: %w", err)
	}
	permitted := func() error { return a.permitted(ctx) }
	if before, ok := n.Manifests[name]; ok && before != digest {
		return a.host.AwaitStaticPod(ctx, name, permitted)
	}
	return a.host.RestartStaticPod(ctx, name, permitted)
}
