package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/internal/pods"
)

type configState int

const (
	configUnknown configState = iota
	configSynced
	configDeferred
	configUnwritten
)

func rolloutOfConfigMap(name string) (string, bool) {
	return strings.CutSuffix(name, v1alpha1.ConfigMapName(""))
}

// readConfig returns a rollout's ConfigMap, or nil, and whether it holds the spec's config.
func (c *Controller) readConfig(ctx context.Context, rollout *v1alpha1.NodeRollout) (*corev1.ConfigMap, bool, error) {
	cm, err := kube.Get[corev1.ConfigMap](ctx, c.Live, "ConfigMap", client.ObjectKey{Namespace: c.Namespace, Name: v1alpha1.ConfigMapName(rollout.Name)})
	if cm == nil {
		return nil, false, err
	}
	return cm, maps.Equal(cm.Data, rollout.Spec.Config) && len(cm.BinaryData) == 0, nil
}

// syncConfig makes the ConfigMap equal the spec, unless an installer could be reading it.
func (p *pass) syncConfig(ctx context.Context) error {
	cm, equal, err := p.readConfig(ctx, p.rollout)
	if err != nil {
		return err
	}
	if equal {
		p.config, p.state.configDeferred = configSynced, false
		if metav1.IsControlledBy(cm, p.rollout) {
			return nil
		}
		// If an earlier rollout of this name still owned it, the garbage collector could delete it while an installer uses it.
		return p.writeConfig(ctx, cm)
	}
	p.config = configUnwritten
	installers, err := p.installers(ctx)
	if err != nil {
		return err
	}
	// An installer that has not started only delays the write. Reconciling its node deletes it.
	pending := slices.DeleteFunc(slices.Clone(installers), func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodRunning || pod.DeletionTimestamp != nil || pod.Spec.NodeName == ""
	})
	for _, pod := range pending {
		p.handOver(p.reconcileNode(ctx, pod.Spec.NodeName))
	}
	if len(pending) > 0 {
		if installers, err = p.installers(ctx); err != nil {
			return err
		}
	}
	if p.state.configDeferred = len(installers) > 0; p.state.configDeferred {
		p.config = configDeferred
		return nil
	}
	if err := p.writeConfig(ctx, cm); err != nil {
		return err
	}
	p.config = configSynced
	return nil
}

// installers lists the rollout's installer pods that are pending or running.
func (p *pass) installers(ctx context.Context) ([]*corev1.Pod, error) {
	var list corev1.PodList
	selector := client.MatchingLabels{v1alpha1.LabelRollout: p.rollout.Name, v1alpha1.LabelStage: v1alpha1.PodStageInstall}
	if err := p.Live.List(ctx, &list, client.InNamespace(p.Namespace), selector); err != nil {
		return nil, fmt.Errorf("listing the installers of rollout %s: %w", p.rollout.Name, err)
	}
	var installers []*corev1.Pod
	for _, pod := range kube.SortedPods(&list) {
		if kube.Finished(pod) || !p.isOwn(pod) {
			continue
		}
		if pod.DeletionTimestamp != nil {
			// No kubelet will finish its deletion while its node is down, and its result will be ignored.
			node := &corev1.Node{}
			if err := p.Live.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, node); client.IgnoreNotFound(err) != nil {
				return nil, fmt.Errorf("reading node %s: %w", pod.Spec.NodeName, err)
			}
			if !kube.NodeReady(node) {
				continue
			}
		}
		installers = append(installers, pod)
	}
	return installers, nil
}

func (p *pass) writeConfig(ctx context.Context, cm *corev1.ConfigMap) error {
	name := v1alpha1.ConfigMapName(p.rollout.Name)
	if cm != nil && cm.Immutable != nil && *cm.Immutable && p.config != configSynced {
		if err := p.deleteExactly(ctx, cm); err != nil {
			return fmt.Errorf("replacing ConfigMap %s, which was made immutable: %w", name, err)
		}
		cm = nil
	}
	if cm == nil {
		cm = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: name}}
	}
	metav1.SetMetaDataLabel(&cm.ObjectMeta, v1alpha1.LabelRollout, p.rollout.Name)
	cm.OwnerReferences, cm.Data, cm.BinaryData = pods.OwnedBy(p.rollout), maps.Clone(p.rollout.Spec.Config), nil
	var err error
	if cm.ResourceVersion == "" {
		err = p.Client.Create(ctx, cm)
	} else {
		err = p.Client.Update(ctx, cm)
	}
	if err != nil {
		return fmt.Errorf("writing ConfigMap %s/%s: %w", p.Namespace, name, err)
	}
	return nil
}
