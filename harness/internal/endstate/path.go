package endstate

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// These fields remember the states that an object went through, which depend on
// how the scenario's steps fell among the controller's acts.
var (
	statefulSetPath = regexp.MustCompile(`^status\.(currentRevision|currentReplicas|collisionCount)$`)
	deploymentPath  = regexp.MustCompile(`^status\.(collisionCount$|conditions\[Progressing]\.)`)
	daemonSetPath   = regexp.MustCompile(`^status\.collisionCount$`)
	jobPath         = regexp.MustCompile(`^status\.(failed$|uncountedTerminatedPods\.|conditions\[Suspended]\.)`)
	podRestarts     = regexp.MustCompile(`^status\.(initC|c)ontainerStatuses\[\d+]\.(restartCount$|lastState\.)`)
)

// endedJobPath is how a Job that has ended was scheduled. Its pods may have finished while the controller was late to suspend it.
var endedJobPath = regexp.MustCompile(`^(spec\.(suspend$|template\.metadata\.)|status\.(startTime$|conditions\[Suspended]\.))`)

func recordsPathOfEnded(kind schema.GroupKind, field string, objects []fields) bool {
	return kind.String() == "Job.batch" && endedJobPath.MatchString(field) && !slices.ContainsFunc(objects, func(job fields) bool {
		return job["status.conditions[Complete].status"] != `"True"` && job["status.conditions[Failed].status"] != `"True"`
	})
}

// recordsPathOfDeleted reports whether a field is in the status of objects that are all being deleted.
// Controllers stop writing that, so it tells only what they saw last.
func recordsPathOfDeleted(field string, objects []fields) bool {
	return strings.HasPrefix(field, "status.") && len(values(objects, "metadata.deletionTimestamp")) == len(objects)
}

// recordsPath reports whether a field of a built-in workload tells only of the way to an
// ending. A pod's restarts do so if the run was shaken by faults that restart pods.
// Otherwise they are the controller's doing, as is the path of an object that it has written.
func recordsPath(kind schema.GroupKind, field string, written, shaken bool) bool {
	// Under OnDelete the first revision stays current for good, and a right
	// controller that looks late never writes it. An unfinished update shows in updatedReplicas.
	if kind.String() == "StatefulSet.apps" {
		return statefulSetPath.MatchString(field)
	}
	if written {
		return false
	}
	switch kind.String() {
	case "Deployment.apps":
		return deploymentPath.MatchString(field)
	case "DaemonSet.apps":
		return daemonSetPath.MatchString(field)
	case "Job.batch":
		return jobPath.MatchString(field)
	case "Pod":
		return shaken && podRestarts.MatchString(field)
	default:
		return false
	}
}
