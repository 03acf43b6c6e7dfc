package main

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// roll replaces one outdated pod, the highest first, if all the others are ready.
func (r *reconciler) roll(ctx context.Context, db *Database, set *appsv1.StatefulSet) error {
	// Until the StatefulSet's controller has seen the template, it would make the old pod again.
	if set.Status.ObservedGeneration != set.Generation {
		return nil
	}
	var pods corev1.PodList
	if err := r.reader(r.countsFromCache).List(ctx, &pods, client.InNamespace(db.Namespace), client.MatchingLabels(labelsFor(db))); err != nil {
		return err
	}
	// Members are still joining or leaving.
	if len(pods.Items) != int(db.Spec.Replicas) {
		return nil
	}
	var next, down *corev1.Pod
	for ordinal := range db.Spec.Replicas {
		name := fmt.Sprintf("%s-%d", db.Name, ordinal)
		i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Name == name })
		if i < 0 {
			return nil
		}
		pod := &pods.Items[i]
		if pod.DeletionTimestamp != nil || !metav1.IsControlledBy(pod, set) {
			return nil
		}
		if r.outdated(db, set, pod) {
			next = pod
		}
		if !ready(pod) && (down == nil || next == pod) {
			down = pod
		}
	}
	// Replacing a pod that is already down costs nothing, and the update may be its cure.
	if down != nil {
		next = down
	}
	if next == nil || !r.outdated(db, set, next) {
		return nil
	}
	return client.IgnoreNotFound(r.Delete(ctx, next, client.Preconditions{UID: &next.UID, ResourceVersion: &next.ResourceVersion}))
}

func (r *reconciler) outdated(db *Database, set *appsv1.StatefulSet, pod *corev1.Pod) bool {
	if r.checksFirstContainer && ready(pod) && pod.Spec.Containers[0].Image != imageFor(db) {
		return true
	}
	return pod.Annotations[hashAnnotation] != set.Spec.Template.Annotations[hashAnnotation]
}

func ready(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
