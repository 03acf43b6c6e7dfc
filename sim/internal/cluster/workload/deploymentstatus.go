package workload

import (
	"fmt"
	"math"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

// These reasons of the Progressing condition decide what it may change to.
const (
	reasonAvailable = "NewReplicaSetAvailable"
	reasonTimedOut  = "ProgressDeadlineExceeded"
	reasonPaused    = "DeploymentPaused"
)

func (p *deploymentPass) tally() *appsv1.DeploymentStatus {
	old := &p.deployment.Status
	status := &appsv1.DeploymentStatus{
		ObservedGeneration: p.deployment.Generation, CollisionCount: old.CollisionCount, Conditions: slices.Clone(old.Conditions),
	}
	all := p.all()
	for _, set := range all {
		status.Replicas += set.Status.Replicas
		status.ReadyReplicas += set.Status.ReadyReplicas
		status.AvailableReplicas += set.Status.AvailableReplicas
	}
	if p.latest != nil {
		status.UpdatedReplicas = p.latest.Status.Replicas
	}
	status.UnavailableReplicas = max(0, totalReplicas(all)-status.AvailableReplicas)
	return status
}

func (p *deploymentPass) isComplete(status *appsv1.DeploymentStatus) bool {
	return status.UpdatedReplicas == p.desired && status.Replicas == p.desired && status.AvailableReplicas == p.desired
}

func (p *deploymentPass) report() error {
	status, old := p.tally(), &p.deployment.Status
	if status.AvailableReplicas >= p.desired-p.unavailable {
		p.set(status, appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable", "Deployment has minimum availability.", false)
	} else {
		p.set(status, appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.", false)
	}
	if deadline := p.deployment.Spec.ProgressDeadlineSeconds; deadline != nil && *deadline != math.MaxInt32 {
		p.progress(status, model.Seconds(*deadline))
	}
	all := p.all()
	if i := slices.IndexFunc(all, func(set *appsv1.ReplicaSet) bool { return len(set.Status.Conditions) > 0 }); i >= 0 {
		c := all[i].Status.Conditions[0]
		p.set(status, appsv1.DeploymentReplicaFailure, c.Status, c.Reason, c.Message, false)
	} else {
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == appsv1.DeploymentReplicaFailure })
	}
	if status.ObservedGeneration == old.ObservedGeneration && status.Replicas == old.Replicas && status.UpdatedReplicas == old.UpdatedReplicas &&
		status.ReadyReplicas == old.ReadyReplicas && status.AvailableReplicas == old.AvailableReplicas &&
		status.UnavailableReplicas == old.UnavailableReplicas && slices.Equal(status.Conditions, old.Conditions) {
		return nil
	}
	deployment := *p.deployment
	deployment.Status = *status
	return p.writeStatus(&deployment)
}

// reportRefusal says that a ReplicaSet could not be made, and leaves the rest of the status as it is.
func (p *deploymentPass) reportRefusal(name string, why error) error {
	if deadline := p.deployment.Spec.ProgressDeadlineSeconds; deadline == nil || *deadline == math.MaxInt32 {
		return nil
	}
	deployment := *p.deployment
	deployment.Status.Conditions = slices.Clone(deployment.Status.Conditions)
	p.set(&deployment.Status, appsv1.DeploymentProgressing, corev1.ConditionFalse, "ReplicaSetCreateError", fmt.Sprintf("Failed to create new replica set %q: %v", name, why), false)
	return p.writeStatus(&deployment)
}

func (p *deploymentPass) progress(status *appsv1.DeploymentStatus, deadline time.Duration) {
	was, old := conditionOf(status, appsv1.DeploymentProgressing), &p.deployment.Status
	subject := fmt.Sprintf("Deployment %q", p.deployment.Name)
	if p.latest != nil {
		subject = fmt.Sprintf("ReplicaSet %q", p.latest.Name)
	}
	say := func(holds corev1.ConditionStatus, reason, message string, refresh bool) {
		p.set(status, appsv1.DeploymentProgressing, holds, reason, message, refresh)
	}
	switch {
	case p.deployment.Spec.Paused:
		if was.Reason != reasonTimedOut {
			say(corev1.ConditionUnknown, reasonPaused, "Deployment is paused", false)
		}
		return
	case p.created:
		say(corev1.ConditionTrue, "NewReplicaSetCreated", fmt.Sprintf("Created new replica set %q", p.latest.Name), true)
	case was.Reason == reasonAvailable && status.Replicas == status.UpdatedReplicas:
	case p.isComplete(status):
		say(corev1.ConditionTrue, reasonAvailable, subject+" has successfully progressed.", false)
	case status.UpdatedReplicas > old.UpdatedReplicas || status.Replicas-status.UpdatedReplicas < old.Replicas-old.UpdatedReplicas ||
		status.ReadyReplicas > old.ReadyReplicas || status.AvailableReplicas > old.AvailableReplicas:
		say(corev1.ConditionTrue, "ReplicaSetUpdated", subject+" is progressing.", true)
	case was.Reason == reasonPaused:
		say(corev1.ConditionUnknown, "DeploymentResumed", "Deployment is resumed", false)
	case was.Reason == "":
		say(corev1.ConditionTrue, "FoundNewReplicaSet", "Found new "+subject, false)
	case was.Reason != reasonAvailable && was.LastUpdateTime.Add(deadline).Before(p.Now()):
		say(corev1.ConditionFalse, reasonTimedOut, subject+" has timed out progressing.", false)
	}
	if is := conditionOf(status, appsv1.DeploymentProgressing); is.Reason != reasonAvailable && is.Reason != reasonTimedOut {
		p.queue.At(model.NameOf(p.deployment), is.LastUpdateTime.Add(deadline+time.Second))
	}
}

func conditionOf(status *appsv1.DeploymentStatus, t appsv1.DeploymentConditionType) appsv1.DeploymentCondition {
	for _, c := range status.Conditions {
		if c.Type == t {
			return c
		}
	}
	return appsv1.DeploymentCondition{}
}

// set writes a condition if its status or reason has changed. With refresh, it always writes it.
func (p *deploymentPass) set(status *appsv1.DeploymentStatus, t appsv1.DeploymentConditionType, holds corev1.ConditionStatus, reason, message string, refresh bool) {
	was, now := conditionOf(status, t), p.Timestamp()
	if was.Status == holds && was.Reason == reason && !refresh {
		return
	}
	c := appsv1.DeploymentCondition{Type: t, Status: holds, Reason: reason, Message: message, LastUpdateTime: now, LastTransitionTime: now}
	if was.Status == holds {
		c.LastTransitionTime = was.LastTransitionTime
	}
	status.Conditions = append(slices.DeleteFunc(status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == t }), c)
}
