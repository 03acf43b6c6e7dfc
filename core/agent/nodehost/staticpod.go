package nodehost

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
	"k8s.io/utils/ptr"
)

// staticPod is a static pod as the container runtime has it.
type staticPod struct {
	*manifest
	runtime cri.RuntimeServiceClient
	node    string
}

// RestartStaticPod stops the containers, and the kubelet starts them again. Moving
// the manifest away and back would leave the pod down for good if the agent died in between.
func (h *host) RestartStaticPod(ctx context.Context, name string, permitted func() error) error {
	return h.withStaticPod(ctx, name, func(p staticPod) error {
		if policy := p.pod.Spec.RestartPolicy; policy != "" && policy != corev1.RestartPolicyAlways {
			return fmt.Errorf("its restartPolicy is %s, so the kubelet might not start it again", policy)
		}
		running, err := p.containersBefore(ctx, h.Now())
		if err != nil {
			return err
		}
		return p.stop(ctx, running, permitted)
	})
}

func (h *host) AwaitStaticPod(ctx context.Context, name string, permitted func() error) error {
	return h.withStaticPod(ctx, name, func(p staticPod) error {
		deadline := p.written.Add(h.noticeTime + time.Duration(p.grace())*time.Second)
		return wait.PollUntilContextCancel(ctx, h.pollEvery, true, func(ctx context.Context) (bool, error) {
			old, err := p.containersBefore(ctx, p.written)
			if err != nil || len(old) == 0 || h.Now().Before(deadline) {
				return len(old) == 0, err
			}
			// The kubelet saw no difference, as when a default is spelt out, but the pod still has to be restarted.
			return true, p.stop(ctx, old, permitted)
		})
	})
}

func (h *host) withStaticPod(ctx context.Context, name string, use func(staticPod) error) error {
	if h.node == "" {
		return errors.New("the pod was not told its node's name")
	}
	m, err := h.findManifest(name)
	if err != nil {
		return err
	}
	if m == nil {
		return fmt.Errorf("node %s has no valid manifest of a static pod %s", h.node, name)
	}
	runtime, err := h.connect(ctx, h.runtimeTimeout)
	if err != nil {
		return err
	}
	defer runtime.close()
	return use(staticPod{manifest: m, runtime: runtime, node: h.node})
}

func (p staticPod) grace() int64 {
	return ptr.Deref(p.pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
}

// containersBefore lists the pod's running containers that were made before a time.
func (p staticPod) containersBefore(ctx context.Context, t time.Time) ([]*cri.Container, error) {
	list, err := p.runtime.ListContainers(ctx, &cri.ListContainersRequest{Filter: &cri.ContainerFilter{
		State: &cri.ContainerStateValue{State: cri.ContainerState_CONTAINER_RUNNING},
		LabelSelector: map[string]string{
			"io.kubernetes.pod.name":      p.pod.Name + "-" + p.node,
			"io.kubernetes.pod.namespace": p.pod.Namespace,
		},
	}}, grpc.WaitForReady(true)) // The runtime may be restarted during a long wait.
	if err != nil {
		return nil, fmt.Errorf("listing its containers: %w", err)
	}
	return slices.DeleteFunc(list.GetContainers(), func(c *cri.Container) bool {
		return c.GetCreatedAt() >= t.UnixNano()
	}), nil
}

func (p staticPod) stop(ctx context.Context, containers []*cri.Container, permitted func() error) error {
	if err := permitted(); err != nil {
		return err
	}
	errs := make([]error, len(containers))
	var stopping sync.WaitGroup
	for i, c := range containers {
		stopping.Go(func() {
			if _, err := p.runtime.StopContainer(ctx, &cri.StopContainerRequest{ContainerId: c.GetId(), Timeout: p.grace()}); err != nil {
				errs[i] = fmt.Errorf("stopping container %s: %w", c.GetMetadata().GetName(), err)
			}
		})
	}
	stopping.Wait()
	return errors.Join(errs...)
}
