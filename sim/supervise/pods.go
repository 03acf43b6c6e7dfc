package supervise

import (
	"fmt"
	"net"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Launcher starts a replica's process. It may report to the replica before it returns.
type Launcher func(*Replica) (Process, error)

// Process is a replica as a backend runs it.
type Process interface {
	// Terminate sends SIGTERM. After Kill, the process does and reports nothing more.
	Terminate()
	Kill()
	// Pause and Isolate are as in kube.Replica.
	Pause(bool)
	Isolate(bool)
	// FilesChanged says that its mounts have new contents.
	FilesChanged()
	// Dial connects to one of its ports and has use talk, which may block. It then calls
	// done on the loop, later, with the error of either or of the timeout.
	Dial(port uint16, timeout time.Duration, use func(net.Conn) error, done func(error))
}

// Pods supervises an operator that runs from binaries. Kubelets start and restart its
// processes, so it follows who leads, and keeps all down while a fault says so.
type Pods struct {
	host     Host
	binaries *Binaries
	launch   Launcher
	excuses

	// folder holds the roots and volumes, and is made when the first is.
	folder  string
	storage map[string]string
	starts  int

	// running is in the order of starting.
	running []*Replica
	// last holds each part's latest replica to have ended, and elects the parts that have held a Lease.
	last   map[*Part]*Replica
	elects map[*Part]bool
	// quits counts the ends of its processes that no fault explains.
	quits map[*Part]int
	// crashed holds the workloads' images of which a process has exited with an error.
	crashed []string
	// stepped is the time of the scenario's last step.
	stepped time.Time
	// proven holds the versions of which a pod has been ready, and off the nodes whose machines are down, paused or gone.
	proven map[string]bool
	off    map[string]bool

	// released is set between Start and Stop. Waiting are the kubelets' callbacks meanwhile.
	released bool
	waiting  []func()
	// staleView is the instant at which the first caches to be filled after a Start are, or zero.
	staleView time.Time

	up, begun bool
	downSince time.Time
	faults    map[int]func()
	bursts    int64
	// operations counts those of the workloads that are clients.
	operations int
}

var (
	_ kube.Replicas = (*Pods)(nil)
)

// NewPods returns a supervisor that holds the operator's pods back until Start. Its Observe must get the run's events.
func NewPods(host Host, binaries *Binaries, launch Launcher) *Pods {
	return &Pods{
		host: host, binaries: binaries, launch: launch,
		storage: map[string]string{}, last: map[*Part]*Replica{}, elects: map[*Part]bool{}, faults: map[int]func(){},
		quits: map[*Part]int{}, proven: map[string]bool{}, off: map[string]bool{},
	}
}

// Observe follows what may keep a pod from running, or explain why it stopped.
func (p *Pods) Observe(event kube.Event) {
	switch e := event.(type) {
	case *kube.TimeZero:
		p.begun = true
	case *kube.Step:
		p.stepped = p.host.Clock.Now()
	case *kube.Change:
		if pod, ok := e.New.(*corev1.Pod); ok && isReady(pod) && p.partOf(pod) != nil {
			p.proven[versionOf(pod)] = true
		} else if e.Key.Kind == kube.NodeKind && (e.Old == nil || e.New == nil) {
			p.off[e.Key.Name] = e.New == nil
		}
	case *kube.Effect:
		switch e.Type {
		case kube.EffectPowerOff, kube.EffectPause:
			p.off[e.Node] = true
		case kube.EffectPowerOn, kube.EffectResume:
			p.off[e.Node] = false
		default:
		}
	case *kube.Fault:
		if heal := p.faults[e.ID]; heal == nil && e.Phase == kube.FaultBegan {
			p.faults[e.ID] = p.Disturb(true)
		} else if heal != nil && e.Phase == kube.FaultHealed {
			delete(p.faults, e.ID)
			heal()
		}
	}
}

// Off reports whether nothing on a node's machine can answer.
func (p *Pods) Off(node string) bool { return p.off[node] }

// Disturb implements Supervisor.
func (p *Pods) Disturb(hinders bool) (heal func()) { return p.disturb(p.host.Clock, hinders) }

// Start implements Supervisor.
func (p *Pods) Start(staleBy time.Duration) {
	if p.released {
		return
	}
	now := p.host.Clock.Now()
	if p.released, p.downSince, p.staleView = true, now, (time.Time{}); staleBy > 0 {
		p.staleView = now.Add(-staleBy)
	}
	waiting := p.waiting
	p.waiting = nil
	for _, release := range waiting {
		release()
	}
}

// Stop implements Supervisor.
func (p *Pods) Stop() {
	p.faulted, p.released = true, false
	for _, r := range slices.Clone(p.running) {
		if r.part != nil {
			r.crash(true)
		}
	}
}

// Runtime returns what kubelets need.
func (p *Pods) Runtime() kube.Runtime { return runtimeOf{p} }

type runtimeOf struct{ *Pods }

func (p runtimeOf) Runs(c *corev1.Container) bool { return p.binaries.Image(c.Image) != nil }

func (p runtimeOf) Holds(pod *corev1.Pod, release func()) bool {
	if p.released || p.partOf(pod) == nil {
		return false
	}
	p.waiting = append(p.waiting, release)
	return true
}

func (p runtimeOf) Start(l *kube.Launch) kube.Container { return container{p.startReplica(l)} }

func (p *Pods) partOf(pod *corev1.Pod) *Part {
	for i := range p.binaries.Parts {
		if w := &p.binaries.Parts[i]; w.Owns(pod) {
			return w
		}
	}
	return nil
}

// Running lists the processes, oldest first.
func (p *Pods) Running() []*Replica { return p.running }

// Leader implements kube.Replicas.
func (p *Pods) Leader() kube.Replica {
	if r := p.leader(); r != nil {
		return r
	}
	return nil
}

func (p *Pods) leader() (best *Replica) {
	for _, r := range p.running {
		if r.part != nil && r.acts() && (best == nil || r.outranks(best)) {
			best = r
		}
	}
	return best
}

// Standby implements kube.Replicas.
func (p *Pods) Standby() kube.Replica {
	leader := p.leader()
	for _, r := range p.running {
		if leader != nil && r.part == leader.part && r.Pod.UID != leader.Pod.UID {
			return r
		}
	}
	return nil
}

// Named implements kube.Replicas. Of two binaries in one pod, it prefers the leader.
func (p *Pods) Named(process string) kube.Replica {
	for _, r := range slices.Concat([]*Replica{p.leader()}, p.running) {
		if r != nil && r.Name() == process {
			return r
		}
	}
	return nil
}

// idle returns a part none of whose replicas is free to act, or nil.
func (p *Pods) idle() *Part {
	for i := range p.binaries.Parts {
		w := &p.binaries.Parts[i]
		if !slices.ContainsFunc(p.running, func(r *Replica) bool { return r.part == w && r.acts() && !r.hindered() }) {
			return w
		}
	}
	return nil
}

// review reports when the operator as a whole goes up or down.
func (p *Pods) review() {
	if up := p.idle() == nil; up != p.up && len(p.binaries.Parts) > 0 {
		p.up, p.downSince = up, p.host.Clock.Now()
		p.host.Emit(&kube.ControllerState{Up: up})
	}
}

// recoveryLimit outlasts a kubelet's longest back-off, and the eviction of a lost node's pods.
const recoveryLimit = 12 * time.Minute

// Stuck implements Supervisor.
func (p *Pods) Stuck() error {
	if p.up || !p.released || p.free(p.downSince, p.host.Clock.Now()) < recoveryLimit {
		return nil
	}
	// A scenario that has taken every node away leaves nothing to judge.
	if len(p.host.Cluster.List(kube.NodeKind, "", nil)) == 0 {
		return nil
	}
	return fmt.Errorf("the operator has been down for over %s, with no fault left: %w", recoveryLimit, p.Unready())
}

// Close kills the processes without an event, and removes their files.
func (p *Pods) Close() error {
	for _, r := range p.running {
		if r.ended = true; r.process != nil {
			r.process.Kill()
		}
	}
	if p.running = nil; p.folder == "" {
		return nil
	}
	return RemoveFiles(p.folder)
}
