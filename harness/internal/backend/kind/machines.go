package kind

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/backend/kind/kindcluster"
	"github.com/quorate-dev/quorate/harness/internal/backend/live"
	"github.com/quorate-dev/quorate/sim/kube"
)

// machines implements kube.Machines. It lives on the run's loop.
type machines struct {
	ctx          context.Context
	host         live.Host
	spec         *backend.Spec
	byName       map[string]*machine
	placeholders map[string]bool
	// containers holds each container that was seen running, by the ID that its runtime gave it.
	containers map[string]*container
	faults     kube.PodFaults
}

type machine struct {
	*kindcluster.Node
	on bool
	// outages counts the calls to PowerOff that no PowerOn has matched yet.
	outages int
	// boot counts how often the machine has been powered on again.
	boot int
	// has holds the placeholder images that the machine has been given.
	has map[string]bool
	// manifests holds the static pods that the harness put there, by name.
	manifests map[string]*corev1.Pod
	// privileged is the last pod on the machine that ran a real program with privileges. It is blamed for reboots.
	privileged *corev1.Pod
}

func newMachines(ctx context.Context, host live.Host, spec *backend.Spec, nodes []*kindcluster.Node) *machines {
	p := &machines{
		ctx: ctx, host: host, spec: spec,
		byName: map[string]*machine{}, placeholders: map[string]bool{}, containers: map[string]*container{},
	}
	for _, node := range nodes {
		m := &machine{Node: node, on: true, has: map[string]bool{}, manifests: map[string]*corev1.Pod{}}
		p.byName[node.Name] = m
		p.watch(m)
	}
	host.Subscribe(p.changed)
	return p
}

// check ends the run on an error. Any goroutine may call it.
func (p *machines) check(err error) {
	if err != nil && p.ctx.Err() == nil {
		p.host.Fail(err)
	}
}

func (p *machines) named(node string) (*machine, error) {
	if m := p.byName[node]; m != nil {
		return m, nil
	}
	return nil, fmt.Errorf("the kind cluster has no machine %s", node)
}

// PowerOff implements kube.Machines.
func (p *machines) PowerOff(node string) error {
	m, err := p.named(node)
	if err != nil {
		return err
	}
	if m.outages++; !m.on {
		return nil
	}
	m.on = false
	if err := m.PowerOff(p.ctx); err != nil {
		return fmt.Errorf("powering %s off: %w", node, err)
	}
	p.host.Emit(&kube.Effect{Type: kube.EffectPowerOff, Node: node})
	return nil
}

// PowerOn implements kube.Machines.
func (p *machines) PowerOn(node string) error {
	m, err := p.named(node)
	if err != nil || m.on {
		return err
	}
	if m.outages--; m.outages > 0 {
		return nil
	}
	if err := m.PowerOn(p.ctx); err != nil {
		return fmt.Errorf("powering %s on: %w", node, err)
	}
	m.on, m.privileged = true, nil
	m.boot++
	p.host.Emit(&kube.Effect{Type: kube.EffectPowerOn, Node: node})
	p.watch(m)
	p.addPlaceholders()
	return nil
}

// watch notices a machine rebooting itself during its present boot.
func (p *machines) watch(m *machine) {
	boot := m.boot
	go func() {
		err := m.AwaitReboot(p.ctx)
		p.host.Post(func() {
			switch {
			case !m.on || m.boot != boot:
			case err != nil:
				p.check(err)
			default:
				p.reboot(m, m.privileged)
			}
		})
	}()
}

// reboot keeps the machine off for the scenario's reboot time, on top of what its start really takes.
func (p *machines) reboot(m *machine, by *corev1.Pod) {
	p.report(m, by, kube.EffectReboot, "", nil)
	p.check(p.PowerOff(m.Name))
	p.host.After(p.spec.Timing.Reboot, func() { p.check(p.PowerOn(m.Name)) })
}

func (p *machines) report(m *machine, by *corev1.Pod, effect kube.EffectType, name string, data map[string]string) {
	e := &kube.Effect{Type: effect, Node: m.Name, Name: name, Data: data}
	if by != nil {
		e.Pod = by
	}
	p.host.Emit(e)
}
