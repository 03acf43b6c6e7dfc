package nodehost

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/quorate-dev/quorate/core/agent"
)

const (
	// recheckEvery is how often to make sure that the installer is still frozen, or still running.
	recheckEvery = time.Second
	// maxSearches bounds one call. The next poll goes on where it left off.
	maxSearches = 10
)

// installer is what the guard knows of the installer's container.
type installer struct {
	// id is kept once found, so that freezing works without the container runtime, which the installer may be restarting.
	id   string
	held bool
	// nextSearch saves searching all of the node's processes at every poll.
	nextSearch time.Duration
}

// CanHold tries on admit's own container what the guard will do with the installer's.
func (h *host) CanHold(ctx context.Context) error {
	id, err := h.containerID(ctx, agent.ContainerAdmit, 3*callTimeout)
	if err != nil {
		return err
	}
	if !h.inContainer("self", id) {
		return fmt.Errorf("the cgroup of container %q is not named after it", id)
	}
	return nil
}

// HoldInstaller uses signals. A container in a frozen cgroup of version 1 could not even be killed.
func (h *host) HoldInstaller(ctx context.Context, held bool) (err error) {
	in := &h.installer
	if in.id == "" {
		if in.id, err = h.containerID(ctx, agent.ContainerInstall, 0); in.id == "" {
			return err
		}
	}
	if held == in.held && h.Uptime() < in.nextSearch {
		return nil
	}
	if held != in.held {
		slog.Info("Guarding the installer", "frozen", held)
	}
	in.held, in.nextSearch = held, 0
	// A process may fork just before it is signalled, so the search goes on until it finds no new one.
	seen := map[int]bool{}
	for range maxSearches {
		signalled := false
		for _, pid := range h.processesOf(in.id) {
			if !seen[pid] {
				sent, failure := h.setFrozen(pid, in.id, held)
				seen[pid], signalled, err = true, signalled || sent, errors.Join(err, failure)
			}
		}
		if !signalled {
			if len(seen) > 0 && err == nil {
				in.nextSearch = h.Uptime() + recheckEvery
			}
			break
		}
	}
	return err
}

// setFrozen signals a process of the container, unless it is already as it should be.
func (h *host) setFrozen(pid int, container string, frozen bool) (signalled bool, err error) {
	// The handle is a pidfd. Taken before the last look at the cgroup, it cannot reach a later owner of the number.
	process, err := os.FindProcess(pid)
	if err != nil {
		return false, err
	}
	defer func() { _ = process.Release() }()
	name := strconv.Itoa(pid)
	if stat, gone := h.stat(name); gone != nil || stat.stopped == frozen || !h.inContainer(name, container) {
		return false, nil
	}
	signal := thawSignal
	if frozen {
		signal = freezeSignal
	}
	if err := process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return false, fmt.Errorf("signalling process %d: %w", pid, err)
	}
	return true, nil
}
