package generate

import (
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// fields is a part of a merge patch.
type fields = map[string]any

// edits lists the edits that users make. An edit that is listed twice is drawn twice as often.
func (b *builder) edits() []stepDrawer {
	return []stepDrawer{
		b.editConfig, b.editConfig, b.editConfig, b.editInstaller, b.editPolicy, b.pause, b.archive,
		b.deletePods, b.deletePods, b.editNode, b.changeFleet, b.editOperatorState, b.deleteRollout,
	}
}

func (b *builder) patchSpec(d drawer, spec func(*rollout) fields) scenario.Step {
	r := pick.One(d, b.rollouts...)
	step := r.during(d)
	step.Patch = &scenario.Patch{Kind: rolloutKind, Name: r.name, Merge: fields{"spec": spec(r)}}
	return step
}

func (b *builder) editConfig(d drawer) scenario.Step {
	return b.patchSpec(d, func(*rollout) fields {
		spec := fields{"config": fields{drawKey(d): pick.One[any](d, "2", "3", "1", nil)}}
		if d.OneIn(3) {
			spec["configInterrupts"] = b.drawConfigInterrupt(d)
		}
		return spec
	})
}

// drawConfigInterrupt returns a merge patch that replaces the whole interrupt of one glob.
func (b *builder) drawConfigInterrupt(d drawer) fields {
	interrupt, err := runtime.DefaultUnstructuredConverter.ToUnstructured(b.drawInterrupt(d))
	if err != nil {
		panic(err) // An API type always converts.
	}
	whole := fields{"services": nil, "staticPods": nil, "drain": nil}
	maps.Copy(whole, interrupt)
	return fields{drawGlob(d): whole}
}

// editInstaller upgrades or rolls back the installer. Either removes the variable that makes an installer fail.
func (b *builder) editInstaller(d drawer) scenario.Step {
	return b.patchSpec(d, func(r *rollout) fields {
		return fields{"installer": fields{"image": installerImage(r.name, pick.One(d, "v2", "v1", "v3")), "env": nil}}
	})
}

func (b *builder) editPolicy(d drawer) scenario.Step {
	return b.patchSpec(d, func(*rollout) fields {
		return pick.One(d,
			fields{"maxUnavailable": pick.One[any](d, int64(1), int64(2), "50%")},
			fields{"progressDeadline": pick.One[any](d, "30s", "1h", nil)},
			fields{"drain": fields{"force": true, "deleteEmptyDirData": true, "ignoreDaemonSets": true, "timeout": nil}},
			fields{"drain": fields{pick.One(d, "force", "deleteEmptyDirData"): false}},
			fields{"gate": nil, "dependsOn": nil, "repeatInterval": pick.One[any](d, nil, "10m")},
			fields{"drain": fields{"daemonSets": nil, "preferUpdatedNodes": d.OneIn(2), "loadBalancerDelay": pick.One(d, "0s", "30s")}},
			fields{"verify": nil, "soak": nil, "windows": nil, "protectedPods": nil},
			fields{"nodeSelector": fields{"matchLabels": fields{corev1.LabelHostname: pick.One[any](d, pick.One(d, b.nodes...), nil)}}},
		)
	})
}

func (b *builder) pause(d drawer) scenario.Step {
	return b.patchSpec(d, func(*rollout) fields { return fields{"paused": !d.OneIn(2)} })
}

func (b *builder) archive(d drawer) scenario.Step {
	r := pick.One(d, b.rollouts...)
	revision := pick.One[int64](d, 1, 1, 1, 2)
	name := v1alpha1.RevisionName(r.name, revision)
	if r.spec.ProgressDeadline != nil && !d.OneIn(3) {
		return archiveWhen(r, revision, pastDeadline(d, name))
	}
	return archiveWhen(r, revision, afterCreation(d, revisionKind, "", name))
}

func (b *builder) deleteRollout(d drawer) scenario.Step {
	r := pick.One(d, b.rollouts...)
	step := r.during(d)
	step.Delete = &scenario.Delete{Kind: rolloutKind, Name: r.name, PropagationPolicy: pick.One(d, "", "", metav1.DeletePropagationForeground)}
	return step
}

func (b *builder) deletePods(d drawer) scenario.Step {
	step := b.anyTime(d)
	app, selector := b.drawPods(d)
	step.Delete = &scenario.Delete{Kind: "Pod", Namespace: app.namespace, Selector: selector}
	return step
}

// drawPods picks some pods: core's own, a workload's, or one member.
func (b *builder) drawPods(d drawer) (namespacedName, *metav1.LabelSelector) {
	if len(b.workloads) == 0 || d.OneIn(3) {
		stage := pick.One(d, v1alpha1.PodStageInstall, v1alpha1.PodStageInstall, v1alpha1.PodStageInterrupt, v1alpha1.PodStageVerify)
		return namespacedName{namespace: v1alpha1.DefaultNamespace}, matching(v1alpha1.LabelStage, stage)
	}
	app := pick.One(d, b.workloads...)
	if app.name == "zk" && !d.OneIn(4) {
		return app, matching(appsv1.StatefulSetPodNameLabel, fmt.Sprint("zk-", d.IntN(3)))
	}
	return app, matching("app", app.name)
}

func (b *builder) editNode(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.Patch = &scenario.Patch{Kind: "Node", Name: pick.One(d, b.nodes...), Merge: fields{"metadata": pick.One(d,
		fields{"labels": fields{v1alpha1.LabelExclude: pick.One[any](d, "true", "true", nil)}},
		fields{"annotations": fields{nodestate.AnnotationReset: "true"}},
	)}}
	return step
}

func (b *builder) changeFleet(d drawer) scenario.Step {
	step := b.anyTime(d)
	if d.OneIn(2) {
		step.Delete = &scenario.Delete{Kind: "Node", Name: pick.One(d, b.nodes...)}
		return step
	}
	step.Apply = joiningNode(d, pick.One(d, "added-0", "added-1"), d.OneIn(3))
	return step
}

// joiningNode returns a Node as it is when it registers. The node added-1 has a provider ID, as in a cloud.
func joiningNode(d drawer, name string, tainted bool) *scenario.Manifest {
	node := &corev1.Node{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{roleLabel: memberRole, corev1.LabelHostname: name}},
	}
	if name == "added-1" {
		node.Spec.ProviderID = "example://" + name
	}
	if tainted {
		node.Spec.Taints = []corev1.Taint{{Key: startupTaint, Effect: pick.One(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)}}
	}
	return scenario.ManifestOf(node)
}

// editOperatorState edits or deletes the annotations and ConfigMaps that core writes.
func (b *builder) editOperatorState(d drawer) scenario.Step {
	r := pick.One(d, b.rollouts...)
	if d.OneIn(4) {
		step := r.during(d)
		key := pick.One(d, nodestate.AnnotationRecordPrefix+r.name, nodestate.AnnotationWork)
		step.Patch = &scenario.Patch{Kind: "Node", Name: pick.One(d, b.nodes...), Merge: fields{"metadata": fields{"annotations": fields{key: "{broken"}}}}
		return step
	}
	name := pick.One(d, v1alpha1.ConfigMapName(r.name), v1alpha1.ConfigMapName(r.name), nodestate.SlotsConfigMap)
	step := afterCreation(d, "ConfigMap", v1alpha1.DefaultNamespace, name)
	if d.OneIn(2) {
		step.Delete = &scenario.Delete{Kind: "ConfigMap", Namespace: v1alpha1.DefaultNamespace, Name: name}
	} else {
		step.Patch = &scenario.Patch{Kind: "ConfigMap", Namespace: v1alpha1.DefaultNamespace, Name: name, Merge: fields{"data": fields{drawKey(d): "edited"}}}
	}
	return step
}
