// Package check evaluates a scenario's checks against the true state, and
// validates what in a scenario depends on the kinds that a cluster serves.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/expression"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Check is a compiled check. It remembers how its evaluations went, so each run has its own.
type Check struct {
	// Kind is the kind that it watches.
	Kind schema.GroupKind

	namespace, name, text string
	program               *expression.Program
	// operator is nil unless the operator runs in pods.
	operator *plugin.Packaged
	// converted is keyed by address, which is safe because stored objects never change.
	converted map[client.Object]map[string]any

	// err is the error of the latest evaluation that failed. Failing is set if that was the
	// very last one, and worked once any has succeeded on an object.
	err             error
	failing, worked bool
	// spent is what all evaluations together have cost beyond their allowance. TooCostly is set once a limit has been exceeded.
	spent     uint64
	tooCostly error
}

// A check is evaluated at every change, so its total cost has a limit too. The
// allowance for each object keeps a large cluster from reaching it.
const (
	maxTotalCost       = 20 * expression.MaxCost
	allowancePerObject = 200
)

var errTotalCost = fmt.Errorf("%w: the limit for all its evaluations together is %d operations", expression.ErrTooCostly, maxTotalCost)

// Compile prepares a check for one run. A name without a namespace is looked for in "default".
// Its lists leave out the pods of a packaged operator, so that a scenario means the same however its operator is given.
func Compile(c scenario.Check, catalog kube.Catalog, operator *plugin.Packaged) (*Check, error) {
	kind, err := ResolveKind(catalog, c.Kind)
	if err != nil {
		return nil, err
	}
	program, err := expression.Compile(c.CEL, expression.SubjectOf(c.Name))
	if err != nil {
		return nil, fmt.Errorf("compiling the check on %s: %w", c.Kind, err)
	}
	if !Namespaced(catalog, kind) {
		c.Namespace = ""
	} else if c.Name != "" {
		c.Namespace = cmp.Or(c.Namespace, metav1.NamespaceDefault)
	}
	return &Check{
		Kind: kind.GroupKind(), namespace: c.Namespace, name: c.Name, text: c.CEL,
		program: program, operator: operator, converted: map[client.Object]map[string]any{},
	}, nil
}

// Concerns reports whether a change to this object could change the answer.
func (c *Check) Concerns(key kube.Key) bool {
	return key.Kind == c.Kind && (c.namespace == "" || c.namespace == key.Namespace) && (c.name == "" || c.name == key.Name)
}

// Eval says whether the check holds. It is false, and not evaluated, while the
// named object is absent or when the expression fails, as on a missing field.
func (c *Check) Eval(state kube.Reader) (holds, evaluated bool) {
	if c.tooCostly != nil {
		return false, false
	}
	objects := c.objects(state)
	if c.failing = false; c.name != "" && len(objects) == 0 {
		return false, false
	}
	values, err := c.convert(objects)
	var cost uint64
	switch {
	case err != nil:
	case c.name == "":
		holds, cost, err = c.program.Eval(values)
	default:
		holds, cost, err = c.program.Eval(values[0])
	}
	if c.spent += cost - min(cost, allowancePerObject*uint64(len(objects)+1)); c.spent > maxTotalCost {
		err = errTotalCost
	}
	if err != nil {
		if c.err, c.failing = err, true; errors.Is(err, expression.ErrTooCostly) {
			c.tooCostly = err
		}
		return false, false
	}
	// An empty list says nothing about whether the fields are spelt right.
	c.worked = c.worked || len(objects) > 0
	return holds, true
}

func (c *Check) objects(state kube.Reader) []client.Object {
	if c.name == "" {
		return slices.DeleteFunc(state.List(c.Kind, c.namespace, nil), c.operator.IsReplica)
	}
	if obj := state.Get(c.key()); obj != nil {
		return []client.Object{obj}
	}
	return nil
}

// Err is the error of the latest evaluation, if that failed.
func (c *Check) Err() error {
	if !c.failing {
		return nil
	}
	return c.err
}

// Mismatches says which values keep the check from giving the answer that is wanted. It shows nothing of a Secret.
func (c *Check) Mismatches(state kube.Reader, wanted bool) []trace.Mismatch {
	objects := c.objects(state)
	values, err := c.convert(objects)
	switch {
	case c.name != "" && len(objects) == 0:
		return []trace.Mismatch{{Object: c.key().String(), Field: "object", Found: "(does not exist)", Wanted: "one that passes the check"}}
	case err != nil || c.tooCostly != nil || c.Kind == kube.SecretKind:
		return nil
	case c.name != "":
		return c.program.Mismatches(values[0], wanted)
	}
	return c.program.Mismatches(values, wanted)
}

// Broken says why no verdict can rest on the check: it failed on every object
// that it was given, or it exceeded a limit on cost.
func (c *Check) Broken() error {
	switch {
	case c.tooCostly != nil:
		return c.tooCostly
	case c.worked:
		return nil
	}
	return c.err
}

// String gives the subject and the expression on one line.
func (c *Check) String() string {
	return c.key().String() + ": " + strings.Join(strings.Fields(c.text), " ")
}

func (c *Check) key() kube.Key { return kube.Key{Kind: c.Kind, Namespace: c.namespace, Name: c.name} }

func (c *Check) convert(objects []client.Object) ([]any, error) {
	values := make([]any, len(objects))
	previous := c.converted
	if len(previous) > 2*len(objects)+8 {
		c.converted = make(map[client.Object]map[string]any, len(objects))
	}
	for i, obj := range objects {
		value, ok := previous[obj]
		if !ok {
			var err error
			if value, err = runtime.DefaultUnstructuredConverter.ToUnstructured(obj); err != nil {
				return nil, fmt.Errorf("converting %s: %w", kube.KeyOf(obj), err)
			}
		}
		values[i], c.converted[obj] = value, value
	}
	return values, nil
}
