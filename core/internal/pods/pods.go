// Package pods builds the pods that the operator runs on nodes. Package agent describes them.
package pods

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/drain"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Builder holds what all the pods have in common.
type Builder struct {
	Namespace        string
	AgentImage       string
	AgentPullSecrets []string
}

// Build returns the pod of the work's order, which must be for the rollout's present spec.
func (b Builder) Build(rollout *v1alpha1.NodeRollout, node *corev1.Node, record nodestate.Record, work nodestate.Work) (*corev1.Pod, error) {
	pod, err := b.basePod(rollout, node, work)
	if err != nil {
		return nil, err
	}
	order := agent.Order{Rollout: rollout.Name, Revision: work.Revision, StaticPods: work.Order.Interrupt.StaticPods}
	if work.Order.Stage == v1alpha1.PodStageInterrupt {
		order.Action, order.Services = agent.ActionInterrupt, work.Order.Interrupt.Services
		order.Reboot, order.BootID = work.Order.Interrupt.Reboot, work.Order.BootID
		if record.Staged != nil {
			order.Installation = record.Staged.Installation
		}
		c, err := agentContainer(agent.ContainerInterrupt, b.AgentImage, agent.Binary, node.Name, order)
		c.SecurityContext, c.VolumeMounts = privileged(), []corev1.VolumeMount{hostMount(), permitMount()}
		pod.Spec.Volumes = append(pod.Spec.Volumes, permitVolume())
		pod.Spec.Containers = []corev1.Container{c}
		pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		return pod, err
	}
	addProgram(pod, rollout, work.Order.Stage)
	if work.Order.Stage != v1alpha1.PodStageInstall {
		return pod, nil
	}
	order.Action, order.Installation, order.ConfigHash = agent.ActionAdmit, work.Order.Pod, agent.HashConfig(rollout.Spec.Config)
	order.Guarded = work.Order.Guarded
	return pod, b.addAdmission(pod, order)
}

func (b Builder) basePod(rollout *v1alpha1.NodeRollout, node *corev1.Node, work nodestate.Work) (*corev1.Pod, error) {
	stored, err := work.Encode()
	if err != nil {
		return nil, err
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: work.Order.Pod, Namespace: b.Namespace,
			Labels: map[string]string{
				v1alpha1.LabelRollout:  rollout.Name,
				v1alpha1.LabelRevision: strconv.FormatInt(work.Revision, 10),
				v1alpha1.LabelStage:    work.Order.Stage,
			},
			Annotations:     map[string]string{nodestate.AnnotationWork: stored, annotationNodeUID: string(node.UID)},
			OwnerReferences: OwnedBy(rollout),
		},
		Spec: corev1.PodSpec{
			NodeName:                     node.Name,
			RestartPolicy:                corev1.RestartPolicyNever,
			PriorityClassName:            priorityClass,
			HostPID:                      true,
			HostNetwork:                  true,
			AutomountServiceAccountToken: new(false),
			EnableServiceLinks:           new(false),
			Volumes:                      []corev1.Volume{{Name: "host", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/"}}}},
		},
	}
	secrets := slices.Clone(b.AgentPullSecrets)
	for _, secret := range rollout.Spec.ImagePullSecrets {
		secrets = append(secrets, secret.Name)
	}
	slices.Sort(secrets)
	for _, name := range slices.Compact(secrets) {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	return pod, nil
}

const annotationNodeUID = "quorate.dev/node-uid"

// WorkOf returns the copy of the work that a pod was created with, or nil if the pod was not created for
// this node. It is the backup for when the node's own annotation is damaged.
func WorkOf(pod *corev1.Pod, node *corev1.Node) *nodestate.Work {
	work, err := nodestate.ParseWork(pod.Annotations[nodestate.AnnotationWork])
	if err != nil || pod.Annotations[annotationNodeUID] != string(node.UID) || work.Order == nil || work.Order.Pod != pod.Name {
		return nil
	}
	return work
}

// OwnedBy makes a rollout an object's controller. It does not block the owner's
// deletion, which the rollout's finalizer sees to.
func OwnedBy(rollout *v1alpha1.NodeRollout) []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: "NodeRollout",
		Name: rollout.Name, UID: rollout.UID, Controller: new(true),
	}}
}

func addProgram(pod *corev1.Pod, rollout *v1alpha1.NodeRollout, stage string) {
	user := decision.Container(&rollout.Spec, stage).DeepCopy()
	pod.Spec.Containers = []corev1.Container{{
		Name: stage, Image: user.Image, Command: user.Command, Args: user.Args, Env: user.Env, Resources: withRequests(user.Resources),
		SecurityContext:          privileged(),
		VolumeMounts:             []corev1.VolumeMount{hostMount(), configMount()},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}}
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "config", VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: v1alpha1.ConfigMapName(rollout.Name)}},
	}})
	// The kubelet enforces the timeout too, for when the operator is down.
	pod.Spec.ActiveDeadlineSeconds = new(min(drain.GraceSeconds(decision.Timeout(&rollout.Spec, stage)), 1<<31-1))
	pod.Spec.Tolerations = decision.Tolerations(&rollout.Spec, user)
	switch stage {
	case v1alpha1.PodStageRecheck:
		// No quorum check precedes a recheck, so a kubelet must not stop other pods to make room for it.
		pod.Spec.PriorityClassName = ""
	case v1alpha1.PodStageGate:
		// A gate asks services of the cluster. Its message is shown in status, and its log may hold a password.
		pod.Spec.DNSPolicy, pod.Spec.Containers[0].TerminationMessagePolicy = corev1.DNSClusterFirstWithHostNet, corev1.TerminationMessageReadFile
	}
}

func (b Builder) addAdmission(pod *corev1.Pod, order agent.Order) error {
	bin := corev1.VolumeMount{Name: "bin", MountPath: agent.SharedDir}
	installer := &pod.Spec.Containers[0]
	copier, err := agentContainer("copy", b.AgentImage, agent.Binary, pod.Spec.NodeName, agent.Order{Action: agent.ActionCopy})
	if err != nil {
		return err
	}
	admit, err := agentContainer(agent.ContainerAdmit, installer.Image, agent.CopyPath, pod.Spec.NodeName, order)
	if err != nil {
		return err
	}
	copier.VolumeMounts = []corev1.VolumeMount{bin}
	admit.SecurityContext, admit.VolumeMounts = privileged(), []corev1.VolumeMount{hostMount(), configMount(), permitMount(), bin}
	// Admission has just pulled this image, and a second pull would outlast the permit.
	installer.ImagePullPolicy = corev1.PullIfNotPresent
	pod.Spec.InitContainers = []corev1.Container{copier, admit}
	pod.Spec.Volumes = append(pod.Spec.Volumes, permitVolume(),
		corev1.Volume{Name: bin.Name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	if len(order.Guarded) == 0 {
		return nil
	}
	guard, err := agentContainer(agent.ContainerGuard, b.AgentImage, agent.Binary, pod.Spec.NodeName,
		agent.Order{Action: agent.ActionGuard, Rollout: order.Rollout, Revision: order.Revision, Guarded: order.Guarded})
	// As a sidecar it starts before the installer, is restarted if it dies, and is stopped last.
	guard.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	guard.SecurityContext, guard.VolumeMounts = privileged(), []corev1.VolumeMount{hostMount(), permitMount(), bin}
	pod.Spec.InitContainers = []corev1.Container{copier, guard, admit}
	return err
}

func agentContainer(name, image, binary, node string, order agent.Order) (corev1.Container, error) {
	encoded, err := order.Encode()
	return corev1.Container{
		Name: name, Image: image, Command: []string{binary, "agent"},
		Env:                      []corev1.EnvVar{{Name: agent.OrderEnv, Value: encoded}, {Name: agent.NodeEnv, Value: node}},
		Resources:                withRequests(corev1.ResourceRequirements{}),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}, err
}

func privileged() *corev1.SecurityContext {
	return &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0))}
}

func hostMount() corev1.VolumeMount {
	return corev1.VolumeMount{Name: "host", MountPath: agent.HostRoot}
}

func configMount() corev1.VolumeMount {
	return corev1.VolumeMount{Name: "config", MountPath: agent.ConfigDir, ReadOnly: true}
}

func permitMount() corev1.VolumeMount {
	return corev1.VolumeMount{Name: "permit", MountPath: agent.PermitDir, ReadOnly: true}
}

func permitVolume() corev1.Volume {
	return corev1.Volume{Name: "permit", VolumeSource: corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{
		Items: []corev1.DownwardAPIVolumeFile{
			{Path: agent.PermitFile, FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + agent.AnnotationPermit + "']"}},
			{Path: agent.PodFile, FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.uid"}},
		},
	}}}
}
