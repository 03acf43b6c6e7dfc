package agent

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// The agent's exit codes. With any but ExitFailed, it has changed nothing on the node.
const (
	ExitFailed          = 1
	ExitExpired         = 75
	ExitWrongConfig     = 76
	ExitAlreadyRebooted = 77
)

// ExitCutShort says that the agent made some of its restarts, and had no permit for the next.
const ExitCutShort = 78

var (
	errNoPermit        = errors.New("there is no valid permit")
	errExpired         = errors.New("gave up with nothing changed")
	errCutShort        = errors.New("gave up before all restarts were made")
	errWrongConfig     = errors.New("the mounted config is not the revision's")
	errAlreadyRebooted = errors.New("the node has rebooted since the order was given")
)

// ExitCode is the status with which to exit after an order has ended with err.
func ExitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errExpired):
		return ExitExpired
	case errors.Is(err, errCutShort):
		return ExitCutShort
	case errors.Is(err, errWrongConfig):
		return ExitWrongConfig
	case errors.Is(err, errAlreadyRebooted):
		return ExitAlreadyRebooted
	default:
		return ExitFailed
	}
}

// Agent carries out one order, in one container.
type Agent struct {
	host  Host
	order Order
	// giveUp is the Uptime at which it stops waiting for a permit.
	giveUp time.Duration
	// reloaded is set once systemd has read its units again, and restarted once something has restarted.
	reloaded, restarted bool
}

// New returns an agent that has done nothing yet.
func New(host Host, order Order) *Agent {
	return &Agent{host: host, order: order, giveUp: host.Started() + FirstPermitTimeout}
}

// Progress says whether an order needs another Step.
type Progress struct {
	Done bool
	// Within is the longest that the next Step may be put off. It is due sooner if the permit
	// or a manifest changes, or a container of the pod starts. Zero sets no limit.
	Within time.Duration
}

// Step does all that can be done without waiting for a permit. An error ends the
// order, unless it is a guard's. Once ctx has ended, no permit is valid.
func (a *Agent) Step(ctx context.Context) (Progress, error) {
	if a.order.Action == ActionGuard {
		return a.guard(ctx)
	}
	err := a.act(ctx)
	left := a.giveUp - a.host.Uptime()
	switch {
	case !errors.Is(err, errNoPermit):
	case left > 0 && ctx.Err() == nil && a.order.Version != versionWithoutPermits:
		return Progress{Within: left}, nil
	case a.restarted:
		err = fmt.Errorf("%w: %w", errCutShort, err)
	default:
		err = fmt.Errorf("%w: %w", errExpired, err)
	}
	return Progress{Done: true}, err
}

func (a *Agent) act(ctx context.Context) error {
	switch {
	case a.order.Action == ActionCopy:
		if err := a.host.CopyAgent(CopyPath); err != nil {
			return fmt.Errorf("copying the agent to %s: %w", CopyPath, err)
		}
		return nil
	case a.order.Action == ActionAdmit:
		return a.admit(ctx)
	case a.order.Action != ActionInterrupt:
		return fmt.Errorf("unknown action %q", a.order.Action)
	case a.order.Reboot:
		return a.reboot(ctx)
	default:
		return a.restart(ctx)
	}
}

// permitted returns errNoPermit unless this container may act at this moment.
func (a *Agent) permitted(ctx context.Context) error {
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%w: the pod is being stopped", errNoPermit)
	case a.order.Version != versionWithoutPermits:
		_, err := a.permitLeft(a.host.Started())
		return err
	// An order of version 1 has no permits, and only has to begin before it expires.
	case a.restarted || a.host.Now().Before(a.order.Expires):
		return nil
	default:
		return fmt.Errorf("%w: the order expired at %s", errNoPermit, a.order.Expires.Format(time.RFC3339))
	}
}

// permitLeft returns how long the pod's permit still holds, if it counts from the given Uptime.
func (a *Agent) permitLeft(from time.Duration) (time.Duration, error) {
	value, pod := a.host.Permit()
	if value == "" {
		return 0, fmt.Errorf("%w: the operator has given none", errNoPermit)
	}
	permit, err := ParsePermit(value)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", errNoPermit, err)
	}
	boot, err := a.host.BootID()
	if err != nil {
		return 0, fmt.Errorf("reading the boot ID: %w", err)
	}
	// The clock is read last, so that slow reads count against the permit.
	switch age := a.host.Uptime() - from; {
	case pod == "" || permit.Pod != pod:
		return 0, fmt.Errorf("%w: the last one was for another pod", errNoPermit)
	case permit.BootID != boot:
		return 0, fmt.Errorf("%w: the last one was for another boot", errNoPermit)
	case age >= permit.Until:
		return 0, fmt.Errorf("%w: the last one expired %s ago", errNoPermit, (age - permit.Until).Round(time.Millisecond))
	default:
		return permit.Until - age, nil
	}
}
