// Package nodehost is the agent's view of a real node, from a privileged pod
// that has the node's root mounted. It needs systemd and a CRI runtime there.
package nodehost

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/agent"
)

const notesDir = "/var/lib/quorate"

type host struct {
	root, configDir, permitDir, sharedDir, node string
	// proc is where the node's processes are listed.
	proc    string
	started time.Duration
	// run carries out a command that has been set up to run on the node.
	run func(*exec.Cmd) ([]byte, error)
	// noticeTime is how long the kubelet may take to see that a manifest has changed.
	noticeTime time.Duration
	pollEvery  time.Duration
	// runtimeTimeout is how long the container runtime may take to answer, as when it has just been restarted.
	runtimeTimeout time.Duration
	installer      installer
}

func newHost(node string) (*host, error) {
	h := &host{
		root: agent.HostRoot, configDir: agent.ConfigDir, permitDir: agent.PermitDir, sharedDir: agent.SharedDir,
		node: node, proc: "/proc", run: (*exec.Cmd).CombinedOutput,
		noticeTime: 30 * time.Second, pollEvery: 100 * time.Millisecond, runtimeTimeout: 2 * time.Minute,
	}
	// The runtime forks this process before it reports the container as running. The program may begin much later.
	self, err := h.stat("self")
	if err != nil {
		return nil, fmt.Errorf("finding when the container started: %w", err)
	}
	h.started = self.started
	return h, nil
}

func (h *host) path(onNode string) string { return filepath.Join(h.root, onNode) }

func (*host) Now() time.Time { return time.Now() }

func (*host) Uptime() time.Duration { return sinceBoot() }

func (h *host) Started() time.Duration { return h.started }

func (h *host) Permit() (string, types.UID) {
	value, _ := os.ReadFile(filepath.Join(h.permitDir, agent.PermitFile))
	pod, _ := os.ReadFile(filepath.Join(h.permitDir, agent.PodFile))
	return string(value), types.UID(pod)
}

// BootID reads the node's /proc as the kubelet does: where the node is itself
// a container, the pod's own /proc tells of the machine beneath it.
func (h *host) BootID() (string, error) {
	id, err := os.ReadFile(h.path("/proc/sys/kernel/random/boot_id"))
	return strings.TrimSpace(string(id)), err
}

func (h *host) Config() (map[string]string, error) {
	// The kubelet replaces a volume's files together by moving this link.
	dir, err := filepath.EvalSymlinks(filepath.Join(h.configDir, "..data"))
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	config := make(map[string]string, len(entries))
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		config[entry.Name()] = string(content)
	}
	return config, nil
}

func (*host) CopyAgent(path string) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("finding the running program: %w", err)
	}
	program, err := os.Open(self)
	if err != nil {
		return err
	}
	defer program.Close()
	return replaceFile(path, program, 0o755)
}

func (h *host) notePath(name string) string { return h.path(filepath.Join(notesDir, name+".json")) }

func (h *host) ReadNote(name string) ([]byte, error) { return readIfPresent(h.notePath(name)) }

func (h *host) WriteNote(name string, data []byte) error {
	// Not MkdirAll: with no node mounted, a note must fail and not be lost with the pod.
	if err := os.Mkdir(h.path(notesDir), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return replaceFile(h.notePath(name), strings.NewReader(string(data)), 0o600)
}

func (h *host) sharedPath() string { return filepath.Join(h.sharedDir, "admission.json") }

func (h *host) ReadShared() ([]byte, error) { return readIfPresent(h.sharedPath()) }

func (h *host) WriteShared(data []byte) error {
	return replaceFile(h.sharedPath(), strings.NewReader(string(data)), 0o600)
}
