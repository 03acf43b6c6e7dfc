// Package variants holds known-bad versions of the operator, each with one mistake
// that was reported against a real one, or that core once made. They are built from core's public parts,
// and they are how we know that a pass means something.
package variants

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/decision"
)

// Setup is core.Setup, with a mistake.
type Setup = func(context.Context, manager.Manager, core.Options) error

// Variant is one known-bad operator. What it remembers does not survive a crash.
type Variant struct {
	Name        string
	Description string
	Setup       Setup
}

// All returns every variant.
func All() []Variant {
	return []Variant{
		{"no-precondition", "never asks whether a restart is safe", with(noPrecondition)},
		{"forgets-deferred-config", "misses the installer's completion, and has no 30 s retry", with(forgetsDeferredConfig)},
		{"stale-changed-keys", "matches a remembered list of changed keys against today's globs", with(staleChangedKeys)},
		{"early-return-on-deferred", "returns on a deferred write, so the gate never opens", with(earlyReturnOnDeferred)},
		{"drops-updates-past-deadline", "hides a stuck revision's archival behind a predicate", with(dropsUpdatesPastDeadline)},
		{"uncapped-backoff", "lets error backoff run past the deadline", with(uncappedBackoff)},
		{"swallows-transient-error", "reports an error in status, and returns nil", with(swallowsTransientError)},
		{"toleration-key-only", "matches a toleration by key alone, and reboots under the pod", with(tolerationKeyOnly)},
		{"hot-loop-after-drain-timeout", "requeues a drain that timed out every 2 s for ever", with(hotLoopAfterDrainTimeout)},
		{"terminating-counts-as-drained", "reboots while pods are still shutting down", with(terminatingCountsAsDrained)},
		{"cached-precondition", "checks quorum against its cache", with(cachedPrecondition)},
		{"ignores-cordons", "takes a Ready but cordoned peer for healthy", with(ignoresCordons)},
		{"always-uncordons", "removes an administrator's cordon", with(alwaysUncordons)},
		{"budget-per-rollout", "counts only its own rollout's nodes against maxUnavailable", with(budgetPerRollout)},
		{"forgets-reboot", "keeps a reboot in memory, and orders it again after a crash", with(forgetsReboot)},
		{"evicts-by-name", "evicts a pod's replacement, which has the same name", with(evictsByName)},
		{"timestamp-in-status", "writes a fresh timestamp on each pass", with(timestampInStatus)},
		{"checks-only-once", "acts on a check that it made when it gave the order", with(checksOnlyOnce)},
		{"ignores-heartbeats", "counts on a peer whose machine has gone silent", with(ignoresHeartbeats)},
		{"ignores-removal-taints", "counts on a peer that an autoscaler is about to remove", with(ignoresRemovalTaints)},
		{"repairs-all-at-once", "takes down every member that reads unready, together", with(repairsAllAtOnce)},
		{"trusts-restarted-services", "moves on before a restart of services can show in its members", with(trustsRestartedServices)},
		{"ignores-down-nodes", "does not count nodes that are down or cordoned against maxUnavailable", with(ignoresDownNodes)},
		{"bypasses-budgets", "reboots under pods that it did not evict, whatever their budget", with(bypassesBudgets)},
		{"forgets-deleted-failures", "goes on once a node that it killed has been deleted", with(forgetsDeletedFailures)},
		{"trusts-finished-nodes", "goes on while the nodes that it has finished die", with(trustsFinishedNodes)},
		{"ignores-daemonsets", "takes a Ready node whose DaemonSet it broke for healthy", with(ignoresDaemonSets)},
		{"probe-error-means-due", "interrupts a node whose skipIf never ran", with(probeErrorMeansDue)},
		{"forces-by-default", "evicts a pod that nothing will make again", with(forcesByDefault)},
		{"interrupts-after-window", "finishes a node that it has started, at any hour", with(interruptsAfterWindow)},
		{"ignores-volumes", "reboots while an evicted pod's volume is attached", with(ignoresVolumes)},
		{"leaves-autoscalers-free", "lets an autoscaler remove a node that it has drained", with(leavesAutoscalersFree)},
		{"members-always-last", "keeps a member back for a budget that waits for that member", with(membersAlwaysLast)},
		{"evicts-for-ever", "evicts a pod each time that it comes back", with(evictsForEver)},
		{"protected-pod-holds-slot", "holds the fleet up for one node's protected pod", with(protectedPodHoldsSlot)},
		{"waits-for-dead-installer", "freezes the config for an installer on a dead node", with(waitsForDeadInstaller)},
		{"discards-newer-state", "uncordons a node that a later release is rebooting", with(discardsNewerState)},
		{"never-repeats", "never looks at a finished node again", with(neverRepeats)},
		{"needs-an-installer", "interrupts no node unless an installer has run there", with(needsAnInstaller)},
		{"ignores-dependencies", "starts ahead of the rollouts that it depends on", with(ignoresDependencies)},
		{"depends-node-by-node", "waits for a dependency only on the node at hand", with(dependsNodeByNode)},
		{"ignores-gate", "never asks the gate", with(ignoresGate)},
		{"never-times-out", "keeps a node that cannot be drained cordoned for ever", with(neverTimesOut)},
		{"new-nodes-wait", "leaves a new, empty node to the next window", with(newNodesWait)},
		{"keeps-startup-taints", "leaves the start-up taint on a node that is ready for work", with(keepsStartupTaints)},
		{"stays-in-load-balancers", "reboots a node that load balancers still send traffic to", with(staysInLoadBalancers)},
		{"hurries-load-balancers", "gives load balancers no time to drop a node", with(hurriesLoadBalancers)},
		{"never-steers", "lets evicted pods land on the nodes that it will drain next", with(neverSteers)},
		{"ignores-replacements", "drains the next node before the last one's pods are ready again", with(ignoresReplacements)},
		{"always-drains", "drains for a restart that leaves pods running", with(alwaysDrains)},
		{"leaves-daemonsets", "installs under a DaemonSet that had to leave", with(leavesDaemonSets)},
		{"finished-rollout-caps", "holds a rollout to the maxUnavailable of one that finished long ago", with(finishedRolloutCaps)},
		{"ignores-node-quorums", "knows only of quorums that have pods", with(ignoresNodeQuorums)},
		{"ignores-scale", "keeps the size that a quorum's StatefulSet had when it first looked", with(ignoresScale)},
	}
}

// mistake may wrap the clients in the options, and returns what it does to the parts.
type mistake func(*core.Options) func(*core.Parts)

func with(m mistake) Setup {
	return func(ctx context.Context, mgr manager.Manager, opts core.Options) error {
		opts.Client, opts.APIReader = cmp.Or(opts.Client, mgr.GetClient()), mgr.GetAPIReader()
		opts.Customize = m(&opts)
		return core.Setup(ctx, mgr, opts)
	}
}

// editInput edits what each decision is given.
func editInput(edit func(*decision.Observation)) func(*core.Parts) {
	return func(p *core.Parts) {
		decide := p.Decide
		p.Decide = func(o decision.Observation) decision.Step {
			edit(&o)
			return decide(o)
		}
	}
}

// editStep edits each step that is decided on.
func editStep(edit func(*decision.Step)) func(*core.Parts) {
	return func(p *core.Parts) {
		decide := p.Decide
		p.Decide = func(o decision.Observation) decision.Step {
			step := decide(o)
			edit(&step)
			return step
		}
	}
}
