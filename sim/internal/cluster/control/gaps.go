package control

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/storage/volume"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// noteGaps adds notes about the objects that a real cluster would act on, and that no model does.
func noteGaps(env *model.Env) {
	gap(env, model.Service, "a Service of type LoadBalancer gets no address", func(s *corev1.Service) bool {
		return s.Spec.Type == corev1.ServiceTypeLoadBalancer && len(s.Status.LoadBalancer.Ingress) == 0
	})
	gap(env, model.Service, "endpoints get no topology hints", func(s *corev1.Service) bool {
		return s.Spec.TrafficDistribution != nil || s.Annotations[corev1.AnnotationTopologyMode] != ""
	})
	gap(env, networkingv1.SchemeGroupVersion.WithKind("Ingress"), "an Ingress gets no address", func(i *networkingv1.Ingress) bool {
		return len(i.Status.LoadBalancer.Ingress) == 0
	})
	gap(env, certificatesv1.SchemeGroupVersion.WithKind("CertificateSigningRequest"), "no certificate request is approved, signed or cleaned up",
		func(r *certificatesv1.CertificateSigningRequest) bool { return len(r.Status.Certificate) == 0 })
	kindGap(env, networkingv1.SchemeGroupVersion, "Services get their addresses from 10.96.0.0/16, with no ServiceCIDRs or IPAddresses", "ServiceCIDR", "IPAddress")
	kindGap(env, flowcontrolv1.SchemeGroupVersion, "no request is queued or refused by priority and fairness", "FlowSchema", "PriorityLevelConfiguration")
	admission := admissionv1.SchemeGroupVersion
	kindGap(env, admission, "an admission policy is stored, and not enforced", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
	gap(env, registrationv1.SchemeGroupVersion.WithKind("APIService"), "an APIService is stored, and nothing serves its API",
		func(s *registrationv1.APIService) bool { return s.Spec.Service != nil })
	noteStorageGaps(env)
}

// NoteWebhookGaps adds a note about a configuration with a webhook that the server does not call. Calls may be nil.
func NoteWebhookGaps(env *model.Env, calls func(*admissionv1.WebhookClientConfig) bool) {
	const what = "a webhook configuration is stored, and its webhooks are not called"
	gap(env, admissionv1.SchemeGroupVersion.WithKind("MutatingWebhookConfiguration"), what, func(c *admissionv1.MutatingWebhookConfiguration) bool {
		return calls == nil || slices.ContainsFunc(c.Webhooks, func(w admissionv1.MutatingWebhook) bool { return !calls(&w.ClientConfig) })
	})
	gap(env, admissionv1.SchemeGroupVersion.WithKind("ValidatingWebhookConfiguration"), what, func(c *admissionv1.ValidatingWebhookConfiguration) bool {
		return calls == nil || slices.ContainsFunc(c.Webhooks, func(w admissionv1.ValidatingWebhook) bool { return !calls(&w.ClientConfig) })
	})
}

func noteStorageGaps(env *model.Env) {
	const attaching = "no VolumeAttachment is made or removed when a volume is attached or detached"
	storage := storagev1.SchemeGroupVersion
	kindGap(env, storage, attaching, "VolumeAttachment")
	gap(env, model.Volume, attaching, func(pv *corev1.PersistentVolume) bool {
		if pv.Spec.CSI == nil || pv.Spec.CSI.Driver == kube.VolumeDriver {
			return false
		}
		declared := model.Get[*storagev1.CSIDriver](env, storage.WithKind("CSIDriver"), "", pv.Spec.CSI.Driver)
		return declared == nil || ptr.Deref(declared.Spec.AttachRequired, true)
	})
	gap(env, storage.WithKind("CSIDriver"), attaching, func(d *storagev1.CSIDriver) bool { return ptr.Deref(d.Spec.AttachRequired, true) })
	gap(env, storage.WithKind("CSIDriver"), "the scheduler does not look at storage capacity", func(d *storagev1.CSIDriver) bool {
		return ptr.Deref(d.Spec.StorageCapacity, false)
	})
	gap(env, storage.WithKind("CSINode"), "a node takes any number of volumes", func(n *storagev1.CSINode) bool {
		return slices.ContainsFunc(n.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Allocatable != nil })
	})
	gap(env, model.Volume, "a released volume is not recycled", func(pv *corev1.PersistentVolume) bool {
		return pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRecycle
	})
	gap(env, model.Volume, "a released volume that no provisioner made is deleted, where a real cluster may have nothing that can delete it", func(pv *corev1.PersistentVolume) bool {
		return pv.Status.Phase == corev1.VolumeReleased && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete &&
			pv.Spec.CSI == nil && pv.Annotations[volume.AnnDynamicallyProvisioned] == ""
	})
	gap(env, model.Claim, "a claim is bound without waiting for its data source", func(c *corev1.PersistentVolumeClaim) bool {
		return c.Spec.VolumeName == "" && (c.Spec.DataSource != nil || c.Spec.DataSourceRef != nil)
	})
	gap(env, model.Claim, "a VolumeAttributesClass is not applied to its claims", func(c *corev1.PersistentVolumeClaim) bool {
		return !ptr.Equal(c.Spec.VolumeAttributesClassName, c.Status.CurrentVolumeAttributesClassName)
	})
	gap(env, model.StorageClass, "a volume that is made before its pod is scheduled is not tied to the allowedTopologies of its class", func(c *storagev1.StorageClass) bool {
		return len(c.AllowedTopologies) > 0 && !model.WaitsForPod(c)
	})
}

// gap adds a note about the first object of a kind for which applies is true.
func gap[T client.Object](env *model.Env, kind schema.GroupVersionKind, what string, applies func(T) bool) {
	env.WatchKind(kind, func(c *kube.Change) {
		if obj, ok := c.New.(T); ok && applies(obj) {
			env.Unmodelled(obj, what)
		}
	})
}

func kindGap(env *model.Env, group schema.GroupVersion, what string, kinds ...string) {
	for _, kind := range kinds {
		gap(env, group.WithKind(kind), what, func(client.Object) bool { return true })
	}
}
