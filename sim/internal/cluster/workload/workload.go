// Package workload models the controllers that make pods.
package workload

import (
	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

// Start runs them.
func Start(env *model.Env) {
	startStatefulSets(env)
	counts := keepTallies(env)
	startReplicaSets(env, counts)
	startReplicationControllers(env, counts)
	startDeployments(env)
	startDaemonSets(env)
	startJobs(env)
	startCronJobs(env)
}
