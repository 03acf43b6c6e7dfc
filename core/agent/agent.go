package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// The agent's exit codes. With the last three it has changed nothing on the node.
const (
	ExitFailed          = 1
	ExitExpired         = 75
	ExitWrongConfig     = 76
	ExitAlreadyRebooted = 77
)

// ExitCutShort says that the agent made some of its restarts, and had no permit for the next.
const ExitCutShort = 78

var (
	errExpired         = errors.New("the permission has expired")
	errWrongConfig     = errors.New("the mounted config is not the revision's")
	errAlreadyRebooted = errors.New("the node has rebooted since the order was given")
)

// ExitCode is the status with which to exit after Run returned err.
func ExitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errExpired):
		return ExitExpired
	case errors.Is(err, errWrongConfig):
		return ExitWrongConfig
	case errors.Is(err, errAlreadyRebooted):
		return ExitAlreadyRebooted
	default:
		return ExitFailed
	}
}

// Run carries out an order.
func Run(ctx context.Context, host Host, order Order) error {
	if order.Action == ActionCopy {
		if err := host.CopyAgent(CopyPath); err != nil {
			return fmt.Errorf("copying the agent to %s: %w", CopyPath, err)
		}
		return nil
	}
	// This comes before the expiry, which would tell the operator that no reboot had happened.
	if order.Action == ActionInterrupt && order.Reboot {
		if err := sameBoot(host, order); err != nil {
			return err
		}
	}
	if !host.Now().Before(order.Expires) {
		return fmt.Errorf("%w, at %s", errExpired, order.Expires.Format(time.RFC3339))
	}
	switch {
	case order.Action == ActionAdmit:
		return admit(host, order)
	case order.Action != ActionInterrupt:
		return fmt.Errorf("unknown action %q", order.Action)
	case order.Reboot:
		return reboot(ctx, host)
	default:
		return restart(ctx, host, order)
	}
}

func admit(host Host, order Order) error {
	config, err := host.Config()
	if err != nil {
		return fmt.Errorf("reading the mounted config: %w", err)
	}
	if hash := HashConfig(config); hash != order.ConfigHash {
		return fmt.Errorf("%w: its hash is %s, not %s", errWrongConfig, hash, order.ConfigHash)
	}
	if len(order.StaticPods) == 0 {
		return nil
	}
	n := note{Installation: order.Installation, Manifests: map[string]string{}}
	for _, name := range order.StaticPods {
		if n.Manifests[name], err = host.StaticPodDigest(name); err != nil {
			return fmt.Errorf("reading the manifest of static pod %s: %w", name, err)
		}
	}
	return n.save(host, order)
}

// sameBoot is why a reboot needs no note to happen once: the boot that the order names ends with it.
func sameBoot(host Host, order Order) error {
	boot, err := host.BootID()
	if err != nil {
		return fmt.Errorf("reading the boot ID: %w", err)
	}
	if boot != order.BootID {
		return errAlreadyRebooted
	}
	return nil
}

func reboot(ctx context.Context, host Host) error {
	if err := host.Reboot(ctx); err != nil {
		return fmt.Errorf("rebooting: %w", err)
	}
	return nil
}

// restart notes each restart after making it, so a crash can repeat one but never lose one.
func restart(ctx context.Context, host Host, order Order) error {
	n, err := loadNote(host, order)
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
		n.Restarted = append(n.Restarted, what)
		return n.save(host, order)
	}
	for _, unit := range order.Services {
		if err := once("service "+unit, func() error { return host.RestartService(ctx, unit) }); err != nil {
			return err
		}
	}
	for _, name := range order.StaticPods {
		if err := once("static pod "+name, func() error { return restartStaticPod(ctx, host, n, name) }); err != nil {
			return err
		}
	}
	return nil
}

// restartStaticPod leaves the restart to the kubelet if the installer replaced the manifest.
func restartStaticPod(ctx context.Context, host Host, n note, name string) error {
	digest, err := host.StaticPodDigest(name)
	if err != nil {
		return fmt.Errorf("reading its manifest: %w", err)
	}
	if before, ok := n.Manifests[name]; ok && before != digest {
		return host.AwaitStaticPod(ctx, name)
	}
	return host.RestartStaticPod(ctx, name)
}
