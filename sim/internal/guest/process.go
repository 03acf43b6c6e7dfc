package guest

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/quorate-dev/quorate/sim/internal/gate"
	"github.com/quorate-dev/quorate/sim/lockstep"
	"github.com/quorate-dev/quorate/sim/podnet"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// deliveryDelay is how long anything takes to reach a process. It keeps
// an exchange from looping for ever within one instant.
const deliveryDelay = 100 * time.Microsecond

// A process may wake baseWakes times, plus wakesPerSecond for each second
// that it has run. An idle operator wakes about five times a second.
const baseWakes, wakesPerSecond = 1_000_000, 200

// process implements supervise.Process.
type process struct {
	*Host
	replica *supervise.Replica
	program *lockstep.Process
	caller  *gate.Caller
	address netip.Addr
	node    string
	network *podnet.Network

	// inbox holds the frames from the process that have not been handled, and outbox the frames for its next turn.
	inbox, outbox []lockstep.Frame
	// timer is the process's own next timer, and outboxDue is when it gets the
	// outbox. due is the earlier of the two, once scheduled.
	timer, outboxDue, due time.Time
	cancel                func()
	// clock is the process's own time. It runs ahead of the simulation only when a webhook handler waits.
	clock time.Time
	born  time.Time

	sockets   map[uint32]socket
	listeners map[uint16]listener
	lastID    uint32
	// ackTimeouts holds the TCP_USER_TIMEOUT of each connection that has one.
	ackTimeouts map[uint32]time.Duration
	// held are the deliveries that wait for the link to the API server to heal.
	held []func()

	repeats
	webhookState
	paused, isolated, dead bool
	// hung keeps the process paused until it is killed.
	hung bool
}

func newProcess(h *Host, r *supervise.Replica, program *lockstep.Process) *process {
	p := &process{
		Host: h, replica: r, program: program, caller: h.gate.NewCaller(), born: h.k.Now(), node: r.Pod.Spec.NodeName, network: h.network,
		sockets: map[uint32]socket{}, listeners: map[uint16]listener{}, ackTimeouts: map[uint32]time.Duration{}, lastID: lockstep.FirstHostID,
	}
	p.address, _ = netip.ParseAddr(r.IP)
	if p.caller.Called = r.Called; r.Workload {
		p.network = h.workloadNetwork
	}
	return p
}

func (p *process) send(f lockstep.Frame) {
	if !p.dead {
		p.outbox = append(p.outbox, f)
		p.wakeSoon()
	}
}

// wakeSoon schedules a turn after deliveryDelay.
func (p *process) wakeSoon() {
	if p.outboxDue.IsZero() {
		p.outboxDue = p.k.Now().Add(deliveryDelay)
		p.reschedule()
	}
}

func (p *process) reschedule() {
	due := p.outboxDue
	if due.IsZero() || !p.timer.IsZero() && p.timer.Before(due) {
		due = p.timer
	}
	if p.paused || p.dead {
		due = time.Time{}
	}
	if due.Equal(p.due) {
		return
	}
	if p.cancel != nil {
		p.cancel()
	}
	if p.due, p.cancel = due, nil; !due.IsZero() {
		p.cancel = p.k.After(due.Sub(p.k.Now()), func() {
			p.due, p.cancel = time.Time{}, nil
			p.turn(p.horizon())
		})
	}
}

// horizon is the earliest time at which anything else can happen. That is unknown
// if the operator runs as code, since its goroutines have timers of their own.
func (p *process) horizon() time.Time {
	if len(p.binaries.Parts) == 0 {
		return p.k.Now()
	}
	return p.k.Next()
}

// turn lets the process run, and go on through its timers before until while it has nothing to report.
func (p *process) turn(until time.Time) {
	now := p.k.Now()
	if wakes := p.program.Wakes(); wakes >= baseWakes+wakesPerSecond*int(now.Sub(p.born).Seconds()) {
		p.fail(fmt.Errorf("%s has woken %d times in %s: one of its timers or retries has almost no delay", p.replica.Who(), wakes, now.Sub(p.born).Round(time.Second)))
		return
	}
	if p.clock.Before(now) {
		p.clock = now
	}
	frames := p.outbox
	p.outbox, p.outboxDue = nil, time.Time{}
	turn, err := p.program.Resume(p.clock, until, p.replica.Skew(), frames)
	if reached := p.program.Now(); reached.After(p.clock) {
		// The simulation has nothing else to do until then.
		p.k.After(reached.Sub(now), func() { p.endTurn(turn, err) })
	} else {
		p.endTurn(turn, err)
	}
}

func (p *process) endTurn(turn *lockstep.Turn, err error) {
	if limit, ok := errors.AsType[*lockstep.LimitError](err); ok && limit.Spins && p.replica.HangsOnStop(err) {
		p.hung = true
		p.Pause(true)
	} else if err != nil {
		p.fail(err)
	} else {
		p.take(turn)
	}
}

func (p *process) fail(err error) {
	p.replica.Fail(err)
	p.Kill()
}

func (p *process) take(turn *lockstep.Turn) {
	if len(turn.Output) > 0 {
		p.replica.Output(turn.Output)
	}
	if turn.Exited {
		p.Kill()
		p.replica.Exit(turn.Status)
		return
	}
	p.timer, p.inbox = turn.Next, append(p.inbox, turn.Frames...)
	// Handling a frame may call a webhook, and so re-enter this function. The shared inbox keeps the frames in order.
	for len(p.inbox) > 0 && !p.dead {
		f := p.inbox[0]
		p.inbox = p.inbox[1:]
		p.receive(f)
	}
	p.reschedule()
}

// Terminate implements supervise.Process.
func (p *process) Terminate() { p.send(lockstep.Signal(syscall.SIGTERM)) }

// FilesChanged implements supervise.Process.
func (p *process) FilesChanged() { p.wakeSoon() }

// Kill implements supervise.Process.
func (p *process) Kill() {
	if p.dead {
		return
	}
	p.dead = true
	p.program.Kill()
	p.reschedule()
	p.caller.Close()
	p.processes = slices.DeleteFunc(slices.Clone(p.processes), func(o *process) bool { return o == p })
	for _, id := range slices.Sorted(maps.Keys(p.sockets)) {
		if s := p.sockets[id]; s != nil {
			s.abort()
		}
	}
}

// Pause implements supervise.Process.
func (p *process) Pause(paused bool) {
	p.paused = paused || p.hung
	p.reschedule()
}

// Isolate implements supervise.Process.
func (p *process) Isolate(isolated bool) {
	for p.isolated = isolated; len(p.held) > 0 && !p.isolated && !p.dead; {
		deliver := p.held[0]
		p.held = p.held[1:]
		deliver()
	}
}

// overLink delivers something between the process and the API server, in order.
func (p *process) overLink(deliver func()) {
	if p.isolated || len(p.held) > 0 {
		p.held = append(p.held, deliver)
	} else {
		deliver()
	}
}
