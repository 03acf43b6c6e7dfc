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

// watchQuorumRefusals checks the part of StatusTrue that is about quorums: if status says that a quorum
// blocks a node, the quorum cannot spare that node, and the message counts and names its members correctly.
func watchQuorumRefusals(run *observer) {
	// A skewed clock can make a member look as if it became unready more recently than it did.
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
	w := &quorumRules{run: run}
	run.visibility().whenQuiet(longQuiet, func() {
		// The message stays until core checks the quorum again, and with several rollouts only one may be checking.
		rollouts := allRollouts(run)
		if len(rollouts) != 1 || run.Now().Sub(asked) > usualRequeue || run.Now().Sub(poweredOff) < longQuiet ||
			slices.ContainsFunc(allNodes(run), nodestate.Held) {
			return
		}
		for _, wait := range rollouts[0].Status.Waiting {
			for _, q := range quorumsIn(run, "") {
				node := getNode(run, wait.Node)
				if node == nil || !strings.HasPrefix(wait.Message, fmt.Sprintf("quorum %s/%s ", q.Namespace, q.Name)) {
					continue
				}
				if why := w.whyRefusalIsWrong(q, node, wait.Message); why != "" {
					run.Fail(action{rolloutNode: rolloutNode{rollouts[0].Name, node.Name}, verb: verb(fmt.Sprintf("said %q of", wait.Message))}.finding("wrong refusal", why))
				}
			}
		}
	})
}

// whyRefusalIsWrong says what is wrong with the message that a quorum cannot spare a node, or returns "".
func (w *quorumRules) whyRefusalIsWrong(q *v1alpha1.Quorum, node *corev1.Node, message string) string {
	count := countAround(w.run, q, node)
	// The count does not cover these reasons.
	if strings.Contains(message, "has no Lease") || strings.Contains(message, "invalid selector") || strings.Contains(message, "does not exist") {
		return ""
	}
	if w.whyCannotSpare(w.run, q, node) == "" {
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
	return objectIf(len(others) > count.elsewhere && !slices.ContainsFunc(others, named), "it named none of the members that were down")
}
