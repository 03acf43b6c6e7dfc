// Package precondition decides whether a node may be disrupted now.
package precondition

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/internal/quorum"
)

// Func is asked before a node is claimed, again once it is cordoned, before each
// member is evicted, before the installer and the interrupt are ordered, and
// again before each permit that lets them act.
//
// When it says no, the node is given back and asked about again in 15 s. The
// reason goes into an event and into status, so it should not change while its
// cause does not. An error fails the reconcile. The answer must not depend on the
// node's own cordon, which is there for some of these calls and not for others.
type Func func(ctx context.Context, nodeName string) (safe bool, reason string, err error)

// Quorum is met when every Quorum can spare the members on the node.
// The reader should be a live one, such as the manager's API reader.
func Quorum(reader client.Reader) Func {
	source := quorum.NewSource(reader)
	return func(ctx context.Context, nodeName string) (bool, string, error) {
		answer, err := source.CanSpare(ctx, nodeName)
		return answer.Yes, answer.Objection, err
	}
}

// All is met when each of the given preconditions is. A nil one always is.
func All(funcs ...Func) Func {
	return func(ctx context.Context, nodeName string) (bool, string, error) {
		for _, f := range funcs {
			if f == nil {
				continue
			}
			if safe, reason, err := f(ctx, nodeName); err != nil || !safe {
				return false, reason, err
			}
		}
		return true, "", nil
	}
}
