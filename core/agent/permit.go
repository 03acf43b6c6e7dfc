package agent

import (
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// AnnotationPermit on a pod holds an encoded Permit. The downward API carries it to the agent.
	AnnotationPermit = "quorate.dev/permit"
	// PermitValidity is how long after the start of a check the machine may act on it.
	PermitValidity = 9 * time.Second
	// FirstPermitTimeout is how long the agent waits for its first permit before it gives up.
	FirstPermitTimeout = 30 * time.Second

	// ContainerAdmit and ContainerInterrupt name the containers that wait for a permit.
	ContainerAdmit     = "admit"
	ContainerInterrupt = "interrupt"
)

const permitVersion = 1

// Permit lets one pod disrupt its node for a few seconds.
//
// It compares no clocks. The operator counts from when it first saw the pod's
// agent run, and the agent counts from its own start, which was earlier. So a
// permit expires on the node no later than the operator meant it to.
type Permit struct {
	Version int `json:"v"`
	// Pod and BootID keep a copy of the pod, or a later boot, from using it.
	Pod    types.UID `json:"pod"`
	BootID string    `json:"bootID"`
	// Until is when it expires, counted from the start of the container that waits for it.
	Until time.Duration `json:"until"`
}

// Encode returns the value of AnnotationPermit.
func (p Permit) Encode() (string, error) {
	p.Version = permitVersion
	data, err := json.Marshal(p)
	if err != nil {
		return "", fmt.Errorf("encoding a permit: %w", err)
	}
	return string(data), nil
}

// ParsePermit reads the value of AnnotationPermit.
func ParsePermit(value string) (Permit, error) {
	var p Permit
	if err := json.Unmarshal([]byte(value), &p); err != nil {
		return Permit{}, fmt.Errorf("reading a permit: %w", err)
	}
	if p.Version != permitVersion {
		return Permit{}, fmt.Errorf("the permit has version %d, and this agent reads version %d", p.Version, permitVersion)
	}
	return p, nil
}

// Asking reports whether the container that waits for a pod's first permit is running.
func Asking(pod *corev1.Pod) bool {
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			if c := &statuses[i]; c.State.Running != nil && (c.Name == ContainerAdmit || c.Name == ContainerInterrupt) {
				return true
			}
		}
	}
	return false
}
