// Package cluster models what runs beside an API server: kubelets, the
// scheduler, and the controllers of kube-controller-manager.
//
// Every model reacts to commits and timers, so an idle cluster costs nothing,
// and acts only through kube.API, as the component that it stands for would.
package cluster

import (
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/control"
	"github.com/quorate-dev/quorate/sim/internal/cluster/kubelet"
	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/internal/cluster/network"
	"github.com/quorate-dev/quorate/sim/internal/cluster/scheduler"
	"github.com/quorate-dev/quorate/sim/internal/cluster/workload"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Config is what the models need besides a server and a clock.
type Config struct {
	// Timing's zero fields take their defaults.
	Timing   kube.Timing
	Programs kube.Programs
	// Runtime, if set, runs the operator's containers, and CallsWebhook picks the webhooks that the server calls.
	Runtime      kube.Runtime
	CallsWebhook func(*admissionv1.WebhookClientConfig) bool
	// Emit gets what happens on machines.
	Emit func(kube.Event)
	// Fail gets the errors about something that is not modelled, and must end the run without a verdict.
	Fail func(error)
	// Note, if set, gets a sentence for each thing that is not modelled but lets the run go on.
	Note func(string)
}

// Start runs all models. Call it before any Node exists. The server maintains the
// nodes' Leases, from the heartbeats that are reported to leases.
func Start(api kube.API, clock kube.Clock, cfg Config, leases kubelet.Heartbeats) kube.Machines {
	env := model.NewEnv(api, clock, cfg.Fail)
	env.Notes = cfg.Note
	scheduler.Start(env)
	workload.Start(env)
	network.Start(env)
	lifecycle := control.Start(env)
	control.NoteWebhookGaps(env, cfg.CallsWebhook)
	return kubelet.Start(env, kubelet.Config{
		Timing: cfg.Timing, Programs: cfg.Programs, Runtime: cfg.Runtime, Emit: cfg.Emit,
		Heartbeats: func(node string, beating bool, skew time.Duration) {
			lifecycle(node, beating)
			leases(node, beating, skew)
		},
	})
}

// StartKubelets runs the kubelet model alone, for a real control plane. Call it
// before any Node exists.
func StartKubelets(api kube.API, clock kube.Clock, cfg Config) kube.Machines {
	env := model.NewEnv(api, clock, cfg.Fail)
	env.Notes = cfg.Note
	return kubelet.Start(env, kubelet.Config{
		Timing: cfg.Timing, Programs: cfg.Programs, Runtime: cfg.Runtime, Emit: cfg.Emit,
		Heartbeats: kubelet.Leases(env),
	})
}
