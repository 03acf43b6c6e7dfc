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

// hop is how long anything takes to reach a process. So no exchange can go on for ever at one instant.
const hop = 100 * time.Microsecond

// A process may take this many turns, and so many more for each second of its life. An idle operator takes about five.
const baseTurns, turnsPerSecond = 1_000_000, 200

// process implements supervise.Process.
type process struct {
	*Host
	replica *supervise.Replica
	program *lockstep.Process
	caller  *gate.Caller
	address netip.Addr
	node    string
	network *podnet.Network

	// inbox holds what it has said and nobody has yet acted on, and outbox what it will hear in its next turn.
	inbox, outbox []lockstep.Frame
	// timer is its own next, and news when it is to hear of the outbox. Due is the earlier, once planned.
	timer, news, due time.Time
	cancel           func()
	// ahead is the time that its clock has reached, which only a webhook's wait puts past the simulation's.
	ahead time.Time
	born  time.Time
	turns int

	sockets   map[uint32]socket
	listeners map[uint16]listener
	lastID    uint32
	// patience is how long each connection that has such a limit waits for its data to arrive.
	patience map[uint32]time.Duration
	// held is what waits for its link to the API server to heal.
	held []func()

	repeats
	consultation
	paused, cut, dead bool
	// hung is a pause that lasts until it is killed.
	hung bool
}

func newProcess(h *Host, r *supervise.Replica, program *lockstep.Process) *process {
	p := &process{
		Host: h, replica: r, program: program, caller: h.gate.NewCaller(), born: h.k.Now(), node: r.Pod.Spec.NodeName, network: h.network,
		sockets: map[uint32]socket{}, listeners: map[uint16]listener{}, patience: map[uint32]time.Duration{}, lastID: lockstep.FirstHostID,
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
		p.poke()
	}
}

// poke gives it a turn soon.
func (p *process) poke() {
	if p.news.IsZero() {
		p.news = p.k.Now().Add(hop)
		p.plan()
	}
}

func (p *process) plan() {
	due := p.news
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
			p.turn()
		})
	}
}

func (p *process) turn() {
	now := p.k.Now()
	if p.turns++; p.turns > baseTurns+turnsPerSecond*int(now.Sub(p.born).Seconds()) {
		p.fail(fmt.Errorf("%s has woken %d times in %s: a timer of its own or a retry has almost no delay", p.replica.Who(), p.turns, now.Sub(p.born).Round(time.Second)))
		return
	}
	if p.ahead.Before(now) {
		p.ahead = now
	}
	frames := p.outbox
	p.outbox, p.news = nil, time.Time{}
	turn, err := p.program.Resume(p.ahead, p.replica.Skew(), frames)
	if limit, ok := errors.AsType[*lockstep.LimitError](err); ok && limit.Spins && p.replica.HangsOnStop(err) {
		p.hung = true
		p.Pause(true)
		return
	} else if err != nil {
		p.fail(err)
		return
	}
	p.take(turn)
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
	// Acting on a frame may call a webhook, and so come back here. The order of frames must hold then too.
	for len(p.inbox) > 0 && !p.dead {
		f := p.inbox[0]
		p.inbox = p.inbox[1:]
		p.receive(f)
	}
	p.plan()
}

// Terminate implements supervise.Process.
func (p *process) Terminate() { p.send(lockstep.Signal(syscall.SIGTERM)) }

// FilesChanged implements supervise.Process.
func (p *process) FilesChanged() { p.poke() }

// Kill implements supervise.Process.
func (p *process) Kill() {
	if p.dead {
		return
	}
	p.dead = true
	p.program.Kill()
	p.plan()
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
	p.plan()
}

// Isolate implements supervise.Process.
func (p *process) Isolate(cut bool) {
	for p.cut = cut; len(p.held) > 0 && !p.cut && !p.dead; {
		deliver := p.held[0]
		p.held = p.held[1:]
		deliver()
	}
}

// overLink delivers something between the process and the API server, in order.
func (p *process) overLink(deliver func()) {
	if p.cut || len(p.held) > 0 {
		p.held = append(p.held, deliver)
	} else {
		deliver()
	}
}
