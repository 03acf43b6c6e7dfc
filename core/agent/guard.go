package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// admission is what admit records for the guard. With it, a guard that restarts does not extend the pod's permit.
type admission struct {
	// Started is the Uptime from which the pod's permits count.
	Started time.Duration `json:"started"`
	// Manifests holds the digests of the guarded manifests from before the installer ran.
	Manifests map[string]string `json:"manifests"`
}

// prepareGuard records the admission. It fails on a node where the guard could not freeze
// the installer, so that the installer never runs unguarded.
func (a *Agent) prepareGuard(ctx context.Context) error {
	if err := a.host.CanHold(ctx); err != nil {
		return fmt.Errorf("the installer could not be frozen on this node, which its guard needs: %w", err)
	}
	manifests, err := a.digests(a.order.Guarded)
	if err != nil {
		return err
	}
	data, err := json.Marshal(admission{Started: a.host.Started(), Manifests: manifests})
	if err == nil {
		err = a.host.WriteShared(data)
	}
	if err != nil {
		return fmt.Errorf("recording the admission: %w", err)
	}
	return nil
}

// guard freezes the installer unless mayRun lets it run. It never finishes.
func (a *Agent) guard(ctx context.Context) (Progress, error) {
	free, within, err := a.mayRun(ctx)
	return Progress{Within: within}, errors.Join(err, a.host.HoldInstaller(context.WithoutCancel(ctx), !free))
}

func (a *Agent) mayRun(ctx context.Context) (free bool, within time.Duration, err error) {
	data, err := a.host.ReadShared()
	if len(data) == 0 {
		return false, 0, err
	}
	var admitted admission
	if err := json.Unmarshal(data, &admitted); err != nil {
		return false, 0, fmt.Errorf("reading the admission: %w", err)
	}
	switch left, err := a.permitLeft(admitted.Started); {
	case err == nil && ctx.Err() == nil:
		return true, left, nil
	case err != nil && !errors.Is(err, errNoPermit):
		return false, 0, err
	}
	now, err := a.digests(a.order.Guarded)
	if err != nil {
		return false, 0, err
	}
	// Once every member has been restarted, freezing the installer protects none of them.
	replaced := true
	for _, name := range a.order.Guarded {
		before := admitted.Manifests[name]
		if now[name] == "" && before != "" {
			// The member is down until the installer puts its manifest back.
			return true, 0, nil
		}
		replaced = replaced && now[name] != before
	}
	return replaced, 0, nil
}
