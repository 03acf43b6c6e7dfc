package nodehost

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

func (h *host) Reboot(ctx context.Context) error { return h.systemctl(ctx, "reboot") }

func (h *host) ReloadUnits(ctx context.Context) error { return h.systemctl(ctx, "daemon-reload") }

func (h *host) RestartService(ctx context.Context, unit string) error {
	return h.systemctl(ctx, "restart", "--", unit)
}

// systemctl runs the node's own, which is sure to suit the node's systemd.
func (h *host) systemctl(ctx context.Context, args ...string) error {
	program, err := h.firstPresent("systemctl", "/usr/bin/systemctl", "/bin/systemctl")
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program, append([]string{"--no-ask-password"}, args...)...)
	cmd.Dir = "/"
	// Where it suspects a chroot, systemctl otherwise does nothing and succeeds.
	cmd.Env = []string{"SYSTEMD_IGNORE_CHROOT=1"}
	// A reboot otherwise becomes a kexec if a kernel is loaded, which skips the boot loader and
	// the firmware, or a soft reboot if /run/nextroot exists, which keeps the kernel and its boot ID.
	cmd.Env = append(cmd.Env, "SYSTEMCTL_SKIP_AUTO_KEXEC=1", "SYSTEMCTL_SKIP_AUTO_SOFT_REBOOT=1")
	if err := confine(cmd, h.root); err != nil {
		return err
	}
	if output, err := h.run(cmd); err != nil {
		return fmt.Errorf("systemctl %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return nil
}

// firstPresent returns the first of the paths that exists on the node.
func (h *host) firstPresent(what string, paths ...string) (string, error) {
	for _, path := range paths {
		if _, err := os.Lstat(h.path(path)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("the node mounted at %s has no %s: looked for %s", h.root, what, strings.Join(paths, ", "))
}
