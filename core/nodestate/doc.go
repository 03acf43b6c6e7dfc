// Package nodestate is the format of what the operator stores about nodes.
// Every step of a rollout is derived from it.
//
// On a Node:
//
//	annotation state.quorate.dev/<rollout>     a Record: what the node has installed
//	label      revision.quorate.dev/<rollout>  the revision that it has finished, if it is untouched since
//	annotation quorate.dev/work                a Work, while a rollout holds the node
//	label      quorate.dev/held-by             that rollout
//	annotation quorate.dev/cordoned-by         that rollout, if the cordon is the operator's own
//	annotation quorate.dev/guarded             the autoscalers' annotations as they were before the hold
//	annotation quorate.dev/unbalanced          that the label which takes it out of load balancers is the operator's own
//	taint      quorate.dev/draining            NoSchedule, while DaemonSets are kept off it
//	taint      pending.quorate.dev/<rollout>   PreferNoSchedule, while it waits for its drain
//	annotation quorate.dev/reset               set by a user, with any value, to have the node given back
//
// In the operator's namespace, the ConfigMap quorate-slots maps the UID of each
// held node to "<rollout>/<node name>". A claim adds a key.
package nodestate

// The keys of a node's labels, annotations and taints.
const (
	AnnotationRecordPrefix = "state.quorate.dev/"
	LabelRevisionPrefix    = "revision.quorate.dev/"
	AnnotationWork         = "quorate.dev/work"
	LabelHeldBy            = "quorate.dev/held-by"
	AnnotationCordonedBy   = "quorate.dev/cordoned-by"
	AnnotationGuarded      = "quorate.dev/guarded"
	AnnotationUnbalanced   = "quorate.dev/unbalanced"
	TaintPendingPrefix     = "pending.quorate.dev/"
	AnnotationReset        = "quorate.dev/reset"
)
