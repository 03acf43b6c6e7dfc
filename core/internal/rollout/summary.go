package rollout

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// summary is where a rollout stands.
type summary struct {
	nodes, updated, working, failed int
	// held names the nodes that it holds, and advancing those of them that nothing holds up.
	held, advancing []string
	waiting         []v1alpha1.WaitingNode
	// failures go into the latest revision's status. halted is true if maxFailures has been reached.
	failures []v1alpha1.FailedNode
	halted   bool
	// oldest is when the node that has been held longest was claimed.
	oldest time.Time
	// timedOut is true if the drain of some node has timed out.
	timedOut, complete, retrying bool
	// err is what went wrong in this pass, if it is worth showing.
	err error
}

func (p *pass) summarize() summary {
	s := summary{nodes: p.state.view.Nodes(), updated: p.state.view.Updated()}
	var failures, waits []v1alpha1.WaitingNode
	for _, n := range p.index.HeldBy(p.rollout.Name) {
		name, w := n.Meta.Name, n.Work
		s.held = append(s.held, name)
		if w != nil && (s.oldest.IsZero() || w.Started.Before(s.oldest)) {
			s.oldest = w.Started
		}
		switch closure := p.stillClosed(w); {
		case w == nil:
			waits = append(waits, waitingNode(name, decision.NewerState(name)))
		case w.Failure.Reason != "":
			failures, s.retrying = append(failures, waitingNode(name, w.Failure)), true
		case p.lastErrors[name] != "":
			s.retrying = true
			waits = append(waits, v1alpha1.WaitingNode{Node: name, Reason: v1alpha1.ReasonRetrying, Message: p.lastErrors[name]})
		case w.Waiting.Reason != "":
			waits = append(waits, waitingNode(name, w.Waiting))
		case closure.Reason != "":
			waits = append(waits, waitingNode(name, closure))
		default:
			s.advancing = append(s.advancing, name)
		}
	}
	s.working = len(s.held) - len(failures)
	if p.latest != nil {
		s.failures = p.failures(p.state.view, p.latest.Status.FailedNodes)
		s.halted = p.failed(s.failures) >= decision.MaxFailures(&p.rollout.Spec, p.state.budget(p.rollout).Limit)
	}
	for _, f := range s.failures {
		if lost, ok := p.describeUnheldFailure(f); ok {
			failures = append(failures, lost)
		}
	}
	for _, node := range p.timedOut() {
		if s.timedOut = true; !slices.ContainsFunc(failures, func(f v1alpha1.WaitingNode) bool { return f.Node == node.Node }) {
			failures = append(failures, node)
		}
	}
	if s.failed = len(failures); !p.nodesListed {
		known := &p.rollout.Status
		s.nodes, s.updated, s.failed = int(known.Nodes), int(known.UpdatedNodes), int(known.FailedNodes)
	}
	if s.complete = p.nodesListed && p.latest != nil && s.updated == s.nodes && len(s.held) == 0 && !s.halted; !s.complete {
		s.waiting = distinctNodes(slices.Concat(failures, waits, p.outOfService(), p.waiting))
	}
	// A conflict is no failure: the next pass reads again.
	s.err = errors.Join(slices.DeleteFunc(slices.Clone(p.errs), apierrors.IsConflict)...)
	s.retrying = s.retrying || s.err != nil
	return s
}

func waitingNode(name string, cause nodestate.Cause) v1alpha1.WaitingNode {
	return v1alpha1.WaitingNode{Node: name, Reason: cause.Reason, Message: clip(cause.Message)}
}

// outOfService has the first of the selected nodes that are down or cordoned. They hold the others back too.
func (p *pass) outOfService() (out []v1alpha1.WaitingNode) {
	names := p.index.OutOfService(p.state.spec.Nodes)
	for _, name := range names[:min(len(names), maxWaiting)] {
		out = append(out, waitingNode(name, p.index.Get(name).OutOfService()))
	}
	return out
}

// distinctNodes keeps the first entry of each node, up to maxWaiting in all.
func distinctNodes(all []v1alpha1.WaitingNode) (kept []v1alpha1.WaitingNode) {
	for _, w := range all {
		if len(kept) < maxWaiting && !slices.ContainsFunc(kept, func(k v1alpha1.WaitingNode) bool { return k.Node == w.Node }) {
			kept = append(kept, w)
		}
	}
	return kept
}

func (s summary) detail() string {
	var b strings.Builder
	if n := len(s.advancing); n > maxNamed {
		fmt.Fprintf(&b, "; working on %d nodes", n)
	} else if n > 0 {
		b.WriteString("; working on " + strings.Join(s.advancing, ", "))
	}
	for _, w := range s.waiting[:min(len(s.waiting), maxNamed)] {
		b.WriteString("; " + w.Node + ": " + w.Message)
	}
	return b.String()
}
