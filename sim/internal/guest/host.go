// Package guest runs the binaries of an operator and of its workloads in the simulation, in lockstep with its
// loop. It is also their network. Their requests to the API server are read by coroutines, which run only
// when the loop resumes them, so Go's scheduler decides nothing on this side either.
package guest

import (
	"errors"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/quorate-dev/quorate/sim/internal/gate"
	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/lockstep"
	"github.com/quorate-dev/quorate/sim/podnet"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// Host starts the processes that kubelets ask for.
type Host struct {
	Pods *supervise.Pods

	k        *kernel.Kernel
	gate     *gate.Gate
	binaries *supervise.Binaries
	// The two networks differ only in whether their notes name the operator or a workload.
	network, workloadNetwork *podnet.Network
	fabric
	// nodeAt holds the node of each address that a process has had.
	nodeAt map[netip.Addr]string
	// processes are the running processes, oldest first.
	processes []*process
}

// NewHost returns a host whose operator is not yet running.
func NewHost(k *kernel.Kernel, g *gate.Gate, backend supervise.Host, binaries *supervise.Binaries) *Host {
	h := &Host{k: k, gate: g, binaries: binaries, nodeAt: map[netip.Addr]string{}}
	h.Pods = supervise.NewPods(backend, binaries, h.launch)
	h.network = &podnet.Network{Cluster: g.Server, Stubs: binaries.Stubs, Rand: k.Rand("network"), Note: backend.Note, Off: h.Pods.Off}
	h.workloadNetwork = new(*h.network)
	h.workloadNetwork.Workloads = true
	return h
}

func (h *Host) launch(r *supervise.Replica) (supervise.Process, error) {
	if err := linkStorage(r); err != nil {
		return nil, err
	}
	coverage := h.binaries.Coverage
	if r.Workload {
		coverage = ""
	}
	program, turn, err := lockstep.Start(lockstep.Config{
		Binary: r.Binary, Args: r.Argv, Env: r.Environ, Root: r.Root, Dir: r.Dir, Writable: r.Writable, Hostname: r.Hostname,
		Seed: r.Seed, Now: h.k.Now(), Skew: r.Skew(), Waiting: h.k.Alive, Coverage: coverage,
	})
	if err != nil {
		return nil, err
	}
	p := newProcess(h, r, program)
	h.processes, h.nodeAt[p.address] = append(h.processes, p), p.node
	p.take(turn)
	return p, nil
}

// linkStorage mounts storage as symbolic links. That is safe, because a program cannot leave a linked folder through "..".
func linkStorage(r *supervise.Replica) (err error) {
	for at, folder := range r.Storage {
		link := r.InRoot(at)
		err = errors.Join(err, os.RemoveAll(link), os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(folder, link))
	}
	return err
}
