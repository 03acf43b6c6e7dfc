// Package control models the controllers that keep a cluster in order:
// disruption budgets, node lifecycle, garbage collection, namespaces, volumes,
// credentials, roles and autoscalers.
package control

import "github.com/quorate-dev/quorate/sim/internal/cluster/model"

// Start runs them. The caller says when each node's heartbeats start and stop.
func Start(env *model.Env) (heartbeats func(node string, beating bool)) {
	startDisruption(env)
	startTaintEviction(env)
	startPodGC(env)
	startGarbageCollector(env)
	startNamespaces(env)
	startDefinitions(env)
	startQuotas(env)
	startVolumes(env)
	startRootCA(env)
	startTokens(env)
	startAggregator(env)
	startAutoscalers(env)
	noteGaps(env)
	return startNodeLifecycle(env).heartbeats
}
