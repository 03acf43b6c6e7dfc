package scenarios_test

import (
	"context"
	"io/fs"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("the schema", func() {
	catalog := sync.OnceValue(func() *sim.Catalog {
		scheme := runtime.NewScheme()
		Expect(clientgoscheme.AddToScheme(scheme)).To(Succeed())
		Expect(core.AddToScheme(scheme)).To(Succeed())
		files, err := fs.Glob(core.CRDs(), "*.yaml")
		Expect(err).NotTo(HaveOccurred())
		crds := make([]*apiextensionsv1.CustomResourceDefinition, len(files))
		for i, file := range files {
			text, err := fs.ReadFile(core.CRDs(), file)
			Expect(err).NotTo(HaveOccurred())
			Expect(yaml.Unmarshal(text, &crds[i])).To(Succeed())
		}
		compiled, err := sim.NewCatalog(scheme, crds)
		Expect(err).NotTo(HaveOccurred())
		return compiled
	})
	// refuses creates an object, and expects a patch to its spec to be invalid.
	refuses := func(kind string, obj client.Object, spec, message string) {
		patch, err := yaml.YAMLToJSON([]byte("spec: " + spec))
		Expect(err).NotTo(HaveOccurred())
		obj.SetName("kernel")
		gvk, namespace := v1alpha1.GroupVersion.WithKind(kind), obj.GetNamespace()
		var refusal error
		Expect(sim.Run(context.Background(), sim.Config{Catalog: catalog(), NoModels: true}, func(c sim.Cluster) error {
			_, err := c.Do(&kube.Request{Verb: kube.Create, Kind: gvk, Namespace: namespace, Name: "kernel", Object: obj})
			_, refusal = c.Do(&kube.Request{Verb: kube.Patch, Kind: gvk, Namespace: namespace, Name: "kernel", PatchType: types.MergePatchType, Patch: patch})
			return err
		})).To(Succeed())
		Expect(refusal).To(And(MatchError(apierrors.IsInvalid, "IsInvalid"), MatchError(ContainSubstring(message))))
	}
	installer := v1alpha1.Program{Image: "example.test/installer:v1"}

	DescribeTable("of a rollout refuses",
		func(spec, message string) {
			refuses("NodeRollout", &v1alpha1.NodeRollout{Spec: v1alpha1.NodeRolloutSpec{Installer: v1alpha1.Container{Program: installer}}}, spec, message)
		},
		Entry(nil, `{drain: {gracePeriod: -1s}}`, "not negative"),
		Entry(nil, `{drain: {timeout: -1ms}}`, "not negative"),
		Entry(nil, `{progressDeadline: soon}`, "spec.progressDeadline"),
		Entry(nil, `{soak: 9999999h}`, "spec.soak"),
		Entry(nil, `{maxUnavailable: 0}`, "at least 1"),
		Entry(nil, `{maxUnavailable: 101%}`, "spec.maxUnavailable"),
		Entry(nil, `{interrupt: {type: Shutdown}}`, "Unsupported value"),
		Entry(nil, `{interrupt: {type: RestartServices}}`, "services is required"),
		Entry(nil, `{interrupt: {type: Reboot, staticPods: [etcd]}}`, "allowed with no other"),
		Entry(nil, `{configInterrupts: {a: {type: RestartServices, services: ["app; reboot"]}}}`, "services[0]"),
		Entry(nil, `{windows: [{start: "25:00", end: "01:00"}]}`, "start"),
		Entry(nil, `{installer: null}`, "an installer, an interrupt, or both"),
		Entry(nil, `{repeatInterval: 1m}`, "at least 10m"),
		Entry(nil, `{interrupt: {type: Reboot, drain: false}}`, "only with type RestartServices"),
		Entry(nil, `{dependsOn: [{name: a/b}]}`, "dependsOn[0].name"),
		Entry(nil, `{dependsOn: [{name: a}, {name: a, scope: SameNode}]}`, "Duplicate value"),
		Entry(nil, `{drain: {daemonSets: [{name: exporter}]}}`, "namespace: Required"),
	)

	DescribeTable("of a quorum refuses",
		func(spec, message string) {
			q := &v1alpha1.Quorum{Spec: v1alpha1.QuorumSpec{Members: 3}}
			q.Namespace = "default"
			refuses("Quorum", q, spec, message)
		},
		Entry(nil, `{selector: null}`, "one of selector, statefulSetName and nodeSelector is required"),
		Entry(nil, `{selector: {matchLabels: {app: zk}}, nodeSelector: {}}`, "only one of"),
		Entry(nil, `{members: null, statefulSetName: zk, nodeSelector: {}}`, "only one of"),
		Entry(nil, `{members: null}`, "members is required"),
		Entry(nil, `{statefulSetName: zk}`, "unless statefulSetName is set"),
	)

	DescribeTable("of a revision refuses",
		func(spec, message string) {
			refuses("NodeRolloutRevision", &v1alpha1.NodeRolloutRevision{Spec: v1alpha1.NodeRolloutRevisionSpec{
				Rollout: "kernel", Revision: 1, Installer: installer, LifecycleState: v1alpha1.LifecycleArchived,
			}}, spec, message)
		},
		Entry(nil, `{lifecycleState: Active}`, "cannot be made active"),
		Entry(nil, `{installer: {args: [now]}}`, "immutable"),
		Entry(nil, `{installer: null}`, "immutable"),
		Entry(nil, `{config: {a: b}}`, "immutable"),
		Entry(nil, `{revision: 2}`, "immutable"),
	)
})
