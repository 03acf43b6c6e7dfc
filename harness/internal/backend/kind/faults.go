package kind

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// injectedExit is the exit code that a fault gives a container.
type injectedExit int32

func (injectedExit) Error() string   { return "the scenario made it fail" }
func (e injectedExit) ExitCode() int { return int(e) }

func (p *machines) exitOf(pod *corev1.Pod) error {
	for _, f := range p.faultsOf(kube.FailExit, pod) {
		if f.ExitCode != 0 {
			return injectedExit(f.ExitCode)
		}
	}
	return injectedExit(1)
}

var (
	errRealReboot = errors.New("a real machine cannot be kept from rebooting; the modes here are Slow, NeverReturns and DiesLater")
	errOneClock   = errors.New("all nodes share the host's clock")
	errNoShutdown = errors.New("a node's container is killed, so its kubelet hears of no shutdown")
	errNoPause    = errors.New("a node's container is never frozen")
	errNoUnready  = errors.New("a real kubelet cannot be told to report that it is not ready")
)

// DropReboots implements kube.Machines, by ending the run without a verdict.
func (p *machines) DropReboots(func(string) bool) (heal func()) {
	p.check(errRealReboot)
	return func() {}
}

// SkewClock implements kube.Machines, by refusing.
func (*machines) SkewClock(string, time.Duration) error { return errOneClock }

// ShutDown implements kube.Machines, for kubelets that have no grace period.
func (*machines) ShutDown(_ string, then func()) error {
	then()
	return nil
}

// MakeUnready implements kube.Machines, by refusing.
func (*machines) MakeUnready(string) (heal func(), err error) { return nil, errNoUnready }

// Pause implements kube.Machines, by refusing.
func (*machines) Pause(string) (resume func(), err error) { return nil, errNoPause }

// FailPods implements kube.Machines, for placeholder containers.
func (p *machines) FailPods(fault kube.PodFault) (heal func()) {
	p.faults = append(p.faults, &fault)
	for _, c := range p.containers {
		p.applyFaults(c)
	}
	return func() {
		p.faults = slices.DeleteFunc(p.faults, func(f *kube.PodFault) bool { return f == &fault })
		for _, c := range p.containers {
			if c.slowed && c.alive() && len(p.faultsOf(kube.FailSlowStop, c.pod)) == 0 {
				c.slowed = false
				c.inside(`rm -f "$root/dev/quorate-slow"`)
			}
		}
	}
}

func (p *machines) faultsOf(mode kube.PodFailure, pod *corev1.Pod) []*kube.PodFault {
	return slices.DeleteFunc(slices.Clone(p.faults), func(f *kube.PodFault) bool { return f.Mode != mode || !f.Matches(pod) })
}

// bites reports whether a fault of that mode holds for the pod, and tells each such fault so.
func (p *machines) bites(mode kube.PodFailure, pod *corev1.Pod) bool {
	faults := p.faultsOf(mode, pod)
	for _, f := range faults {
		if f.OnEffect != nil {
			f.OnEffect()
		}
	}
	return len(faults) > 0
}

func (p *machines) applyFaults(c *container) {
	if !c.alive() || !slices.ContainsFunc(p.faults, func(f *kube.PodFault) bool { return f.Matches(c.pod) }) {
		return
	}
	if !slices.ContainsFunc(c.pod.Spec.Containers, func(c corev1.Container) bool { return driven(&c) }) {
		p.check(fmt.Errorf("failPods matches %s, which runs a real program: on kind only placeholders can be made to fail", kube.KeyOf(c.pod)))
	}
	switch {
	case !driven(c.spec):
	// One that finishes fails when its time is up.
	case !c.finishes && p.bites(kube.FailExit, c.pod):
		c.exit(p.exitOf(c.pod))
	case !c.slowed && len(p.faultsOf(kube.FailSlowStop, c.pod)) > 0:
		c.slowed = true
		c.inside(`: >"$root/dev/quorate-slow"`)
	}
}
