package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"
)

const (
	// OrderEnv is the environment variable that holds an encoded Order.
	OrderEnv = "QUORATE_ORDER"
	// NodeEnv is the environment variable that holds the node's name.
	NodeEnv = "QUORATE_NODE"
	// Binary is where the operator's image keeps its program. Its subcommand "agent" runs an order.
	Binary = "/quorate-operator"
	// CopyPath is where ActionCopy puts that program, on a volume that the pod's containers share.
	CopyPath = SharedDir + "/quorate-operator"
	// HostRoot is where the node's root file system is mounted.
	HostRoot = "/host"
	// ConfigDir is where the rollout's config is mounted.
	ConfigDir = "/quorate/config"
	// PermitDir is where the downward API puts the files PermitFile and PodFile.
	PermitDir = "/quorate/permit"
	// PermitFile holds the pod's AnnotationPermit, and PodFile its UID.
	PermitFile = "permit"
	PodFile    = "uid"
	// SharedDir is where the volume of CopyPath is mounted.
	SharedDir = "/quorate/bin"

	// ContainerGuard names the sidecar that freezes the container ContainerInstall while the pod has no valid permit.
	ContainerGuard   = "guard"
	ContainerInstall = "install"
)

const (
	orderVersion = 2
	// An order of versionWithoutPermits is valid until its Expires. Pods that an earlier release created may still carry one.
	versionWithoutPermits = 1
)

// Action is what an order asks for.
type Action string

const (
	// ActionCopy copies the agent to CopyPath.
	ActionCopy Action = "Copy"
	// ActionAdmit lets the installer start, once it has a permit and if the right config is mounted.
	ActionAdmit Action = "Admit"
	// ActionGuard freezes the installer whenever the permit has expired.
	ActionGuard Action = "Guard"
	// ActionInterrupt reboots the node, or restarts services and static pods.
	ActionInterrupt Action = "Interrupt"
)

// Order is the operator's instruction to the agent.
type Order struct {
	Version  int    `json:"v"`
	Action   Action `json:"action"`
	Rollout  string `json:"rollout,omitempty"`
	Revision int64  `json:"revision,omitempty"`
	// Installation identifies one run of the installer. The interrupt that follows
	// carries the same value however often it is ordered, and is carried out once.
	Installation string `json:"installation,omitempty"`
	// Expires is the start deadline of an order of version 1. Later versions wait for a Permit instead.
	Expires time.Time `json:"expires,omitzero"`
	// ConfigHash is the HashConfig of what must be mounted.
	ConfigHash string `json:"configHash,omitempty"`
	// Reboot asks for a reboot, provided that the node is still in the boot BootID.
	Reboot   bool     `json:"reboot,omitempty"`
	BootID   string   `json:"bootID,omitempty"`
	Services []string `json:"services,omitempty"`
	// StaticPods are to be restarted. With ActionAdmit they are those that the installer may restart itself.
	StaticPods []string `json:"staticPods,omitempty"`
	// Guarded are those of an installer's StaticPods that are members of a quorum.
	Guarded []string `json:"guarded,omitempty"`
}

// Encode returns the value of OrderEnv.
func (o Order) Encode() (string, error) {
	o.Version = orderVersion
	data, err := json.Marshal(o)
	if err != nil {
		return "", fmt.Errorf("encoding the order: %w", err)
	}
	return string(data), nil
}

var (
	unitName   = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9:_.@\\-]*$`)
	objectName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)
)

// ParseOrder reads the value of OrderEnv. It refuses names that a Host could
// mistake for a path or an option.
func ParseOrder(value string) (Order, error) {
	var o Order
	if err := json.Unmarshal([]byte(value), &o); err != nil {
		return Order{}, fmt.Errorf("reading the order in %s: %w", OrderEnv, err)
	}
	if o.Version != orderVersion && o.Version != versionWithoutPermits {
		return Order{}, fmt.Errorf("the order has version %d, and this agent reads versions %d and %d", o.Version, versionWithoutPermits, orderVersion)
	}
	if o.Action != ActionCopy && !objectName.MatchString(o.Rollout) {
		return Order{}, fmt.Errorf("the order's rollout %q is not a valid object name", o.Rollout)
	}
	for _, name := range o.Services {
		if !unitName.MatchString(name) {
			return Order{}, fmt.Errorf("the order's service %q is not a valid unit name", name)
		}
	}
	for _, name := range slices.Concat(o.StaticPods, o.Guarded) {
		if !objectName.MatchString(name) {
			return Order{}, fmt.Errorf("the order's static pod %q is not a valid pod name", name)
		}
	}
	return o, nil
}

// HashConfig digests a whole config.
func HashConfig(config map[string]string) string {
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(config)) {
		text = fmt.Appendf(text, "%d:%s%d:%s", len(key), key, len(config[key]), config[key])
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}
