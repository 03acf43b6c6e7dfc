// Package machine is what core's pods do on a simulated machine. The agent is
// the real one; installers and checks are stand-ins that report what they read.
package machine

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/sim/kube"
)

// An installer reports the config that it finds mounted, as it starts and as it finishes.
const (
	EffectInstalling kube.EffectType = "Installing"
	EffectInstalled  kube.EffectType = "Installed"
)

// FailOnEnv lists globs of the nodes on which a stand-in exits 1. One whose
// command is "false" does so on all.
const FailOnEnv = "FAIL_ON"

// interruptTime is how long the interrupt's container runs after it has acted.
const interruptTime = 200 * time.Millisecond

// Programs is core's kube.Programs.
func Programs(pod *corev1.Pod, container *corev1.Container) *kube.Program {
	stage := pod.Labels[v1alpha1.LabelStage]
	switch {
	case stage == "" || pod.Labels[v1alpha1.LabelRollout] == "":
		return nil
	case runsAgent(container) && stage == v1alpha1.PodStageInterrupt:
		return &kube.Program{Await: newAgent(), Duration: interruptTime}
	case runsAgent(container):
		return &kube.Program{Await: newAgent()}
	case Fails(container.Command, container.Env, pod.Spec.NodeName):
		return &kube.Program{Finish: func(kube.Process) error { return errors.New("it was told to fail") }}
	case stage == v1alpha1.PodStageInstall:
		return &kube.Program{Start: beginInstall, Finish: finishInstall}
	default:
		return nil
	}
}

// Fails reports whether a stand-in is written to fail on a node.
func Fails(command []string, env []corev1.EnvVar, node string) bool {
	if len(command) > 0 && path.Base(command[0]) == "false" {
		return true
	}
	for glob := range strings.SplitSeq(variable(env, FailOnEnv), ",") {
		if matched, _ := path.Match(glob, node); matched {
			return true
		}
	}
	return false
}

// Order returns what a pod tells the agent to do, other than to copy itself.
func Order(pod *corev1.Pod) (agent.Order, bool) {
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range slices.Backward(containers) {
			if runsAgent(&containers[i]) {
				order, err := agent.ParseOrder(variable(containers[i].Env, agent.OrderEnv))
				return order, err == nil
			}
		}
	}
	return agent.Order{}, false
}

func runsAgent(c *corev1.Container) bool { return variable(c.Env, agent.OrderEnv) != "" }

func variable(env []corev1.EnvVar, name string) string {
	for i := range env {
		if env[i].Name == name {
			return env[i].Value
		}
	}
	return ""
}

// newAgent returns the Await of one run of a container.
func newAgent() func(kube.Waiter) (kube.Wait, error) {
	var running *agent.Agent
	return func(p kube.Waiter) (kube.Wait, error) {
		if running == nil {
			order, err := agent.ParseOrder(p.Env(agent.OrderEnv))
			if err != nil {
				return kube.Wait{}, err
			}
			running = agent.New(host{process: p, started: p.Monotonic()}, order)
		}
		progress, err := running.Step(context.Background())
		if err != nil {
			return kube.Wait{}, exitError{err}
		}
		return kube.Wait(progress), nil
	}
}

// exitError gives the kubelet the agent's own exit code.
type exitError struct{ error }

func (e exitError) ExitCode() int { return agent.ExitCode(e.error) }

func beginInstall(p kube.Process) error {
	p.Report(EffectInstalling, p.Pod().Labels[v1alpha1.LabelRollout], p.Mount(agent.ConfigDir))
	return nil
}

// finishInstall replaces the live manifests of the static pods that its order
// names, and the kubelet restarts them at once. That is how a quorum was lost in
// the incident behind the installer's precondition.
func finishInstall(p kube.Process) error {
	pod, config := p.Pod(), p.Mount(agent.ConfigDir)
	p.Report(EffectInstalled, pod.Labels[v1alpha1.LabelRollout], config)
	order, _ := Order(pod)
	manifest := fmt.Sprint(order.Rollout, " ", order.Revision, " ", agent.HashConfig(config))
	for _, name := range order.StaticPods {
		_, runs := p.StaticPodStartedAt(name)
		if live, _ := p.ReadFile(manifestPath(name)); !runs || string(live) == manifest {
			continue
		}
		p.WriteFile(manifestPath(name), []byte(manifest))
		if err := p.RestartStaticPod(name); err != nil {
			return fmt.Errorf("replacing the manifest of %s: %w", name, err)
		}
	}
	return nil
}
