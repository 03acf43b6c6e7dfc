package admin

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// workMessage says what a held node waits for.
func workMessage(spec *v1alpha1.NodeRolloutSpec, work *nodestate.Work, node *corev1.Node) string {
	message := cmp.Or(work.Failure.Message, work.Waiting.Message, stageMessage(spec, work))
	if work.Retries > 0 && work.Order == nil && !work.NotBefore.IsZero() {
		message += fmt.Sprintf("; attempt %d is due at %s", work.Retries+1, formatTime(work.NotBefore))
	}
	if _, asked := node.Annotations[nodestate.AnnotationReset]; asked {
		message += "; it will be reset as soon as that is safe"
	}
	return message
}

func stageMessage(spec *v1alpha1.NodeRolloutSpec, work *nodestate.Work) string {
	inPod := ""
	if work.Order != nil {
		inPod = ", in pod " + work.Order.Pod
	}
	switch work.Stage {
	case nodestate.StageProbing:
		return "skipIf" + inPod
	case nodestate.StageGating:
		return "the gate" + inPod
	case nodestate.StageHolding:
		return "the operator to go on with it or release it"
	case nodestate.StageDraining:
		return "its pods to leave"
	case nodestate.StageInstalling:
		return "the installer" + inPod
	case nodestate.StageInterrupting:
		if work.Order == nil {
			return "the check before its interrupt"
		}
		return interruptMessage(work.Order.Interrupt) + inPod
	case nodestate.StageVerifying:
		return "verify to succeed" + inPod
	case nodestate.StageSettling:
		members := make([]string, len(work.Members))
		for i, m := range work.Members {
			members[i] = m.Namespace + "/" + m.Pod
		}
		if len(work.Evicted) > 0 {
			members = append(members, "the replacements of its pods")
		}
		return cmp.Or(strings.Join(members, ", "), "the node") + " to be ready again"
	case nodestate.StageSoaking:
		if spec.Soak == nil || work.SoakStart.IsZero() {
			return "the end of its soak"
		}
		return "the end of its soak, at " + formatTime(work.SoakStart.Add(spec.Soak.Duration))
	default:
		return ""
	}
}

func interruptMessage(i nodestate.Interrupt) string {
	if i.Reboot {
		return "the reboot"
	}
	var names []string
	for _, name := range i.Services {
		names = append(names, "service "+name)
	}
	for _, name := range i.StaticPods {
		names = append(names, "static pod "+name)
	}
	return "the restart of " + strings.Join(names, ", ")
}

func pace(spec *v1alpha1.NodeRolloutSpec) []string {
	words := []string{}
	say := func(when bool, phrase string) {
		if when {
			words = append(words, phrase)
		}
	}
	if spec.MaxUnavailable != nil {
		words = append(words, spec.MaxUnavailable.String()+" at a time")
	}
	say(spec.TopologyKey != "", "one "+spec.TopologyKey+" at a time")
	say(spec.Canary > 0, fmt.Sprintf("%d first as canary", spec.Canary))
	say(spec.SkipIf != nil, "skipped where skipIf succeeds")
	if spec.RepeatInterval != nil {
		words = append(words, "repeats every "+spec.RepeatInterval.Duration.String())
	}
	for _, d := range spec.DependsOn {
		say(d.Scope == v1alpha1.ScopeSameNode, "follows "+d.Name+" node by node")
		say(d.Scope != v1alpha1.ScopeSameNode, "after "+d.Name)
	}
	say(spec.Gate != nil, "gated before each node")
	say(spec.Verify != nil, "verified before the uncordon")
	if spec.Soak != nil && spec.Soak.Duration > 0 {
		words = append(words, "soaked for "+spec.Soak.Duration.String())
	}
	if spec.MaxFailures != nil {
		words = append(words, fmt.Sprintf("stops at %d failed", *spec.MaxFailures))
	}
	for _, w := range spec.Windows {
		days := make([]string, len(w.Days))
		for i, day := range w.Days {
			days[i] = string(day)
		}
		words = append(words, fmt.Sprintf("starts nodes %s %s-%s %s",
			cmp.Or(strings.Join(days, ","), "daily"), w.Start, w.End, cmp.Or(w.TimeZone, "UTC")))
	}
	return words
}
