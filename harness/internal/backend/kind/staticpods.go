package kind

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/sim/kube"
)

const mirrorTimeout = 3 * time.Minute

// startStaticPods writes a manifest for each mirror pod of the spec, and waits for the kubelets to mirror them.
func (p *machines) startStaticPods() error {
	for _, mirror := range p.spec.StaticPods {
		m, err := p.named(mirror.Spec.NodeName)
		if err != nil {
			return err
		}
		if err := backend.EnsureNamespace(p.host, mirror.Namespace); err != nil {
			return err
		}
		if err := p.writeManifest(m, manifestOf(mirror)); err != nil {
			return err
		}
	}
	mirrored := func() bool {
		return !slices.ContainsFunc(p.spec.StaticPods, func(pod *corev1.Pod) bool {
			return p.host.Get(kube.Key{Kind: kube.PodKind, Namespace: pod.Namespace, Name: pod.Name}) == nil
		})
	}
	if err := p.host.RunUntil(p.host.Now().Add(mirrorTimeout), mirrored); err != nil || mirrored() {
		return err
	}
	return errors.New("the kubelets did not report their static pods")
}

func staticName(mirror *corev1.Pod) string {
	return strings.TrimSuffix(mirror.Name, "-"+mirror.Spec.NodeName)
}

func manifestOf(mirror *corev1.Pod) *corev1.Pod {
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: staticName(mirror), Namespace: mirror.Namespace, Labels: mirror.Labels},
		Spec:       *mirror.Spec.DeepCopy(),
	}
	pod.Spec.NodeName = ""
	return pod
}

func (p *machines) writeManifest(m *machine, pod *corev1.Pod) error {
	text, err := json.Marshal(pod)
	if err == nil {
		p.addPlaceholders(placeholdersIn(text)...)
		m.manifests[pod.Name] = pod
		err = m.WriteFile(p.ctx, "/etc/kubernetes/manifests/"+pod.Namespace+"_"+pod.Name+".json", text)
	}
	if err != nil {
		return fmt.Errorf("writing the manifest of static pod %s on %s: %w", pod.Name, m.Name, err)
	}
	return nil
}
