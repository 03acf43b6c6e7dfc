package model

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// The kinds that the models read and write.
var (
	Pod                   = corev1.SchemeGroupVersion.WithKind("Pod")
	Node                  = corev1.SchemeGroupVersion.WithKind("Node")
	Namespace             = corev1.SchemeGroupVersion.WithKind("Namespace")
	ConfigMap             = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	Secret                = corev1.SchemeGroupVersion.WithKind("Secret")
	ServiceAccount        = corev1.SchemeGroupVersion.WithKind("ServiceAccount")
	Claim                 = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	Volume                = corev1.SchemeGroupVersion.WithKind("PersistentVolume")
	ReplicationController = corev1.SchemeGroupVersion.WithKind("ReplicationController")
	StorageClass          = storagev1.SchemeGroupVersion.WithKind("StorageClass")
	Lease                 = coordinationv1.SchemeGroupVersion.WithKind("Lease")
	Budget                = policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget")
	StatefulSet           = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	Deployment            = appsv1.SchemeGroupVersion.WithKind("Deployment")
	ReplicaSet            = appsv1.SchemeGroupVersion.WithKind("ReplicaSet")
	DaemonSet             = appsv1.SchemeGroupVersion.WithKind("DaemonSet")
	ControllerRevision    = appsv1.SchemeGroupVersion.WithKind("ControllerRevision")
	Job                   = batchv1.SchemeGroupVersion.WithKind("Job")
	CronJob               = batchv1.SchemeGroupVersion.WithKind("CronJob")
	Autoscaler            = autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler")
	Service               = corev1.SchemeGroupVersion.WithKind("Service")
	Endpoints             = corev1.SchemeGroupVersion.WithKind("Endpoints")
	EndpointSlice         = discoveryv1.SchemeGroupVersion.WithKind("EndpointSlice")
	ClusterRole           = rbacv1.SchemeGroupVersion.WithKind("ClusterRole")
	Event                 = corev1.SchemeGroupVersion.WithKind("Event")
)
