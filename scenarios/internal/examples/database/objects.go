package main

import (
	"crypto/sha256"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	finalizer      = "example.quorate.dev/binding"
	databaseLabel  = "example.quorate.dev/database"
	namespaceLabel = "example.quorate.dev/namespace"
	// hashAnnotation covers all that a pod must restart for.
	hashAnnotation = "example.quorate.dev/hash"
	port           = 5432
)

func labelsFor(db *Database) map[string]string {
	return map[string]string{databaseLabel: db.Name, namespaceLabel: db.Namespace}
}

func metaFor(db *Database) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: db.Namespace, Name: db.Name, Labels: labelsFor(db)}
}

func imageFor(db *Database) string { return "example.test/database:" + db.Spec.Version }

// bindingFor is cluster-scoped, so a Database cannot own it and the finalizer must delete it.
func bindingFor(db *Database) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "database:" + db.Namespace + ":" + db.Name, Labels: labelsFor(db)},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "system:auth-delegator"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: db.Namespace, Name: "default"}},
	}
}

func templateFor(db *Database, salt string) corev1.PodTemplateSpec {
	var containers []corev1.Container
	if db.Spec.Metrics {
		containers = append(containers, corev1.Container{Name: "exporter", Image: "example.test/exporter:v1"})
	}
	own := corev1.LocalObjectReference{Name: db.Name}
	containers = append(containers, corev1.Container{
		Name: "database", Image: imageFor(db),
		Ports: []corev1.ContainerPort{{ContainerPort: port}},
		EnvFrom: []corev1.EnvFromSource{
			{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: own}},
			{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: own}},
		},
		VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/data"}},
	})
	hash := sha256.Sum256(fmt.Appendf(nil, "%q %q %t %q", db.Spec.Version, db.Spec.Config, db.Spec.Metrics, salt))
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labelsFor(db), Annotations: map[string]string{hashAnnotation: fmt.Sprintf("%x", hash[:6])}},
		Spec:       corev1.PodSpec{Containers: containers},
	}
}

// setSpecFor lets volumes go with their members, since old data is of no use with a new password.
func setSpecFor(db *Database) appsv1.StatefulSetSpec {
	return appsv1.StatefulSetSpec{
		Replicas:            new(db.Spec.Replicas),
		ServiceName:         db.Name,
		Selector:            &metav1.LabelSelector{MatchLabels: labelsFor(db)},
		PodManagementPolicy: appsv1.ParallelPodManagement,
		UpdateStrategy:      appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
		PersistentVolumeClaimRetentionPolicy: &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
			WhenDeleted: appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
			WhenScaled:  appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
		},
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{
			ObjectMeta: metav1.ObjectMeta{Name: "data"},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
			},
		}},
	}
}
