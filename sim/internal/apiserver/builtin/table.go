package builtin

import (
	"fmt"
	"reflect"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	eventsv1 "k8s.io/api/events/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/api/validation/path"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
)

type flags uint

const (
	namespaced flags = 1 << iota
	generation
	createOnUpdate
	needsVersion
	returnsDeleted
	unmodelled
	review
	labelName
	serviceName
	anyName
)

type table struct {
	*shared
	kinds []rules.Kind
	err   error
}

// Kinds adds the built-in types to the scheme and returns their kinds. Of two
// versions of a kind, the stored one comes first.
func Kinds(scheme *runtime.Scheme, decoder *shape.Decoder) ([]rules.Kind, error) {
	builder := runtime.NewSchemeBuilder(clientscheme.AddToScheme, apiextensionsv1.AddToScheme, registrationv1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, fmt.Errorf("registering the built-in types: %w", err)
	}
	t := &table{shared: &shared{scheme, decoder, sync.OnceValue(func() managedfields.TypeConverter {
		return applyconfigurations.NewTypeConverter(scheme)
	})}}
	t.addCore()
	t.addWorkloads()
	t.addOthers()
	t.addStoredOnly()
	return t.kinds, t.err
}

func (t *table) addCore() {
	add(t, "pods", namespaced|generation|returnsDeleted, podHooks())
	add(t, "nodes", 0, nodeHooks())
	add(t, "namespaces", labelName|returnsDeleted, namespaceHooks())
	add(t, "configmaps", namespaced, hooks[corev1.ConfigMap]{validate: validateConfigMap})
	add(t, "secrets", namespaced, secretHooks())
	add(t, "services", namespaced|createOnUpdate|returnsDeleted|serviceName, serviceHooks())
	add(t, "endpoints", namespaced|createOnUpdate, hooks[corev1.Endpoints]{defaults: defaultEndpoints}) //nolint:staticcheck // Still served.
	add(t, "events", namespaced|createOnUpdate|anyName, hooks[corev1.Event]{fields: eventFields, validate: validateEvent})
	add(t, "persistentvolumeclaims", namespaced|returnsDeleted, claimHooks())
	add(t, "persistentvolumes", returnsDeleted, volumeHooks())
	add(t, "podtemplates", namespaced|generation|returnsDeleted, podTemplateHooks())
	add(t, "replicationcontrollers", namespaced|generation, replicationControllerHooks())
	plain[corev1.ServiceAccount](t, "serviceaccounts", namespaced|returnsDeleted)
	add(t, "limitranges", namespaced|createOnUpdate, hooks[corev1.LimitRange]{defaults: defaultLimitRange})
	add(t, "resourcequotas", namespaced|returnsDeleted, hooks[corev1.ResourceQuota]{validate: validateQuota})
}

func (t *table) addWorkloads() {
	add(t, "deployments", namespaced|generation, deploymentHooks())
	add(t, "replicasets", namespaced|generation, replicaSetHooks())
	add(t, "statefulsets", namespaced|generation|labelName, statefulSetHooks())
	add(t, "daemonsets", namespaced|generation, daemonSetHooks())
	add(t, "controllerrevisions", namespaced, hooks[appsv1.ControllerRevision]{validate: validateRevision})
	add(t, "jobs", namespaced|generation, jobHooks())
	add(t, "cronjobs", namespaced|generation, hooks[batchv1.CronJob]{defaults: defaultCronJob, validate: validateCronJob})
	add(t, "poddisruptionbudgets", namespaced|generation|needsVersion|anyName,
		hooks[policyv1.PodDisruptionBudget]{validate: validateBudget, validateStatus: validateBudgetStatus})
	add(t, "horizontalpodautoscalers", namespaced, autoscalerHooks())
	add(t, "horizontalpodautoscalers", namespaced, oldAutoscalerHooks())
}

func (t *table) addOthers() {
	add(t, "leases", namespaced|createOnUpdate|needsVersion, hooks[coordinationv1.Lease]{validate: validateLease})
	add(t, "rolebindings", namespaced|createOnUpdate|anyName, roleBindingHooks())
	add(t, "clusterrolebindings", createOnUpdate|anyName, clusterRoleBindingHooks())
	add(t, "endpointslices", namespaced|generation, hooks[discoveryv1.EndpointSlice]{defaults: defaultEndpointSlice})
	add(t, "networkpolicies", namespaced|generation, hooks[networkingv1.NetworkPolicy]{defaults: defaultNetworkPolicy})
	add(t, "priorityclasses", generation|needsVersion, priorityClassHooks())
	add(t, "storageclasses", returnsDeleted, hooks[storagev1.StorageClass]{defaults: defaultStorageClass, validate: validateStorageClass})
	plain[rbacv1.Role](t, "roles", namespaced|createOnUpdate|anyName)
	plain[rbacv1.ClusterRole](t, "clusterroles", createOnUpdate|anyName)
	add(t, "events", namespaced|createOnUpdate, hooks[eventsv1.Event]{validate: validateNewEvent})
	add(t, "customresourcedefinitions", generation|needsVersion, definitionHooks(t.scheme))
	add(t, "apiservices", needsVersion|anyName, apiServiceHooks())
	add(t, "ingresses", namespaced|generation, hooks[networkingv1.Ingress]{admit: admitIngress})
}

func (t *table) addStoredOnly() {
	const versioned = generation | needsVersion
	add(t, "mutatingwebhookconfigurations", versioned, hooks[admissionv1.MutatingWebhookConfiguration]{defaults: defaultMutating})
	add(t, "validatingwebhookconfigurations", versioned, hooks[admissionv1.ValidatingWebhookConfiguration]{defaults: defaultValidating})
	plain[admissionv1.ValidatingAdmissionPolicy](t, "validatingadmissionpolicies", versioned)
	plain[admissionv1.ValidatingAdmissionPolicyBinding](t, "validatingadmissionpolicybindings", versioned)
	plain[certificatesv1.CertificateSigningRequest](t, "certificatesigningrequests", anyName)
	plain[flowcontrolv1.FlowSchema](t, "flowschemas", generation)
	plain[flowcontrolv1.PriorityLevelConfiguration](t, "prioritylevelconfigurations", generation)
	plain[networkingv1.IngressClass](t, "ingressclasses", generation)
	plain[networkingv1.IPAddress](t, "ipaddresses", anyName)
	plain[networkingv1.ServiceCIDR](t, "servicecidrs", 0)
	plain[nodev1.RuntimeClass](t, "runtimeclasses", createOnUpdate|needsVersion)
	plain[resourcev1.DeviceClass](t, "deviceclasses", generation|returnsDeleted)
	plain[resourcev1.ResourceClaim](t, "resourceclaims", namespaced|returnsDeleted)
	plain[resourcev1.ResourceClaimTemplate](t, "resourceclaimtemplates", namespaced|returnsDeleted)
	plain[resourcev1.ResourceSlice](t, "resourceslices", generation|returnsDeleted)
	add(t, "csidrivers", needsVersion|returnsDeleted, hooks[storagev1.CSIDriver]{defaults: defaultDriver})
	plain[storagev1.CSINode](t, "csinodes", needsVersion|returnsDeleted)
	plain[storagev1.CSIStorageCapacity](t, "csistoragecapacities", namespaced|needsVersion)
	plain[storagev1.VolumeAttachment](t, "volumeattachments", needsVersion|returnsDeleted)
	plain[storagev1.VolumeAttributesClass](t, "volumeattributesclasses", returnsDeleted)

	plain[corev1.Binding](t, "bindings", namespaced|unmodelled)
	plain[corev1.ComponentStatus](t, "componentstatuses", unmodelled) //nolint:staticcheck // Still served.
	plain[authenticationv1.TokenReview](t, "tokenreviews", review)
	plain[authenticationv1.SelfSubjectReview](t, "selfsubjectreviews", review)
	plain[authorizationv1.SubjectAccessReview](t, "subjectaccessreviews", review)
	plain[authorizationv1.SelfSubjectAccessReview](t, "selfsubjectaccessreviews", review)
	plain[authorizationv1.SelfSubjectRulesReview](t, "selfsubjectrulesreviews", review)
	plain[authorizationv1.LocalSubjectAccessReview](t, "localsubjectaccessreviews", namespaced|review)
}

func plain[T any](t *table, plural string, f flags) { add(t, plural, f, hooks[T]{}) }

func add[T any](t *table, plural string, f flags, h hooks[T]) {
	c := t.describe(reflect.TypeFor[T](), plural, f)
	if h.scale != nil {
		c.traits.HasScale, c.traits.Replicas = true, []string{"spec", "replicas"}
	}
	t.kinds = append(t.kinds, &kind[T]{c, h})
}

func (t *table) describe(goType reflect.Type, plural string, f flags) common {
	c := common{shared: t.shared, goType: goType, status: -1}
	kinds, _, err := t.scheme.ObjectKinds(reflect.New(goType).Interface().(runtime.Object))
	if err != nil {
		t.err = fmt.Errorf("looking up %s: %w", plural, err)
		return c
	}
	for part := range goType.Fields() {
		if !part.Anonymous {
			c.parts = append(c.parts, part.Index[0])
		}
		if part.Name == "Status" && f&(unmodelled|review) == 0 && plural != "csinodes" {
			c.status = part.Index[0]
		}
	}
	c.traits = rules.Traits{
		Kind: kinds[0], Plural: plural, Namespaced: f&namespaced != 0, HasStatus: c.status >= 0, HasGeneration: f&generation != 0,
		CreateOnUpdate: f&createOnUpdate != 0, NeedsVersion: f&needsVersion != 0,
		ReturnsDeleted: f&returnsDeleted != 0, Unmodelled: f&unmodelled != 0, Review: f&review != 0,
		ValidName: validation.NameIsDNSSubdomain,
	}
	switch {
	case f&labelName != 0:
		c.traits.ValidName = validation.NameIsDNSLabel
	case f&serviceName != 0:
		c.traits.ValidName = validation.NameIsDNS1035Label
	case f&anyName != 0:
		c.traits.ValidName = path.ValidatePathSegmentName //nolint:staticcheck // What the real server uses.
	}
	return c
}
