package supervise

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Replica is one process of a binary. A backend reads from it how to start
// the process, and reports to it what the process does.
type Replica struct {
	*kube.Launch
	Binary string
	// Argv begins with the program's name, and Environ is sorted.
	Argv, Environ []string
	Hostname      string
	// Root is the folder that it must see as /, and Dir its working directory there.
	Root, Dir string
	// Storage maps paths under its root to the folders that must appear there. Their parents exist.
	Storage map[string]string
	// Writable says of paths under its root whether it may write there. The innermost counts.
	Writable map[string]bool
	// Seed seeds the process's own random numbers.
	Seed uint64
	// Workload is set if the process is not the operator's. Nothing that it does then counts as the controller's.
	Workload bool

	pods    *Pods
	part    *Part
	born    time.Time
	process Process
	output  output
	files   map[string]*mounted
	election
	burst  burst
	view   staleView
	client client

	pauses, cuts    int
	stopping, ended bool
	// probeErr is the last failure of a probe, until failedProbe has passed again.
	probeErr    error
	failedProbe *corev1.Probe
}

var _ kube.Replica = (*Replica)(nil)

func (p *Pods) startReplica(l *kube.Launch) *Replica {
	image := p.binaries.Image(l.Container.Image)
	r := &Replica{
		Launch: l, pods: p, born: p.host.Clock.Now(), Binary: image.Binary, Workload: image.Workload, client: client{declared: image.Client}, Dir: cmp.Or(l.Container.WorkingDir, image.Dir, "/"),
		Hostname: cmp.Or(l.Pod.Spec.Hostname, l.Pod.Name), Seed: p.host.Clock.Rand("processes").Uint64(), files: map[string]*mounted{},
	}
	// An init container does not count as the running operator, unless it is a sidecar.
	stays := l.Container.RestartPolicy != nil || slices.ContainsFunc(l.Pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == l.Container.Name })
	if stays && !r.Workload {
		r.part = p.partOf(l.Pod)
	}
	r.describe(image)
	p.running = append(p.running, r)
	r.assumeCandidate()
	r.emit(kube.ProcessStarted, l.Container.Image)
	err := r.makeRoot(image)
	if err == nil {
		r.process, err = p.launch(r)
	}
	if err != nil {
		r.Fail(err)
	}
	p.updateState()
	return r
}

func (r *Replica) describe(image *Image) {
	command := r.Command
	if len(command) == 0 {
		command = image.Entrypoint
	}
	if len(command) == 0 {
		command = []string{"/" + path.Base(r.Container.Name)}
	}
	r.Argv = slices.Concat(command, r.Args, image.Args)
	env := map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/home/nonroot", "HOSTNAME": r.Hostname}
	maps.Copy(env, r.Env)
	maps.Copy(env, image.Env)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		r.Environ = append(r.Environ, name+"="+env[name])
	}
}

// Name implements kube.Replica.
func (r *Replica) Name() string { return r.Pod.Name }

func (r *Replica) emit(phase kube.ProcessPhase, detail string) {
	if r.Workload {
		r.pods.host.Emit(&kube.WorkloadState{Pod: r.Pod, Container: r.Container.Name, Phase: phase, Detail: detail})
	} else {
		r.pods.host.Emit(&kube.ProcessState{Process: r.Name(), Phase: phase, Detail: detail})
	}
}

// emitForOperator drops the events of a workload, so that nothing mistakes it for the controller.
func (r *Replica) emitForOperator(event kube.Event) {
	if !r.Workload {
		r.pods.host.Emit(event)
	}
}

// Who names the process in a sentence.
func (r *Replica) Who() string {
	if r.Workload {
		return "a workload"
	}
	return "the operator"
}

// Fail ends the run with no verdict, with an error that names the process's pod.
func (r *Replica) Fail(err error) {
	r.pods.host.Fail(fmt.Errorf("pod %s/%s: %w", r.Pod.Namespace, r.Name(), err))
}

// Unmodelled adds a note about something that the process was refused, as in "starts the program helm".
func (r *Replica) Unmodelled(what string) {
	r.pods.host.Note(kube.GapNote + r.Who() + " " + what + ", which was refused.")
}

// Exit says that the process has ended by itself.
func (r *Replica) Exit(status int) {
	if r.ended {
		return
	}
	r.flushOutput()
	if r.Workload {
		r.noteExit(status)
	} else if panicked := status == 2 && r.reportCrash(); !panicked && !r.stopping {
		r.checkExit(fmt.Sprint("exited with status ", status), status != 0)
	}
	r.end(fmt.Sprint("with status ", status))
	r.Exited(kube.Exit{Code: int32(status), Message: r.terminationMessage(status)})
}

func (r *Replica) end(how string) {
	p := r.pods
	r.ended = true
	p.running = slices.DeleteFunc(slices.Clone(p.running), func(o *Replica) bool { return o == r })
	if r.part != nil {
		p.last[r.part] = r
	}
	r.abandonOperations()
	r.emit(kube.ProcessExited, how)
	r.endBurst()
	p.updateState()
}

func (r *Replica) kill(why string) (wasRunning bool) {
	if r.ended {
		return false
	}
	if r.process != nil {
		r.process.Kill()
	}
	r.end("killed, because " + why)
	return true
}

const exitKilled = 137

func (r *Replica) crash(excused bool) {
	if r.kill("of a fault") {
		r.Exited(kube.Exit{Code: exitKilled, Excused: excused})
	}
}

// Kill implements kube.Replica.
func (r *Replica) Kill() {
	r.pods.faulted = true
	r.crash(false)
}

// Pause implements kube.Replica.
func (r *Replica) Pause() (resume func()) { return r.hinder(&r.pauses, Process.Pause) }

// Isolate implements kube.Replica.
func (r *Replica) Isolate() (heal func()) { return r.hinder(&r.cuts, Process.Isolate) }

func (r *Replica) hinder(count *int, set func(Process, bool)) (undo func()) {
	r.pods.faulted = true
	add := func(n int) {
		was := *count > 0
		if *count += n; was != (*count > 0) && !r.ended && r.process != nil {
			set(r.process, !was)
			r.pods.updateState()
		}
	}
	add(1)
	release := r.suspendBurst()
	return func() {
		add(-1)
		release()
	}
}

func (r *Replica) hindered() bool { return r.pauses > 0 || r.cuts > 0 || r.view.holding }

// container is a replica as its kubelet sees it.
type container struct{ *Replica }

func (c container) Terminate(why string) {
	if c.ended || c.stopping || c.process == nil {
		return
	}
	c.stopping = true
	c.emit(kube.ProcessStopping, why)
	if c.probeErr != nil && why == kube.StoppedByProbe {
		c.checkExit(fmt.Sprintf("failed its liveness probe (%v)", c.probeErr), true)
	}
	c.process.Terminate()
}

func (c container) Kill(why string) { c.kill(why) }

// staleView is the older state from which a replica's caches are filled.
type staleView struct {
	at, until time.Time
	holding   bool
}

// View must be called before a list or a watch that fills a cache. Unless at is zero, the cache
// must show the cluster as it was at that time, and get no newer event before until.
func (r *Replica) View() (at, until time.Time) {
	p, v := r.pods, &r.view
	// A replica that waits for its Lease has not yet filled the caches that its controllers use.
	if !p.staleView.IsZero() && r.part != nil && r.mayAct() {
		*v = staleView{p.staleView, p.host.Clock.Now().Add(kube.StaleHold), true}
		p.staleView = time.Time{}
		p.updateState()
		p.host.Clock.After(kube.StaleHold, func() {
			v.holding = false
			p.updateState()
		})
	}
	if !v.holding {
		return time.Time{}, time.Time{}
	}
	return v.at, v.until
}
