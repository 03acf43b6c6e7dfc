package live

import (
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

const acceptMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

// outcome is a call that the server has answered.
type outcome struct {
	request  *kube.Request
	reply    *reply
	response kube.Response
	err      error

	// The changes that a write made have revisions in (before, after].
	before, after uint64
	// views are the states that the Reader must reach before it shows those changes.
	views []view
	// exact is set when the write changed only the object in the answer, whose revision is after.
	exact bool
}

// view is a consistent list of the objects in a scope: a key whose namespace or name may be left out.
type view struct {
	scope    kube.Key
	objects  []client.Object
	revision uint64
}

// carryOut sends a call. An error means that nobody knows whether it took effect.
func (s *server) carryOut(ctx context.Context, req *kube.Request, send func() (*reply, error)) (o *outcome, err error) {
	defer func() {
		if err != nil {
			o, err = nil, fmt.Errorf("calling the API server to %s: %w", req, err)
		}
	}()
	o = &outcome{request: req, before: s.timeline.now().revision}
	scopes := s.scopesOf(req)
	if len(scopes) > 0 && !isCreation(req) {
		// The lock keeps a call that changed nothing from being credited with another call's change.
		defer s.objectLocks.take(req.Key())()
		v, err := s.listScope(ctx, scopes[0])
		if err != nil {
			return nil, err
		}
		o.before, o.views = v.revision, []view{v}
	}
	if o.reply, err = send(); err != nil {
		return nil, err
	}
	o.response, o.err = s.answer(req, o.reply)

	switch obj := o.response.Object; {
	case len(scopes) == 0:
	case o.err != nil && !isEviction(req) && req.Verb != kube.DeleteCollection:
	case obj != nil && req.Verb != kube.Delete && !isFullyDeleted(obj):
		o.exact, o.after = true, kube.RevisionOf(obj)
	default:
		for _, scope := range scopes {
			v, err := s.listScope(ctx, scope)
			if err != nil {
				return nil, err
			}
			o.after, o.views = v.revision, append(o.views, v)
		}
	}
	if o.err == nil && req.Verb != kube.List {
		o.response.Revision = s.timeline.now().revision
	}
	return o, nil
}

// scopesOf returns the objects that a call may change.
func (s *server) scopesOf(req *kube.Request) []kube.Key {
	if _, watched := s.watched()[req.Kind.GroupKind()]; !watched || !req.Verb.IsWrite() || req.DryRun {
		return nil
	}
	if isEviction(req) {
		return []kube.Key{req.Key(), {Kind: kube.BudgetKind, Namespace: req.Namespace}}
	}
	return []kube.Key{req.Key()}
}

func isCreation(req *kube.Request) bool { return req.Verb == kube.Create && req.Subresource == "" }

func isEviction(req *kube.Request) bool {
	return req.Verb == kube.Create && req.Subresource == "eviction"
}

// isFullyDeleted reports whether a deleted object has no finalizer and no grace period left. The update that
// brings that about removes the object, and its answer has the object's previous revision.
func isFullyDeleted(obj metav1.Object) bool {
	grace := obj.GetDeletionGracePeriodSeconds()
	return obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 && (grace == nil || *grace == 0)
}

func (s *server) listScope(ctx context.Context, scope kube.Key) (view, error) {
	req := &kube.Request{Verb: kube.List, Kind: s.watched()[scope.Kind], Namespace: scope.Namespace}
	if scope.Name != "" {
		req.Fields = fields.OneTermEqualSelector(metav1.ObjectNameField, scope.Name)
	}
	list, err := s.list(ctx, req, nil, acceptMetadata)
	if apierrors.IsNotFound(err) {
		// Its CRD has gone, or is not in force yet.
		return view{scope: scope, revision: s.timeline.now().revision}, nil
	}
	if err != nil {
		return view{}, fmt.Errorf("reading %s: %w", scope, err)
	}
	return view{scope, list.Items, list.Revision}, nil
}

// sample records the server's current revision in the timeline.
func (s *server) sample(ctx context.Context) error {
	_, err := s.listScope(ctx, kube.Key{Kind: kube.NamespaceKind, Name: corev1.NamespaceDefault})
	return err
}

// shows reports whether the Reader has all that a call changed.
func (a *API) shows(o *outcome) bool {
	if o.exact {
		return a.seen[o.request.Kind.GroupKind()] >= o.after
	}
	return !slices.ContainsFunc(o.views, func(v view) bool { return !a.reached(v) })
}

// reached reports whether the Reader is at least as new as a view. It compares
// objects, because a quiet watch does not report its revision.
func (a *API) reached(v view) bool {
	listed := make(map[kube.Key]bool, len(v.objects))
	for _, obj := range v.objects {
		if kube.RevisionOf(obj) > a.seen[v.scope.Kind] {
			return false
		}
		listed[kube.KeyOf(obj)] = true
	}
	notYetRemoved := func(obj client.Object) bool {
		return obj != nil && kube.RevisionOf(obj) <= v.revision && !listed[kube.KeyOf(obj)]
	}
	if v.scope.Name != "" {
		return !notYetRemoved(a.store.Get(v.scope))
	}
	return !slices.ContainsFunc(a.store.List(v.scope.Kind, v.scope.Namespace, nil), notYetRemoved)
}

// objectLocks allows only one of the harness's writes to each object at a time.
type objectLocks struct {
	mu   sync.Mutex
	busy map[kube.Key]chan struct{}
}

func (t *objectLocks) take(key kube.Key) (release func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for other := t.busy[key]; other != nil; other = t.busy[key] {
		t.mu.Unlock()
		<-other
		t.mu.Lock()
	}
	if t.busy == nil {
		t.busy = map[kube.Key]chan struct{}{}
	}
	done := make(chan struct{})
	t.busy[key] = done
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.busy, key)
		close(done)
	}
}
