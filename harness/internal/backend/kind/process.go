package kind

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// process implements kube.Waiter on a real node.
type process struct{ *container }

func (p process) Now() time.Time            { return p.machines.host.Now() }
func (p process) Pod() *corev1.Pod          { return p.pod }
func (p process) SetMessage(message string) { p.message = message }
func (p process) Reboot()                   { p.rebootAsked = true }

func (p process) Monotonic() time.Duration { return p.Now().Sub(p.pod.CreationTimestamp.Time) }

// Hold signals the container's first process. In a placeholder, no other process does anything.
func (p process) Hold(name string, held bool) {
	signal := "-CONT"
	if held {
		signal = "-STOP"
	}
	for _, c := range p.machines.containers {
		if c.pod.UID == p.pod.UID && c.spec.Name == name && c.alive() {
			c.inside(`kill "$1" "$pid"`, signal)
		}
	}
}

func (p process) Env(name string) string {
	for variable := range strings.SplitSeq(string(p.inside(`cat "/proc/$pid/environ"`)), "\x00") {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

func (p process) Mount(dir string) map[string]string {
	archive := p.inside(`test ! -d "$root$1/..data" || tar -C "$root$1/..data" -c .`, dir)
	if len(archive) == 0 {
		return nil
	}
	files := map[string]string{}
	for reader := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(reader)
		}
		if err != nil {
			p.machines.check(fmt.Errorf("reading %s in %s: %w", dir, kube.KeyOf(p.pod), err))
			return nil
		}
		if header.Typeflag == tar.TypeReg {
			files[path.Clean(header.Name)] = string(content)
		}
	}
}

func (p process) BootID() string {
	id, _ := p.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

func (p process) ReadFile(name string) (content []byte, found bool) {
	output, err := p.machine.Shell(p.machines.ctx, nil, `if test -f "$1"; then echo; cat -- "$1"; fi`, name)
	p.machines.check(err)
	return bytes.CutPrefix(output, []byte("\n"))
}

func (p process) WriteFile(name string, content []byte) {
	p.machines.check(p.machine.WriteFile(p.machines.ctx, name, content))
}

// RestartService restarts the unit if the node has it. Most services in scenarios are only names.
func (p process) RestartService(name string) {
	_, err := p.machine.Shell(p.machines.ctx, nil, `if systemctl is-active --quiet -- "$1"; then systemctl restart -- "$1"; fi`, name)
	p.machines.check(err)
	p.Report(kube.EffectRestartService, name, nil)
}

// RestartStaticPod replaces the live manifest, as a real installer does, and the kubelet does the rest.
func (p process) RestartStaticPod(name string) error {
	manifest := p.machine.manifests[name].DeepCopy()
	if manifest == nil {
		return fmt.Errorf("node %s has no static pod %s", p.machine.Name, name)
	}
	for _, c := range p.machines.containers {
		if c.machine == p.machine && c.static() && staticName(c.pod) == name {
			c.ended = true
		}
	}
	manifest.Annotations = map[string]string{"quorate.dev/replaced-at": p.Now().Format(time.RFC3339Nano)}
	p.machines.check(p.machines.writeManifest(p.machine, manifest))
	p.Report(kube.EffectRestartStaticPod, name, nil)
	return nil
}

func (p process) StaticPodStartedAt(name string) (at time.Time, found bool) {
	manifest := p.machine.manifests[name]
	if manifest == nil {
		return time.Time{}, false
	}
	key := kube.Key{Kind: kube.PodKind, Namespace: manifest.Namespace, Name: name + "-" + p.machine.Name}
	if mirror, ok := p.machines.host.Get(key).(*corev1.Pod); ok {
		for i := range mirror.Status.ContainerStatuses {
			if running := mirror.Status.ContainerStatuses[i].State.Running; running != nil && running.StartedAt.After(at) {
				at = running.StartedAt.Time
			}
		}
	}
	return at, true
}

func (p process) Report(effect kube.EffectType, name string, data map[string]string) {
	p.machines.report(p.machine, p.pod, effect, name, data)
}
