package wire

import (
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
)

// discover answers the requests that are about no resource. Clients that ask
// for aggregated discovery fall back to these documents.
func (t *Transport) discover(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet {
		return nil, t.unmodelled(r, "")
	}
	root, rest, _ := strings.Cut(strings.Trim(r.URL.Path, "/"), "/")
	switch {
	case root == "version":
		// The release that the simulator is compared with.
		return respondJSON(http.StatusOK, &version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.3", Platform: "linux/amd64"})
	case root == "healthz" || root == "livez" || root == "readyz":
		return kubehttp.Text(http.StatusOK, "ok"), nil
	case root == "api" && rest == "":
		return respondJSON(http.StatusOK, &metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}})
	case root == "apis" && rest == "":
		return respondJSON(http.StatusOK, &metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}, Groups: t.groups()})
	case root == "apis" && !strings.Contains(rest, "/"):
		for _, group := range t.groups() {
			if group.Name == rest {
				group.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroup"}
				return respondJSON(http.StatusOK, &group)
			}
		}
		return t.unserved(rest)
	case root == "api" || root == "apis":
		return t.resources(rest)
	}
	return nil, t.unmodelled(r, "")
}

func (t *Transport) groups() (groups []metav1.APIGroup) {
	for _, traits := range t.catalog.Resources() {
		name := traits.Kind.Group
		if name == "" {
			continue
		}
		v := metav1.GroupVersionForDiscovery{GroupVersion: traits.Kind.GroupVersion().String(), Version: traits.Kind.Version}
		if len(groups) == 0 || groups[len(groups)-1].Name != name {
			groups = append(groups, metav1.APIGroup{Name: name, PreferredVersion: v})
		}
		if group := &groups[len(groups)-1]; !slices.Contains(group.Versions, v) {
			group.Versions = append(group.Versions, v)
		}
	}
	return groups
}

func (t *Transport) resources(groupVersion string) (*http.Response, error) {
	list := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: groupVersion}
	for _, traits := range t.catalog.Resources() {
		if traits.Kind.GroupVersion().String() == groupVersion {
			described := describe(traits)
			if t.viewer != nil {
				described[0].ShortNames, described[0].Categories = t.viewer.Aliases(traits)
			}
			list.APIResources = append(list.APIResources, described...)
		}
	}
	if list.APIResources == nil {
		parsed, _ := schema.ParseGroupVersion(groupVersion) // A malformed version counts as part of the core group.
		return t.unserved(parsed.Group)
	}
	return respondJSON(http.StatusOK, &list)
}

// describe lists a resource and its subresources.
func describe(t *rules.Traits) []metav1.APIResource {
	out := []metav1.APIResource{{Name: t.Plural, SingularName: strings.ToLower(t.Kind.Kind), Namespaced: t.Namespaced, Kind: t.Kind.Kind, Verbs: verbsOf(t)}}
	add := func(part, group, version, kind string, verbs ...string) {
		out = append(out, metav1.APIResource{Name: t.Plural + "/" + part, Namespaced: t.Namespaced, Group: group, Version: version, Kind: kind, Verbs: verbs})
	}
	if t.HasStatus {
		add(rules.Status, "", "", t.Kind.Kind, "get", "patch", "update")
	}
	if t.HasScale {
		add(rules.Scale, "autoscaling", "v1", "Scale", "get", "patch", "update")
	}
	switch t.Kind.GroupKind() {
	case kube.PodKind:
		add(rules.Binding, "", "", "Binding", "create")
		add(rules.Eviction, "policy", "v1", "Eviction", "create")
	case rules.AccountKind:
		add(rules.Token, "authentication.k8s.io", "v1", "TokenRequest", "create")
	case kube.NamespaceKind:
		add(rules.Finalize, "", "", t.Kind.Kind, "update")
	}
	return out
}
