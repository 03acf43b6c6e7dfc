package cluster_test

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// commits counts the changes to a kind since the events were last cleared.
func (w *world) commits(kind string, counts func(*kube.Change) bool) (n int) {
	for _, e := range w.events {
		if c, ok := e.(*kube.Change); ok && c.Key.Kind.Kind == kind && counts(c) {
			n++
		}
	}
	return n
}

func creation(c *kube.Change) bool { return c.Old == nil }

var _ = Describe("A CronJob", func() {
	// The pod of a stuck one waits for a ConfigMap that never comes.
	const stuck = "volumes: [{name: v, configMap: {name: absent}}]"
	create := func(w *world, spec, pod string) {
		w.create("batch/v1 CronJob tidy")("spec: {%s, jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: i}], %s}}}}}", spec, pod)
	}

	DescribeTable("in an hour and five minutes makes, and keeps, so many Jobs",
		func(spec, pod string, made, kept int) {
			simulate(1, func(w *world) {
				create(w, spec, pod)
				w.wait(65 * time.Minute)
				w.Expect(w.commits("Job", creation)).To(Equal(made))
				w.Expect(w.List(model.Job.GroupKind(), "", nil)).To(HaveLen(kept))
				w.Expect(w.placement()).To(HaveLen(kept))
			})
		},
		Entry("with the default history", "schedule: '*/10 * * * *'", "", 6, 3),
		Entry("at an interval", "schedule: '@every 20m'", "", 3, 3),
		Entry("that overlap", "schedule: '*/10 * * * *'", stuck, 6, 6),
		Entry("that may not overlap", "schedule: '*/10 * * * *', concurrencyPolicy: Forbid", stuck, 1, 1),
		Entry("that replace each other", "schedule: '*/10 * * * *', concurrencyPolicy: Replace", stuck, 6, 1),
		Entry("in its time zone", "schedule: '0 10 * * *', timeZone: Asia/Tokyo", "", 1, 1),
		Entry("in UTC without one", "schedule: '0 10 * * *'", "", 0, 0),
		Entry("on a day that never comes", "schedule: '0 0 30 2 *'", "", 0, 0),
	)

	It("makes up for only the last of a year's missed ticks", func() {
		simulate(1, func(w *world) {
			create(w, "schedule: '* * * * *', suspend: true", "")
			w.wait(365*24*time.Hour + 30*time.Second)
			w.patch("batch/v1 CronJob tidy", "", "spec: {suspend: false}")
			w.wait(time.Second)
			w.Expect(w.commits("Job", creation)).To(Equal(1))
			w.Expect(get[*batchv1.CronJob](w, "batch/v1 CronJob tidy").Status.LastScheduleTime.Time).To(BeTemporally("==", w.Now().Truncate(time.Minute)))
		})
	})

	DescribeTable("is refused", func(spec, field string) {
		Expect(try(sim.Config{}, 0, func(w *world) { create(w, spec, "") })).To(MatchError(ContainSubstring(field)))
	},
		Entry("a schedule that does not parse", "schedule: often", "spec.schedule"),
		Entry("one that is only a zone", "schedule: TZ=UTC", "spec.schedule"),
		Entry("the machine's own zone", "schedule: '@daily', timeZone: Local", "spec.timeZone"),
	)
})

var _ = DescribeTable("A workload whose pods are refused says so, and makes them once it may",
	func(kind, spec, restart string) {
		simulate(1, func(w *world) {
			w.create("%s app", kind)("spec: {template: {metadata: {labels: {app: a}}, spec: {priorityClassName: late, restartPolicy: %s, containers: [{name: main, image: i}]}}, %s}", restart, spec)
			w.wait(time.Hour)
			w.Expect(w.List(kube.EventKind, "default", nil)).To(ConsistOf(And(
				HaveField("Reason", "FailedCreate"), HaveField("Message", ContainSubstring("no PriorityClass")), HaveField("Count", BeNumerically(">", 10)))))
			w.create("scheduling.k8s.io/v1 PriorityClass late")("value: 1")
			w.Expect(w.until(func() bool { return len(w.placement()) == 1 })).To(BeNumerically("<=", 5*time.Minute))
		})
	},
	Entry("a Deployment", "apps/v1 Deployment", "selector: {matchLabels: {app: a}}", "Always"),
	Entry("a StatefulSet", "apps/v1 StatefulSet", "selector: {matchLabels: {app: a}}", "Always"),
	Entry("a DaemonSet", "apps/v1 DaemonSet", "selector: {matchLabels: {app: a}}", "Always"),
	Entry("a ReplicationController", "v1 ReplicationController", "", "Always"),
	Entry("a Job", "batch/v1 Job", "", "Never"),
)

var _ = It("A StatefulSet whose claim is refused says so", func() {
	simulate(1, func(w *world) {
		w.create("v1 ResourceQuota cap")("spec: {hard: {persistentvolumeclaims: 0}}")
		w.create("apps/v1 StatefulSet db")(`spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: main, image: i}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}`)
		w.wait(time.Minute)
		w.Expect(w.List(kube.EventKind, "default", nil)).To(ConsistOf(HaveField("Message", ContainSubstring("exceeded quota"))))
	})
})

var _ = It("A Deployment whose ReplicaSet is refused says so, and goes on once it may", func() {
	simulate(1, func(w *world) {
		conditions := func() []appsv1.DeploymentCondition {
			return get[*appsv1.Deployment](w, "apps/v1 Deployment web").Status.Conditions
		}
		w.create("v1 ResourceQuota cap")("spec: {hard: {count/replicasets.apps: 0}}")
		w.workload("Deployment", "web", 1, "")
		w.wait(time.Minute)
		w.Expect(conditions()).To(ConsistOf(And(HaveField("Reason", "ReplicaSetCreateError"), HaveField("Message", ContainSubstring("exceeded quota")))))
		w.remove("v1 ResourceQuota cap")
		w.wait(5 * time.Minute)
		w.Expect(conditions()).To(ContainElement(HaveField("Reason", "NewReplicaSetAvailable")))
	})
})

var _ = It("A pod is scheduled once a namespace gets the label that its affinity asks for", func() {
	simulate(1, func(w *world) {
		w.run("first", "")
		w.run("second", `affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
  {topologyKey: zone, labelSelector: {matchLabels: {app: first}}, namespaceSelector: {matchLabels: {team: red}}}]}}`)
		w.wait(time.Minute)
		w.Expect(w.ready("second")).To(BeFalse())
		w.patch("v1 Namespace default", "", "metadata: {labels: {team: red}}")
		w.until(func() bool { return w.ready("second") })
	})
})

var _ = It("A claim that a dump lacks gets a volume, whatever the default class", func() {
	simulate(1, func(w *world) {
		w.create("storage.k8s.io/v1 StorageClass local")(`{metadata: {annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: kubernetes.io/no-provisioner}`)
		r, claim := request(kube.Create, "v1 PersistentVolumeClaim data"), &corev1.PersistentVolumeClaim{}
		w.must(yaml.Unmarshal([]byte(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`), claim))
		r.Object, r.Restore = claim, true
		w.do(r)
		w.wait(time.Minute)
		w.Expect(get[*corev1.PersistentVolumeClaim](w, "v1 PersistentVolumeClaim data").Status.Phase).To(Equal(corev1.ClaimBound))
	})
})

var _ = It("A second default PriorityClass is refused", func() {
	Expect(try(sim.Config{}, 0, func(w *world) {
		for i := range 2 {
			w.create("scheduling.k8s.io/v1 PriorityClass p%d", i)("{value: 1, globalDefault: true}")
		}
	})).To(MatchError(ContainSubstring("p0 is already marked as default")))
})

var _ = It("A load balancer that keeps traffic local gets a port for its health check", func() {
	simulate(0, func(w *world) {
		w.create("v1 Service front")("spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]}")
		spec := get[*corev1.Service](w, "v1 Service front").Spec
		w.Expect(spec.HealthCheckNodePort).To(And(BeNumerically(">=", 30000), Not(Equal(spec.Ports[0].NodePort))))
	})
})

var _ = It("A Service that requires both address families gives no verdict", func() {
	Expect(try(sim.Config{}, 0, func(w *world) {
		w.create("v1 Service both")("spec: {ipFamilyPolicy: RequireDualStack, ports: [{port: 80}]}")
	})).To(Satisfy(kube.IsNotModelled))
})

var _ = It("A large Service fills slices of 100, and a pod's change writes only its own", func() {
	simulate(3, func(w *world) {
		w.create("v1 Service web")("spec: {selector: {app: web}, ports: [{port: 80}]}")
		w.workload("Deployment", "web", 250, "")
		w.wait(10 * time.Minute)
		var sizes []int
		for _, obj := range w.List(model.EndpointSlice.GroupKind(), "", nil) {
			sizes = append(sizes, len(obj.(*discoveryv1.EndpointSlice).Endpoints))
		}
		w.Expect(sizes).To(ConsistOf(100, 100, 50))
		w.events = nil
		w.remove("v1 Pod " + w.PodsOn("n0")[0].Name)
		w.wait(time.Second / 2)
		w.Expect(w.commits("EndpointSlice", func(*kube.Change) bool { return true })).To(Equal(1))
	})
})

var _ = It("The published certificate is one that an operator can use", func() {
	simulate(0, func(w *world) {
		block, _ := pem.Decode([]byte(get[*corev1.ConfigMap](w, "v1 ConfigMap kube-root-ca.crt").Data["ca.crt"]))
		w.Expect(block).NotTo(BeNil())
		w.Expect(x509.ParseCertificate(block.Bytes)).To(And(HaveField("IsCA", true), HaveField("NotBefore", BeTemporally("<", w.Now()))))
	})
})

var _ = Describe("What no model acts on", func() {
	notesOf := func(object, body string) (notes []string) {
		GinkgoHelper()
		Expect(try(sim.Config{Note: func(note string) { notes = append(notes, note) }}, 1, func(w *world) {
			for i := range 2 {
				w.create("%s x%d", object, i)("%s", body)
			}
			w.wait(2 * time.Minute)
		})).To(Succeed())
		return notes
	}
	const claim = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"
	pod := func(spec string) string { return "spec: {containers: [{name: main, image: i}], " + spec + "}" }

	DescribeTable("is named once, with its first object", func(object, body, words string) {
		Expect(notesOf(object, body)).To(ConsistOf(And(HavePrefix(kube.GapNote), ContainSubstring(words), ContainSubstring("x0"))))
	},
		Entry(nil, "v1 Service", "spec: {type: LoadBalancer, ports: [{port: 80}]}", "no address"),
		Entry(nil, "v1 Service", "spec: {trafficDistribution: PreferClose, ports: [{port: 80}]}", "hints"),
		Entry(nil, "networking.k8s.io/v1 Ingress", "spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}", "Ingress"),
		Entry(nil, "v1 PersistentVolumeClaim", "spec: {dataSource: {kind: PersistentVolumeClaim, name: other}, "+claim+"}", "data source"),
		Entry(nil, "v1 PersistentVolume", "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disks.example.test, volumeHandle: a}}", "attached"),
		Entry(nil, "v1 PersistentVolume", `spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /data},
  persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: default, name: gone, uid: gone}}`, "no provisioner made"),
		Entry(nil, "v1 Pod", pod("volumes: [{name: v, secret: {secretName: absent}}]"), "writes the Secret"),
		Entry(nil, "v1 Pod", pod(sidecarWith("envFrom: [{configMapRef: {name: absent}}]")), "writes the ConfigMap"),
		Entry(nil, "v1 Pod", pod("securityContext: {sysctls: [{name: net.core.somaxconn, value: '9'}]}"), "sysctl"),
	)

	DescribeTable("does not include", func(object, body string) { Expect(notesOf(object, body)).To(BeEmpty()) },
		Entry(nil, "v1 Service", "spec: {ports: [{port: 80}]}"),
		Entry(nil, "v1 PersistentVolumeClaim", "spec: {"+claim+"}"),
		Entry(nil, "v1 Pod", pod("volumes: [{name: v, secret: {secretName: absent, optional: true}}]")),
		Entry(nil, "v1 Pod", pod("securityContext: {sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: '0'}]}")),
	)

	It("has been decided for each kind that is stored", func() {
		modelled := []string{
			"ClusterRole", "ConfigMap", "ControllerRevision", "CronJob", "CustomResourceDefinition", "DaemonSet", "Deployment", "EndpointSlice", "Endpoints",
			"HorizontalPodAutoscaler", "Job", "Lease", "LimitRange", "Namespace", "Node", "PersistentVolume", "PersistentVolumeClaim", "Pod", "PodDisruptionBudget",
			"CustomResourceDefinition", "PriorityClass", "ReplicaSet", "ReplicationController", "ResourceQuota", "RuntimeClass", "Secret", "Service", "ServiceAccount", "StatefulSet", "StorageClass",
		}
		// Some of these are named by the harness, and some only through the object that puts them to use.
		named := []string{
			"APIService", "CSIDriver", "CSINode", "CSIStorageCapacity", "CertificateSigningRequest", "DeviceClass", "FlowSchema", "IPAddress", "Ingress",
			"APIService", "MutatingWebhookConfiguration", "PriorityLevelConfiguration", "ResourceClaim", "ResourceClaimTemplate", "ResourceSlice", "ServiceCIDR",
			"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
		}
		// No controller, scheduler or kubelet acts on these.
		inert := []string{"ClusterRoleBinding", "Event", "IngressClass", "NetworkPolicy", "PodTemplate", "Role", "RoleBinding"}
		catalog, err := builtIn()
		Expect(err).NotTo(HaveOccurred())
		var undecided []string
		for _, kind := range catalog.Kinds() {
			if !slices.Contains(slices.Concat(modelled, named, inert), kind.Kind) {
				undecided = append(undecided, kind.Kind)
			}
		}
		Expect(undecided).To(BeEmpty())
	})
})
