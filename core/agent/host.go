package agent

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Host is the node, as one container sees it.
type Host interface {
	// Now is the node's time.
	Now() time.Time
	// Uptime reads a clock that is never set, and that the pod's containers share.
	Uptime() time.Duration
	// Started is an Uptime no later than the first at which the kubelet could report this container as running.
	Started() time.Duration
	// Permit returns the files in PermitDir. One that cannot be read is empty.
	Permit() (value string, pod types.UID)
	// BootID is the value that the kubelet reports as status.nodeInfo.bootID.
	BootID() (string, error)
	// Config returns the files mounted at ConfigDir, by name.
	Config() (map[string]string, error)
	// CopyAgent writes the running program to path, executable by anyone.
	CopyAgent(path string) error

	// ReadNote returns what WriteNote last stored under a name, or nothing.
	ReadNote(name string) ([]byte, error)
	// WriteNote stores data on the node, atomically and so that it survives a reboot.
	// The name is a rollout's, and is safe as a file name.
	WriteNote(name string, data []byte) error

	// ReadShared returns what a container of this pod last gave to WriteShared, or nothing.
	ReadShared() ([]byte, error)
	WriteShared(data []byte) error
	// CanHold returns an error if HoldInstaller could not work on this node.
	CanHold(ctx context.Context) error
	// HoldInstaller freezes or thaws the pod's container ContainerInstall, if that is running.
	HoldInstaller(ctx context.Context, held bool) error

	// Reboot asks the node to reboot. It may return before the node goes down.
	Reboot(ctx context.Context) error
	// ReloadUnits makes systemd read its unit files again.
	ReloadUnits(ctx context.Context) error
	// RestartService restarts a systemd unit, and returns once it has started.
	RestartService(ctx context.Context, unit string) error

	// StaticPodDigest identifies the content of a static pod's live manifest: it
	// changes when the kubelet would restart the pod. It is empty if there is no manifest.
	StaticPodDigest(name string) (string, error)
	// RestartStaticPod restarts a static pod, and returns once the old one has stopped.
	// It calls permitted just before it stops anything, and returns that error instead.
	RestartStaticPod(ctx context.Context, name string, permitted func() error) error
	// AwaitStaticPod returns once the pod of an earlier manifest no longer runs.
	// If the kubelet does not stop that pod, it does as RestartStaticPod.
	AwaitStaticPod(ctx context.Context, name string, permitted func() error) error
}
