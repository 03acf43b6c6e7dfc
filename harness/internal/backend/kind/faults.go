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
	remove := p.faults.Add(&fault)
	for _, c := range p.containers {
		p.applyFaults(c)
	}
	return func() {
		remove()
		for _, c := range p.containers {
			if c.slowed && c.alive() && !p.faults.Match(c.pod, kube.FailSlowStop) {
				c.slowed = false
				c.inside(`rm -f "$root/dev/quorate-slow"`)
			}
		}
	}
}

func (p *machines) applyFaults(c *container) {
	if !c.alive() || !slices.ContainsFunc(p.faults, func(f *kube.PodFault) bool { return f.Matches(c.pod) }) {
		return
	}
	if !slices.ContainsFunc(c.pod.Spec.Containers, func(c corev1.Container) bool { return runsPlaceholder(&c) }) {
		p.check(fmt.Errorf("failPods matches %s, which runs a real program: on kind only placeholders can be made to fail", kube.KeyOf(c.pod)))
	}
	switch {
	case !runsPlaceholder(c.spec):
	// A container that exits by itself fails only when its time is up.
	case !c.finishes && p.faults.TakeEffect(c.pod, kube.FailExit):
		c.exit(injectedExit(p.faults.ExitCode(c.pod)))
	case !c.slowed && p.faults.Match(c.pod, kube.FailSlowStop):
		c.slowed = true
		c.inside(`: >"$root/dev/quorate-slow"`)
	}
}
