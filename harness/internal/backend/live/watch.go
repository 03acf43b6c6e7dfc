package live

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

const retryPause = 100 * time.Millisecond

// actorCluster is the actor of the changes that no call by the harness or the operator explains.
const actorCluster = "kubernetes"

// follow lists a kind and then watches it until the run ends. For a built-in kind, crd is nil.
func (a *API) follow(kind schema.GroupVersionKind, crd client.Object) error {
	// A list from the server's cache has a revision from which that cache can be watched.
	list, err := a.list(a.ctx, &kube.Request{Verb: kube.List, Kind: kind}, url.Values{"resourceVersion": {"0"}}, runtime.ContentTypeJSON)
	if err != nil {
		return fmt.Errorf("listing %s: %w", kind.GroupKind(), err)
	}
	for _, obj := range list.Items {
		a.store.Put(kube.KeyOf(obj), obj)
	}
	a.seen[kind.GroupKind()] = list.Revision
	w := &watcher{api: a, kind: kind, revision: list.Revision}
	if crd != nil {
		w.definition, w.specVersion = crd.GetName(), specVersionOf(crd)
		a.listedSpecs[w.definition] = w.specVersion
	}
	a.start(w)
	return nil
}

func (a *API) start(w *watcher) {
	a.watchers.Go(func() {
		if err := w.run(a.ctx); err != nil {
			a.fail(fmt.Errorf("the record of %s has a gap after revision %d: %w", w.kind.GroupKind(), w.revision, err))
		}
	})
}

type watcher struct {
	api      *API
	kind     schema.GroupVersionKind
	revision uint64
	// definition names the CRD of a custom kind, and specVersion is the spec under which the kind is watched.
	definition  string
	specVersion specVersion
}

// run resumes a watch whenever it ends. It lists again only when the CRD changes, because a list hides changes.
// It returns nil once the kind is no longer served, or the run has ended.
func (w *watcher) run(ctx context.Context) error {
	var lost error
	for contact := time.Now(); ; {
		before := w.specVersion
		if w.definition != "" {
			if served, err := w.redefined(ctx); !served {
				return err
			}
		}
		if lost != nil && w.specVersion == before {
			return lost
		}
		from := w.revision
		resp, err := w.open(ctx)
		if lost = nil; err == nil {
			lost = w.consume(json.NewDecoder(resp.Body))
			_ = resp.Body.Close()
			contact = time.Now()
		} else if apierrors.IsResourceExpired(err) || apierrors.IsNotFound(err) || time.Since(contact) > serverTimeout {
			lost = err
		}
		// The server's cache for a new CRD may begin after the list's revision. The kind must then be listed again.
		if apierrors.IsResourceExpired(lost) && w.specVersion != before && w.revision == from {
			w.specVersion = specVersion{}
		}
		if !sleep(ctx, retryPause) {
			return nil
		}
	}
}

func (w *watcher) open(ctx context.Context) (*http.Response, error) {
	req, err := w.api.encode(ctx, &kube.Request{Verb: kube.List, Kind: w.kind}, url.Values{
		"watch": {"true"}, "allowWatchBookmarks": {"true"}, "resourceVersion": {strconv.FormatUint(w.revision, 10)},
	})
	if err != nil {
		return nil, err
	}
	resp, err := w.api.http.Do(req)
	if err == nil && resp.StatusCode == http.StatusOK {
		return resp, nil
	}
	r, err := read(resp, err)
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("opening a watch: %w", r.refusal())
}

// consume returns nil when the stream ends, for whatever reason.
func (w *watcher) consume(stream *json.Decoder) error {
	for event := (metav1.WatchEvent{}); stream.Decode(&event) == nil; event = (metav1.WatchEvent{}) {
		kind := watch.EventType(event.Type)
		if kind == watch.Error {
			return (&reply{code: http.StatusGone, body: event.Object.Raw}).refusal()
		}
		obj, err := w.api.decode(w.kind, event.Object.Raw)
		if err != nil {
			return err
		}
		w.revision = kube.RevisionOf(obj)
		w.api.timeline.learn(w.revision)
		if kind != watch.Bookmark {
			w.api.Post(func() { w.api.apply(kind, obj, kube.RevisionOf(obj)) })
		}
	}
	return nil
}

func (a *API) apply(event watch.EventType, obj client.Object, revision uint64) {
	c := &kube.Change{Origin: kube.Origin{Actor: actorCluster}, Verb: kube.Update, Key: kube.KeyOf(obj), New: obj, Revision: revision}
	c.At = time.Now()
	if event == watch.Deleted {
		c.Verb, c.New = kube.Delete, nil
	}
	if c.Old = a.store.Put(c.Key, c.New); c.Old == nil {
		c.Verb = kube.Create
	}
	if (c.Old == nil) != (event == watch.Added) {
		a.fail(fmt.Errorf("the record of %s has a gap: it cannot have been %s at revision %d", c.Key, event, c.Revision))
		return
	}
	if a.seen[c.Key.Kind] = c.Revision; c.Key.Kind == kube.DefinitionKind {
		a.define(c.New)
	}
	for _, f := range a.subscribers {
		f(c)
	}
	a.changed(c)
}
