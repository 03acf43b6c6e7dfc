package machine

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/sim/kube"
)

// host is the agent's Host on a simulated machine. Nothing on it takes time.
type host struct {
	process kube.Waiter
	started time.Duration
}

var _ agent.Host = host{}

// The stand-ins keep to a folder of their own, since the machine may be a real one.
func manifestPath(name string) string { return "/var/lib/quorate-test/manifests/" + name }
func notePath(name string) string     { return "/var/lib/quorate-test/notes/" + name }

func (h host) Now() time.Time                     { return h.process.Now() }
func (h host) BootID() (string, error)            { return h.process.BootID(), nil }
func (h host) Config() (map[string]string, error) { return h.process.Mount(agent.ConfigDir), nil }
func (host) CopyAgent(string) error               { return nil }

func (h host) Uptime() time.Duration           { return h.process.Monotonic() }
func (h host) Started() time.Duration          { return h.started }
func (host) CanHold(context.Context) error     { return nil }
func (host) ReloadUnits(context.Context) error { return nil }

func (h host) Permit() (string, types.UID) {
	files := h.process.Mount(agent.PermitDir)
	return files[agent.PermitFile], types.UID(files[agent.PodFile])
}

func (h host) sharedPath() string { return "/var/lib/quorate-test/pods/" + string(h.process.Pod().UID) }

func (h host) ReadShared() ([]byte, error) {
	data, _ := h.process.ReadFile(h.sharedPath())
	return data, nil
}

func (h host) WriteShared(data []byte) error {
	h.process.WriteFile(h.sharedPath(), data)
	return nil
}

func (h host) HoldInstaller(_ context.Context, held bool) error {
	h.process.Hold(agent.ContainerInstall, held)
	return nil
}

func (h host) ReadNote(name string) ([]byte, error) {
	data, _ := h.process.ReadFile(notePath(name))
	return data, nil
}

func (h host) WriteNote(name string, data []byte) error {
	h.process.WriteFile(notePath(name), data)
	return nil
}

func (h host) Reboot(context.Context) error {
	h.process.Reboot()
	return nil
}

func (h host) RestartService(_ context.Context, unit string) error {
	h.process.RestartService(unit)
	return nil
}

func (h host) StaticPodDigest(name string) (string, error) {
	if _, runs := h.process.StaticPodStartedAt(name); !runs {
		return "", nil
	}
	manifest, _ := h.process.ReadFile(manifestPath(name))
	return "manifest " + string(manifest), nil
}

func (h host) RestartStaticPod(_ context.Context, name string, permitted func() error) error {
	if err := permitted(); err != nil {
		return err
	}
	return h.process.RestartStaticPod(name)
}

// AwaitStaticPod does not wait, so the operator meets the worst case: a pod that is still stopping, and reads Ready.
func (host) AwaitStaticPod(context.Context, string, func() error) error { return nil }
