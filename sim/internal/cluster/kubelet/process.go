package kubelet

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// process is the runner of a Program, and implements kube.Waiter for it.
type process struct {
	idle
	spec    *corev1.Container
	program *kube.Program
	env     map[string]string
	message string
	// waiting is set until the program's Await is done.
	waiting bool
}

// exitCoder is an error that chooses its exit code.
type exitCoder interface {
	error
	ExitCode() int
}

// call runs a part of the program, and returns its exit code.
func (p *process) call(f func(kube.Process) error) int32 {
	if f == nil {
		return 0
	}
	err := f(p)
	if err == nil {
		return 0
	}
	p.message = err.Error()
	if coder, ok := errors.AsType[exitCoder](err); ok && coder.ExitCode() != 0 {
		return int32(coder.ExitCode())
	}
	return 1
}

func (p *process) finish() int32      { return p.call(p.program.Finish) }
func (p *process) kill(string) string { return p.message }

func (p *process) Now() time.Time            { return p.w.local(p.w.Now()) }
func (p *process) Pod() *corev1.Pod          { return p.w.pod }
func (p *process) SetMessage(message string) { p.message = message }
func (p *process) BootID() string            { return p.w.bootID }

func (p *process) Env(name string) string { return p.env[name] }

func (p *process) Mount(at string) map[string]string {
	for _, mount := range p.spec.VolumeMounts {
		if path.Clean(mount.MountPath) != path.Clean(at) {
			continue
		}
		if mount.SubPath != "" || mount.SubPathExpr != "" {
			p.w.Fail(kube.NotModelled("reading %s in pod %s/%s, which is a subPath mount", at, p.w.pod.Namespace, p.w.pod.Name))
		}
		for i := range p.w.pod.Spec.Volumes {
			switch v := &p.w.pod.Spec.Volumes[i]; {
			case v.Name != mount.Name:
			case v.DownwardAPI != nil:
				return p.w.downwardFiles(p.w.downwardPod, v.DownwardAPI.Items)
			default:
				before := p.w.files[v.Name]
				if p.w.mount(v); before != nil && !maps.Equal(before, p.w.files[v.Name]) {
					p.w.Unmodelled(p.w.pod, "a running program sees an edit of a mounted ConfigMap or Secret at once, and not up to a minute later")
				}
				return maps.Clone(p.w.files[v.Name])
			}
		}
	}
	return nil
}

func (p *process) ReadFile(name string) ([]byte, bool) {
	content, found := p.w.disk[path.Clean(name)]
	return slices.Clone(content), found
}

func (p *process) WriteFile(name string, content []byte) {
	if p.w.disk == nil {
		p.w.disk = map[string][]byte{}
	}
	p.w.disk[path.Clean(name)] = slices.Clone(content)
}

func (p *process) Reboot() {
	p.Report(kube.EffectReboot, "", nil)
	p.w.After(0, p.w.reboot)
}

func (p *process) RestartService(name string) { p.Report(kube.EffectRestartService, name, nil) }

func (p *process) RestartStaticPod(name string) error {
	w := p.staticPod(name)
	if w == nil {
		return fmt.Errorf("restarting static pod %q: node %s has none of that name", name, p.w.name)
	}
	p.Report(kube.EffectRestartStaticPod, name, nil)
	w.restart()
	return nil
}

func (p *process) StaticPodStartedAt(name string) (at time.Time, found bool) {
	w := p.staticPod(name)
	if w == nil {
		return at, false
	}
	for i := range w.containers {
		if c := &w.containers[i]; c.startedAt.After(at) {
			at = c.startedAt
		}
	}
	return w.local(at), true
}

func (p *process) staticPod(name string) *worker {
	for _, w := range p.w.workers.Values() {
		if w.static && w.pod.Name == name+"-"+p.w.name {
			return w
		}
	}
	return nil
}

func (p *process) Report(effect kube.EffectType, name string, data map[string]string) {
	p.w.emit(&kube.Effect{Type: effect, Pod: p.w.pod, Name: name, Data: maps.Clone(data)})
}
