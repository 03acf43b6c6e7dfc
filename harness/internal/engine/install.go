package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/workload"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/certmanager"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// startLimit is how long a packaged operator has to become ready.
	startLimit = 10 * time.Minute
	startPoll  = 250 * time.Millisecond
	// webhookDelay lets the operator's workloads create their pods first. A webhook that those pods serve would otherwise refuse them.
	webhookDelay = 2 * time.Second
)

// phase orders the creation of the objects in a packaged operator's manifests.
type phase int

const (
	namespaces phase = iota
	// ServiceAccounts come before the other objects, which may include Secrets with their tokens.
	accounts
	otherObjects
	workloads
	webhooks
	// resources are of the operator's own kinds, which its webhooks may have to admit.
	resources
	phases
)

// installation is what a packaged operator's manifests put in a cluster.
type installation struct {
	objects [phases][]*unstructured.Unstructured
	phaseOf map[kube.Key]phase
	// unserved names the kinds that were left out.
	unserved []string
	// hasWebhooks is set if the operator has admission or conversion webhooks.
	hasWebhooks bool
}

func newInstallation(s *Subject) *installation {
	in := &installation{phaseOf: map[kube.Key]phase{}}
	own := map[string]bool{}
	for _, crd := range s.Plugin.Packaged.CRDs {
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		strategy, _, _ := unstructured.NestedString(crd.Object, "spec", "conversion", "strategy")
		own[group], in.hasWebhooks = true, in.hasWebhooks || strategy == string(apiextensionsv1.WebhookConverter)
	}
	for _, obj := range s.Plugin.Packaged.Install {
		kind := obj.GroupVersionKind()
		mapping, err := s.Loaded.Catalog.Mapper().RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			if name := kind.Kind + " (" + obj.GetAPIVersion() + ")"; !slices.Contains(in.unserved, name) {
				in.unserved = append(in.unserved, name)
			}
			continue
		}
		if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
			obj = obj.DeepCopy()
			obj.SetNamespace("")
		}
		p := otherObjects
		switch {
		case kind.GroupKind() == kube.NamespaceKind:
			p = namespaces
		case kind.Group == "" && kind.Kind == "ServiceAccount":
			p = accounts
		case len(workload.Images(obj)) > 0:
			p = workloads
		case kind.GroupKind() == kube.MutatingWebhooksKind || kind.GroupKind() == kube.ValidatingWebhooksKind:
			p, in.hasWebhooks = webhooks, true
		case own[kind.Group]:
			p = resources
		}
		in.objects[p], in.phaseOf[kube.KeyOf(obj)] = append(in.objects[p], obj), p
	}
	return in
}

func (in *installation) defines(key kube.Key) bool {
	_, found := in.phaseOf[key]
	return found
}

// keyOf returns the key that an object will have once it is created. A plug-in's typed objects may not state their kind.
func (r *run) keyOf(obj client.Object) kube.Key {
	key := kube.KeyOf(obj)
	if kinds, _, err := r.cluster.Scheme().ObjectKinds(obj); err == nil {
		key.Kind = kinds[0].GroupKind()
	}
	if mapping, err := r.cluster.Mapper().RESTMapping(key.Kind); err == nil && mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		key.Namespace = ""
	} else if key.Namespace == "" {
		key.Namespace = "default"
	}
	return key
}

// setUpPackaged installs the operator after the scenario's objects, so that its pods do not change where the
// scenario's pods are scheduled. An operator with webhooks is installed first, since the webhooks must see those
// objects.
func (r *run) setUpPackaged() error {
	in := r.Subject.installation
	if len(in.unserved) > 0 {
		r.note(kube.GapNote + "the cluster does not serve these kinds in install, so they were left out: " + strings.Join(in.unserved, ", ") + ".")
	}
	if needsCertManager(r.Subject.Plugin) {
		certmanager.Start(r.cluster, r.cluster, func(err error) { r.stepErr = cmp.Or(r.stepErr, err) }, r.note)
	}
	var before, after []initialObject
	replaced := map[kube.Key]initialObject{}
	for _, o := range r.initialObjects() {
		switch key := r.keyOf(o.object); {
		case in.defines(key):
			// A scenario's object replaces the manifest of the same name. A plug-in's object does not, since it is only a
			// substitute for the manifest.
			if !o.fromPlugin {
				replaced[key] = o
			}
		case !in.hasWebhooks || neededToStart(o.object) || key.Kind == kube.NodeKind:
			before = append(before, o)
		default:
			after = append(after, o)
		}
	}
	var install [phases][]initialObject
	for p, objects := range in.objects {
		for _, obj := range objects {
			o, found := replaced[kube.KeyOf(obj)]
			if !found {
				o = initialObject{object: obj, pos: scenario.Pos{File: r.Subject.Plugin.Packaged.File}}
			}
			install[p] = append(install[p], o)
		}
	}
	if in.hasWebhooks {
		after, install[resources] = append(install[resources], after...), nil
	}
	if err := r.create(slices.Concat(install[namespaces], before)); err != nil {
		return err
	}
	if err := r.settle(r.WarmUp); err != nil {
		return err
	}
	if err := r.create(slices.Concat(install[accounts], install[otherObjects], install[resources], install[workloads])); err != nil {
		return err
	}
	if err := r.startPackaged(install[webhooks]); err != nil {
		return err
	}
	if err := r.create(after); err != nil {
		return err
	}
	return r.settle(0)
}

func (r *run) startPackaged(webhooks []initialObject) error {
	c := r.cluster
	if len(webhooks) > 0 {
		if err := r.advance(c.Now().Add(webhookDelay)); err != nil {
			return err
		}
		if err := r.create(webhooks); err != nil {
			return err
		}
	}
	started := c.Now()
	c.Start(0)
	for limit := c.Now().Add(startLimit); ; {
		unready := c.Replicas().Unready()
		if unready == nil {
			break
		} else if !c.Now().Before(limit) {
			return fmt.Errorf("the operator was not ready within %s: %w", startLimit, unready)
		}
		if err := r.advance(c.Now().Add(startPoll)); err != nil {
			return err
		}
	}
	if !r.Subject.installation.hasWebhooks {
		return nil
	}
	// An operator that makes its own certificates may be ready before its webhooks are.
	if err := r.settle(0); err != nil || c.Virtual() || !r.activity.secretChange.After(started) {
		return err
	}
	// The kubelet takes up to a minute to update a mounted Secret, and nothing in the API shows that the update is pending.
	for limit := c.Now().Add(startLimit); c.Now().Sub(r.activity.change) < r.settleTime() && c.Now().Before(limit); {
		if err := r.advance(r.activity.change.Add(r.settleTime())); err != nil {
			return err
		}
	}
	return nil
}
