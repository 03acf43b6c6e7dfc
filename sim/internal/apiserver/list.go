package apiserver

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	namespaceField = "metadata.namespace"
	// continueTokenTTL is how long etcd keeps the revision that a list is paging through.
	continueTokenTTL = 5 * time.Minute
)

// pages holds the rest of each paged list as it was when the list began.
type pages struct {
	issued int
	rest   map[string]page
}

type page struct {
	items    []client.Object
	revision uint64
	expires  time.Time
}

func (c *call) list() (res kube.Response, err error) {
	p := page{revision: c.revision, expires: c.Now().Add(continueTokenTTL)}
	if token := c.req.Continue; token == "" {
		if p.items, err = c.selected(); err != nil {
			return res, err
		}
	} else if n, err := strconv.Atoi(token); err != nil || n < 1 || n > c.pages.issued {
		return res, apierrors.NewBadRequest("invalid continue token")
	} else if p = c.pages.rest[token]; p.expires.Before(c.Now()) {
		return res, apierrors.NewResourceExpired("The provided continue parameter is too old to display a consistent list result. You can start a new list without the continue parameter.")
	}
	res = kube.Response{Items: p.items, Revision: p.revision}
	if limit := int(c.req.Limit); limit > 0 && limit < len(p.items) {
		res.Items, p.items = p.items[:limit], p.items[limit:]
		res.Continue = c.pages.keep(p, c.Now())
	}
	if c.req.Limit > 0 || c.req.Continue != "" {
		res.Items = slices.Clone(res.Items)
	}
	return res, nil
}

func (p *pages) keep(rest page, now time.Time) (token string) {
	if p.rest == nil {
		p.rest = map[string]page{}
	}
	if p.issued++; p.issued%64 == 0 {
		maps.DeleteFunc(p.rest, func(_ string, old page) bool { return old.expires.Before(now) })
	}
	token = strconv.Itoa(p.issued)
	p.rest[token] = rest
	return token
}

func (c *call) selected() ([]client.Object, error) {
	namespace, byLabel, byField := c.key.Namespace, c.req.Labels, c.req.Fields
	if byField == nil || byField.Empty() {
		return c.List(c.key.Kind, namespace, byLabel), nil
	}
	if err := c.CheckFields(c.req.Kind, byField); err != nil {
		return nil, err
	}
	var items []client.Object
	if node, ok := byField.RequiresExactMatch("spec.nodeName"); ok && c.key.Kind == kube.PodKind {
		for _, pod := range c.PodsOn(node) {
			if (namespace == "" || pod.Namespace == namespace) && (byLabel == nil || byLabel.Matches(labels.Set(pod.Labels))) {
				items = append(items, pod)
			}
		}
		if len(byField.Requirements()) == 1 {
			return items, nil
		}
	} else {
		items = c.List(c.key.Kind, namespace, byLabel)
	}
	kept := items[:0]
	for _, obj := range items {
		view, err := c.Convert(obj, c.req.Kind)
		if err != nil {
			return nil, err
		}
		if byField.Matches(c.Fields(view)) {
			kept = append(kept, obj)
		}
	}
	return kept, nil
}

// CheckFields returns the error with which a server refuses a field selector for a served kind, or nil.
func (c *Catalog) CheckFields(kind schema.GroupVersionKind, selector fields.Selector) error {
	r := c.now().known[kind]
	for _, requirement := range selector.Requirements() {
		name := requirement.Field
		if name == metav1.ObjectNameField || name == namespaceField && (r.traits.Namespaced || r.Fields(nil) == nil && !r.traits.Custom) {
			continue
		}
		if _, ok := r.Fields(nil)[name]; ok {
			continue
		}
		if r.traits.Custom || r.Fields(nil) != nil || kind.Kind == "ConfigMap" || kind.Group == "apps" && kind.Kind != "ReplicaSet" {
			return apierrors.NewBadRequest(fmt.Sprintf("field label not supported: %s", name))
		}
		return kube.NotModelled("selecting %s by the field %s", r.traits.Plural, name)
	}
	return nil
}
