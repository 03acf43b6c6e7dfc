package plan

import "maps"

// remediesFor says what to do about each kind of hazard in a plan. The
// operator supplies the remedies for its own kinds of hazard.
func remediesFor(found []Hazard, operators map[string]string) map[string]string {
	all := map[string]string{
		NotAdmitted:      "Fix the workload or the policy first.",
		BlockingBudget:   "Add a replica, heal a pod, or loosen the budget.",
		BlockingPod:      "Wait for the pod, delete it, or change the rollout, as with drain.force: true.",
		UnreadyNode:      "Repair the node, or exclude it.",
		MissedDeadline:   "Raise the deadline, or maxUnavailable.",
		Unprotected:      "Apply the Quorums that this plan prints. There is none for a single pod. Where a majority is not what must stay, add maxUnavailable.",
		UnprotectedOther: "Add a Quorum.",
		BypassedBudget:   "Add a Quorum.",
		LeftPending:      "Lift the cordon or taint, or add room.",
		CordonedNode:     "Uncordon the node, or exclude it.",
		Stranded:         "Add room, or accept that the pod is down until its node is back.",
		LostPod:          "Remove drain.force.",
		LostData:         "Set drain.deleteEmptyDirData: false.",
		Violation:        "Do not apply the rollout. The rehearsal's timeline shows what led to each violation; --timeline makes one for a large dump.",
	}
	maps.Copy(all, operators)
	remedies := map[string]string{}
	for _, h := range found {
		if remedy := all[h.Kind]; remedy != "" {
			remedies[h.Kind] = remedy
		}
	}
	return remedies
}
