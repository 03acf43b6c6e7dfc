package informer

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

func (in *informer) describeGet(key kube.Key, seen client.Object) *kube.CacheRead {
	read := &kube.CacheRead{Verb: kube.Get, Key: key}
	if seen != nil {
		read.Count, read.Seen = 1, in.copyForCaller(seen, nil)
	}
	if truth := in.truth(key); !sameVersion(seen, truth) {
		read.Stale = []kube.Staleness{{Key: key, Seen: read.Seen, True: truth}}
	}
	return read
}

func (in *informer) describeList(o *client.ListOptions, found []client.Object) *kube.CacheRead {
	read := &kube.CacheRead{Verb: kube.List, Key: kube.Key{Kind: in.kind, Namespace: o.Namespace}, Count: len(found), Items: slices.Clone(found)}
	var selectors []string
	if o.LabelSelector != nil && !o.LabelSelector.Empty() {
		selectors = append(selectors, o.LabelSelector.String())
	}
	if o.FieldSelector != nil {
		selectors = append(selectors, o.FieldSelector.String())
	}
	read.Selector = strings.Join(selectors, ",")

	answer := make(map[kube.Key]client.Object, len(found))
	for _, obj := range found {
		answer[in.key(obj)] = obj
	}
	for _, key := range in.staleKeys() {
		seen, truth := answer[key], in.truth(key)
		if truth != nil && !in.selects(o, truth) && seen == nil {
			continue
		}
		if !sameVersion(seen, truth) {
			if seen != nil {
				seen = in.copyForCaller(seen, nil)
			}
			read.Stale = append(read.Stale, kube.Staleness{Key: key, Seen: seen, True: truth})
		}
	}
	return read
}

// staleKeys lists the keys for which the cache may be out of date.
func (in *informer) staleKeys() []kube.Key {
	var keys []kube.Key
	for _, p := range in.stream.backlog {
		keys = append(keys, p.change.Key)
	}
	if in.stream.gap {
		for _, obj := range slices.Concat(in.all(), in.cache.hub.server.List(in.kind, "", nil)) {
			keys = append(keys, in.key(obj))
		}
	}
	slices.SortFunc(keys, kube.Key.Compare)
	return slices.Compact(keys)
}

// truth returns what an up-to-date cache would hold under key.
func (in *informer) truth(key kube.Key) client.Object {
	if obj := in.cache.hub.server.Get(key); obj != nil && in.scope.matches(obj) {
		return obj
	}
	return nil
}

func (in *informer) selects(o *client.ListOptions, stored client.Object) bool {
	return (o.Namespace == "" || o.Namespace == stored.GetNamespace()) &&
		(o.LabelSelector == nil || o.LabelSelector.Matches(labels.Set(stored.GetLabels()))) &&
		(o.FieldSelector == nil || in.hasFields(in.cacheCopy(stored), o.FieldSelector.Requirements()))
}

func sameVersion(a, b client.Object) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.GetResourceVersion() == b.GetResourceVersion()
}
