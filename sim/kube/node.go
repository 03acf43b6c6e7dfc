package kube

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Hostname gives a node's kubernetes.io/hostname label. A name that is too long for a label is
// cut, and gets a hash to keep it distinct from names with the same beginning.
func Hostname(node string) string {
	if len(node) <= validation.LabelValueMaxLength {
		return node
	}
	sum := sha256.Sum256([]byte(node))
	suffix := fmt.Sprintf("-%x", sum[:4])
	return node[:validation.LabelValueMaxLength-len(suffix)] + suffix
}

// WithUsualLabels returns the node with the labels that every real node
// has. If any was missing, the result is a shallow copy.
func WithUsualLabels(node *corev1.Node) *corev1.Node {
	info := &node.Status.NodeInfo
	os := cmp.Or(node.Labels[corev1.LabelOSStable], info.OperatingSystem, "linux")
	arch := cmp.Or(node.Labels[corev1.LabelArchStable], info.Architecture, "amd64")
	labelled := node
	for _, label := range [...][2]string{
		{corev1.LabelHostname, Hostname(node.Name)},
		{corev1.LabelOSStable, os}, {"beta.kubernetes.io/os", os},
		{corev1.LabelArchStable, arch}, {"beta.kubernetes.io/arch", arch},
	} {
		if node.Labels[label[0]] != "" {
			continue
		}
		if labelled == node {
			labelled = new(*node)
			labelled.Labels = map[string]string{}
			maps.Copy(labelled.Labels, node.Labels)
		}
		labelled.Labels[label[0]] = label[1]
	}
	return labelled
}
