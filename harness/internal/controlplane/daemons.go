package controlplane

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/controlplane/assets"
)

// probe is the name of the objects that show when the daemons are working. They serve no
// health endpoint here, and a healthy daemon may still be filling its caches.
const probe = "quorate-probe"

func (p *ControlPlane) startDaemons(ctx context.Context, opts Options) error {
	c, err := client.New(p.Config, client.Options{})
	if err != nil {
		return err
	}
	if opts.ControllerManager {
		flags := map[string]string{
			// These two would sign requests and annotate nodes, which the simulator does not.
			"controllers": "*,-csrsigning,-ttl",
			// This is the key with which envtest has the API server check tokens.
			"service-account-private-key-file": filepath.Join(p.workspace.path("certs"), "sa-signer.key"),
			// The default lies outside the workspace, and is created if it is missing.
			"flex-volume-plugin-dir": p.workspace.path("flexvolume"),
			"kube-api-qps":           "200",
			"kube-api-burst":         "400",
		}
		maps.Copy(flags, opts.ControllerManagerFlags)
		if err := p.spawn(assets.ControllerManager, flags); err != nil {
			return err
		}
	}
	if opts.Scheduler {
		if err := p.spawn(assets.Scheduler, nil); err != nil {
			return err
		}
		if err := p.awaitScheduler(ctx, c); err != nil {
			return fmt.Errorf("waiting for the scheduler: %w", err)
		}
	}
	if opts.ControllerManager {
		if err := p.awaitCollector(ctx, c); err != nil {
			return fmt.Errorf("waiting for the controller manager: %w", err)
		}
	}
	return nil
}

func (p *ControlPlane) spawn(program string, flags map[string]string) error {
	args := []string{"--kubeconfig=" + p.Kubeconfig, "--leader-elect=false", "--secure-port=0"}
	for name, value := range flags {
		args = append(args, "--"+name+"="+value)
	}
	cmd := detached(p.workspace.launcher(program), args...)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", program, err)
	}
	p.daemons.Go(func() {
		_ = cmd.Wait()
		p.died <- fmt.Errorf("%s ended (%s)%s", program, cmd.ProcessState, p.workspace.logTail(program))
	})
	return nil
}

// awaitScheduler waits for the scheduler to find no node for a pod.
func (p *ControlPlane) awaitScheduler(ctx context.Context, c client.Client) error {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: probe, Namespace: metav1.NamespaceDefault},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: probe, Image: "localhost/" + probe}}},
	}
	err := p.await(ctx, func(ctx context.Context) (bool, error) {
		if pod.UID == "" {
			// It is refused until the controller manager has made its service account.
			if err := c.Create(ctx, pod); !apierrors.IsForbidden(err) {
				return false, err
			}
			return false, nil
		}
		err := c.Get(ctx, client.ObjectKeyFromObject(pod), pod)
		return len(pod.Status.Conditions) > 0, err
	})
	if err != nil {
		return err
	}
	return c.Delete(ctx, pod)
}

// awaitCollector waits for the garbage collector, which needs a cache of every
// kind and so is the last controller to start, to remove an orphan.
func (p *ControlPlane) awaitCollector(ctx context.Context, c client.Client) error {
	orphan := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name: probe, Namespace: metav1.NamespaceDefault,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Secret", Name: probe, UID: probe}},
	}}
	if err := c.Create(ctx, orphan); err != nil {
		return err
	}
	return p.await(ctx, func(ctx context.Context) (bool, error) {
		err := c.Get(ctx, client.ObjectKeyFromObject(orphan), orphan)
		return err != nil, client.IgnoreNotFound(err)
	})
}

func (p *ControlPlane) await(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		select {
		case err := <-p.died:
			return false, err
		default:
			return done(ctx)
		}
	})
}
