package rbac

import (
	_ "embed"
	"encoding/json"
	"slices"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Entry is a role or a binding, with only the fields that bear on a decision.
type Entry struct {
	Kind        string                  `json:"kind"`
	Namespace   string                  `json:"namespace,omitempty"`
	Name        string                  `json:"name"`
	Labels      map[string]string       `json:"labels,omitempty"`
	Rules       []rbacv1.PolicyRule     `json:"rules,omitempty"`
	Aggregation *rbacv1.AggregationRule `json:"aggregationRule,omitempty"`
	Role        rbacv1.RoleRef          `json:"roleRef,omitzero"`
	Subjects    []rbacv1.Subject        `json:"subjects,omitempty"`
}

// The tests in harness/internal/differential compare this file with a real server's default policy.
//
//go:embed defaults.json
var defaultsJSON []byte

// defaults holds, by kind, every role and binding that kube-apiserver makes when it starts.
var defaults = sync.OnceValue(func() map[string][]*Entry {
	var entries []*Entry
	if err := json.Unmarshal(defaultsJSON, &entries); err != nil {
		panic("reading the default RBAC policy: " + err.Error())
	}
	byKind := map[string][]*Entry{}
	for _, e := range entries {
		byKind[e.Kind] = append(byKind[e.Kind], e)
	}
	return byKind
})

// IsDefault reports whether a fresh real server has this role or binding.
func IsDefault(key kube.Key) bool {
	return slices.ContainsFunc(defaults()[key.Kind.Kind], func(e *Entry) bool { return e.Name == key.Name && e.Namespace == key.Namespace })
}
