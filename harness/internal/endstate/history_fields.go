package endstate

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// These fields record the states that an object went through. They depend on how the
// scenario's steps interleaved with the controller's writes.
var (
	statefulSetHistory = regexp.MustCompile(`^status\.(currentRevision|currentReplicas|collisionCount)$`)
	deploymentHistory  = regexp.MustCompile(`^status\.(collisionCount$|conditions\[Progressing]\.)`)
	daemonSetHistory   = regexp.MustCompile(`^status\.collisionCount$`)
	jobHistory         = regexp.MustCompile(`^status\.(failed$|uncountedTerminatedPods\.|conditions\[Suspended]\.)`)
	podRestarts        = regexp.MustCompile(`^status\.(initC|c)ontainerStatuses\[\d+]\.(restartCount$|lastState\.)`)
)

// endedJobHistory matches the fields that say how a finished Job was scheduled. Its pods
// may have finished before a delayed controller could suspend it.
var endedJobHistory = regexp.MustCompile(`^(spec\.(suspend$|template\.metadata\.)|status\.(startTime$|conditions\[Suspended]\.))`)

func isHistoryOfEndedJob(kind schema.GroupKind, field string, objects []fields) bool {
	return kind.String() == "Job.batch" && endedJobHistory.MatchString(field) && !slices.ContainsFunc(objects, func(job fields) bool {
		return job["status.conditions[Complete].status"] != `"True"` && job["status.conditions[Failed].status"] != `"True"`
	})
}

// isHistoryOfDeleted reports whether a field is in the status of objects that are all being deleted.
// Controllers stop updating such a status, so it shows only what they saw last.
func isHistoryOfDeleted(field string, objects []fields) bool {
	return strings.HasPrefix(field, "status.") && len(values(objects, "metadata.deletionTimestamp")) == len(objects)
}

// isHistoryField reports whether a field of a built-in workload records only how the final state was reached. A pod's restarts do so
// only if faults may have caused them. If the controller wrote the object, it is responsible for the history too.
func isHistoryField(kind schema.GroupKind, field string, written, podsMayRestart bool) bool {
	// With OnDelete, the first revision stays current for ever, and a correct but delayed controller may
	// never write that revision. An unfinished update still shows in updatedReplicas.
	if kind.String() == "StatefulSet.apps" {
		return statefulSetHistory.MatchString(field)
	}
	if written {
		return false
	}
	switch kind.String() {
	case "Deployment.apps":
		return deploymentHistory.MatchString(field)
	case "DaemonSet.apps":
		return daemonSetHistory.MatchString(field)
	case "Job.batch":
		return jobHistory.MatchString(field)
	case "Pod":
		return podsMayRestart && podRestarts.MatchString(field)
	default:
		return false
	}
}
