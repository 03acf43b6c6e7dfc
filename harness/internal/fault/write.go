package fault

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/harness/internal/check"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// request prepares a call that the scenario makes. As with kubectl, a
// namespaced object that names no namespace is in "default".
func (s *Executor) request(verb kube.Verb, kind schema.GroupVersionKind, namespace, name string) (*kube.Request, error) {
	mapping, err := s.cluster.Mapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	if namespace = cmp.Or(namespace, metav1.NamespaceDefault); mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		namespace = ""
	}
	return &kube.Request{
		Origin: kube.Origin{Actor: kube.ActorScenario}, Verb: verb, Kind: kind, Namespace: namespace, Name: name, FieldManager: "quorate-scenario",
	}, nil
}

func (s *Executor) requestByName(verb kube.Verb, kind, namespace, name string) (*kube.Request, error) {
	gvk, err := check.ResolveKind(s.cluster, kind)
	if err != nil {
		return nil, err
	}
	return s.request(verb, gvk, namespace, name)
}

// mergePatch sends a JSON merge patch. A misspelt field is refused, as by kubectl apply.
func (s *Executor) mergePatch(req *kube.Request, patch map[string]any) (err error) {
	req.PatchType, req.FieldValidation = types.MergePatchType, metav1.FieldValidationStrict
	if req.Patch, err = json.Marshal(patch); err == nil {
		_, err = s.cluster.Do(req)
	}
	return err
}

// target is the object that a step names, if it names one that must exist.
func (s *Executor) target(step *scenario.Step) (kube.Key, bool) {
	o := step.Outline()
	if o.Node != nil {
		o.Kind, o.Name = kube.NodeKind.Kind, *o.Node
	}
	if o.Name == "" {
		return kube.Key{}, false
	}
	req, err := s.requestByName(kube.Get, o.Kind, o.Namespace, o.Name)
	if err != nil {
		return kube.Key{}, false
	}
	return req.Key(), true
}

// Edited is the one object that a step applies, patches or deletes.
func (s *Executor) Edited(step *scenario.Step) (kube.Key, bool) {
	switch m := step.Apply; {
	case m != nil:
		if req, err := s.request(kube.Create, m.GroupVersionKind(), m.GetNamespace(), m.GetName()); err == nil {
			return req.Key(), true
		}
	case step.Patch != nil, step.Delete != nil:
		return s.target(step)
	}
	return kube.Key{}, false
}

// Taken counts the successful writes of the step with that index.
func (s *Executor) Taken(id int) int { return s.taken[id] }

// Dropped reports whether the run went on without the edit of the step with that index.
func (s *Executor) Dropped(id int) bool { return s.dropped[id] }

// missing handles a step whose target does not exist. It is no error if the target has been deleted, since faults may race
// with a step. A target that never existed is probably a mistake, and the step would test nothing.
func (a *action) missing() error {
	if key, named := a.target(a.step); named && !a.existed[key] {
		return fmt.Errorf("%s has not existed so far", key)
	}
	return nil
}

// IsTransient reports whether a write is worth repeating, as when the webhook
// that must admit it is down.
func IsTransient(err error) bool {
	return apierrors.IsInternalError(err) || apierrors.IsConflict(err) || apierrors.IsServiceUnavailable(err)
}

const (
	retryEvery = time.Second
	retryFor   = 10 * time.Minute
)

// retry repeats a write while it fails transiently, as a deployment tool would.
func (a *action) retry(write func() error) {
	giveUp := a.cluster.Now().Add(retryFor)
	var try, release func()
	try = func() {
		err := write()
		if IsTransient(err) && a.cluster.Now().Before(giveUp) {
			if a.refusal = err; release == nil {
				release = a.blockLaterEdits()
			}
			a.later(retryEvery, try)
			return
		}
		if release != nil {
			defer release()
		}
		var refusal apierrors.APIStatus
		switch {
		case err == nil:
			if a.taken[a.id]++; a.step.Optional {
				a.lastOptional = max(a.lastOptional, a.id)
			}
		// The server may refuse an optional edit, or an edit that a later optional one has overtaken and made invalid.
		case (a.step.Optional || a.lastOptional > a.id) && errors.As(err, &refusal):
			a.dropped[a.id] = true
			// The error is given in full, since a private value in it is recognised and hidden only if it is whole.
			a.announce("the %s is not made: %v", a.step.Action(), err)
		case apierrors.IsNotFound(err) && a.step.Apply == nil:
			a.check(a.missing())
		default:
			a.check(err)
		}
	}
	try()
}
