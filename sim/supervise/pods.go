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
	// FilesChanged says that the process's mounts have new contents.
	FilesChanged()
	// Dial connects to one of the process's ports and passes the connection to use, which may block. It later
	// calls done on the loop, with any error from the dial, from use or from the timeout.
	Dial(port uint16, timeout time.Duration, use func(net.Conn) error, done func(error))
}

// Pods supervises an operator that runs from binaries. Kubelets start and restart the processes.
// Pods tracks which of them leads, and keeps them all down while a fault requires it.
type Pods struct {
	host     Host
	binaries *Binaries
	launch   Launcher
	faultHistory

	// folder holds the containers' roots and volumes. It is created for the first container.
	folder  string
	storage map[string]string
	starts  int

	// running lists the replicas, oldest first.
	running []*Replica
	// last holds the replica of each part that ended most recently, and elects holds the parts that have ever held a Lease.
	last   map[*Part]*Replica
	elects map[*Part]bool
	// unexplainedExits counts each part's exits that no fault explains.
	unexplainedExits map[*Part]int
	// crashed holds the images of the workloads that have exited with an error.
	crashed []string
	// lastStep is the time of the scenario's last step.
	lastStep time.Time
	// everReady holds the versions of which a pod has been ready, and off
	// holds the nodes whose machines are down, paused or gone.
	everReady map[string]bool
	off       map[string]bool

	// released is set between Start and Stop. While it is not, waiting collects the kubelets' callbacks.
	released bool
	waiting  []func()
	// staleView, unless zero, is the past instant from which the first caches after a Start are filled.
	staleView time.Time

	up, pastTimeZero bool
	downSince        time.Time
	faults           map[int]func()
	bursts           int64
	// operations counts the reads and writes of all clients.
	operations int
}

var _ kube.Replicas = (*Pods)(nil)

// NewPods returns a supervisor that holds the operator's pods back until
// Start. Observe must be called with every event of the run.
func NewPods(host Host, binaries *Binaries, launch Launcher) *Pods {
	return &Pods{
		host: host, binaries: binaries, launch: launch, faultHistory: faultHistory{clock: host.Clock},
		storage: map[string]string{}, last: map[*Part]*Replica{}, elects: map[*Part]bool{}, faults: map[int]func(){},
		unexplainedExits: map[*Part]int{}, everReady: map[string]bool{}, off: map[string]bool{},
	}
}

// Observe tracks the events that may keep a pod from running, or explain why it stopped.
func (p *Pods) Observe(event kube.Event) {
	switch e := event.(type) {
	case *kube.TimeZero:
		p.pastTimeZero = true
	case *kube.Step:
		p.lastStep = p.host.Clock.Now()
	case *kube.Change:
		if pod, ok := e.New.(*corev1.Pod); ok && kube.PodReady(pod) && p.partOf(pod) != nil {
			p.everReady[versionOf(pod)] = true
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
		if r.part != nil && r.mayAct() && (best == nil || r.leadsOver(best)) {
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

// inactivePart returns a part that has no replica able to act, or nil.
func (p *Pods) inactivePart() *Part {
	for i := range p.binaries.Parts {
		w := &p.binaries.Parts[i]
		if !slices.ContainsFunc(p.running, func(r *Replica) bool { return r.part == w && r.mayAct() && !r.hindered() }) {
			return w
		}
	}
	return nil
}

// updateState emits an event if the operator as a whole has gone up or down.
func (p *Pods) updateState() {
	if up := p.inactivePart() == nil; up != p.up && len(p.binaries.Parts) > 0 {
		p.up, p.downSince = up, p.host.Clock.Now()
		p.host.Emit(&kube.ControllerState{Up: up})
	}
}

// recoveryLimit is longer than a kubelet's longest back-off, and than the eviction of a lost node's pods.
const recoveryLimit = 12 * time.Minute

// Stuck implements Supervisor.
func (p *Pods) Stuck() error {
	if p.up || !p.released || p.unhinderedFor(p.downSince, p.host.Clock.Now()) < recoveryLimit {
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
