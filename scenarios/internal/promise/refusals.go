package promise

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchRefusals is the part of StatusTrue that is about quorums: one that is said to hold a
// node up cannot spare it, and the message counts and names its members as they are.
func watchRefusals(run *observer) {
	// A wrong clock makes a member's trouble look younger than it is.
	if skewsClocks(run) {
		return
	}
	var asked, poweredOff time.Time
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.Call:
			if e.Request.Verb == kube.Get && e.Request.Namespace == corev1.NamespaceNodeLease {
				asked = run.Now()
			}
		case *kube.Effect:
			if e.Type == kube.EffectPowerOff || e.Type == kube.EffectPause {
				poweredOff = run.Now()
			}
		}
	})
	w := &sparing{run: run}
	run.sight().atRest(longRest, func() {
		// A refusal stands until the question is put again, and of several rollouts only one may be asking.
		rollouts := allRollouts(run)
		if len(rollouts) != 1 || run.Now().Sub(asked) > usualLook || run.Now().Sub(poweredOff) < longRest ||
			slices.ContainsFunc(allNodes(run), nodestate.Held) {
			return
		}
		for _, wait := range rollouts[0].Status.Waiting {
			for _, q := range quorumsIn(run, "") {
				node := getNode(run, wait.Node)
				if node == nil || !strings.HasPrefix(wait.Message, fmt.Sprintf("quorum %s/%s ", q.Namespace, q.Name)) {
					continue
				}
				if why := w.untrue(q, node, wait.Message); why != "" {
					run.Fail(move{job: job{rollouts[0].Name, node.Name}, verb: verb(fmt.Sprintf("said %q of", wait.Message))}.finding("wrong refusal", why))
				}
			}
		}
	})
}

// untrue says what is wrong with a quorum's refusal of a node, or is empty.
func (w *sparing) untrue(q *v1alpha1.Quorum, node *corev1.Node, message string) string {
	count := countAround(w.run, q, node)
	// A node with no Lease, and a selector that is no selector, are reasons that the count does not know.
	if strings.Contains(message, "has no Lease") || strings.Contains(message, "invalid selector") || strings.Contains(message, "does not exist") {
		return ""
	}
	if w.objection(w.run, q, node) == "" {
		return "the quorum could spare the node"
	}
	_, rest, counts := strings.Cut(message, "would be left with ")
	var left int
	if _, err := fmt.Sscanf(rest, "%d", &left); !counts || err != nil {
		return ""
	}
	if left < count.elsewhere {
		return fmt.Sprintf("%d members on other nodes could be counted on", count.elsewhere)
	}
	others := slices.DeleteFunc(count.all, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node.Name })
	named := func(pod *corev1.Pod) bool { return strings.Contains(rest, pod.Name+" ") }
	return when(len(others) > count.elsewhere && !slices.ContainsFunc(others, named), "it named none of the members that were down")
}
