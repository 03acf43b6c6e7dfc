package endstate

import (
	"regexp"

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

// recordsPath reports whether a field of a built-in workload, which the controller
// never wrote, tells only of the way to an ending. A pod's restarts do so if the
// run was shaken by faults that restart pods. Otherwise they are the controller's doing.
func recordsPath(kind schema.GroupKind, field string, shaken bool) bool {
	switch kind.String() {
	case "StatefulSet.apps":
		return statefulSetPath.MatchString(field)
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
