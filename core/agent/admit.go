package agent

import (
	"context"
	"fmt"
)

// admit runs in an init container. The installer starts only if it returns nil.
func (a *Agent) admit(ctx context.Context) error {
	if err := a.permitted(ctx); err != nil {
		return err
	}
	config, err := a.host.Config()
	if err != nil {
		return fmt.Errorf("reading the mounted config: %w", err)
	}
	if hash := HashConfig(config); hash != a.order.ConfigHash {
		return fmt.Errorf("%w: its hash is %s, not %s", errWrongConfig, hash, a.order.ConfigHash)
	}
	if len(a.order.Guarded) > 0 {
		if err := a.prepareGuard(ctx); err != nil {
			return err
		}
	}
	if len(a.order.StaticPods) > 0 {
		n := note{Installation: a.order.Installation}
		if n.Manifests, err = a.digests(a.order.StaticPods); err != nil {
			return err
		}
		if err := n.save(a.host, a.order); err != nil {
			return err
		}
	}
	// A slow disk may have outlasted the permit.
	return a.permitted(ctx)
}

// digests returns the StaticPodDigest of each of the static pods.
func (a *Agent) digests(names []string) (map[string]string, error) {
	digests := make(map[string]string, len(names))
	for _, name := range names {
		digest, err := a.host.StaticPodDigest(name)
		if err != nil {
			return nil, fmt.Errorf("reading the manifest of static pod %s: %w", name, err)
		}
		digests[name] = digest
	}
	return digests, nil
}
