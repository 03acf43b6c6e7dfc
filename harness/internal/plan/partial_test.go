package plan_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/cli"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
)

var _ = Describe("A dump on which the rollout would finish", func() {
	// rehearse leaves out the shop's objects whose names start with a prefix, and adds a file to the folder.
	rehearse := func(ctx context.Context, without, name, content string) answer {
		var objects []client.Object
		for _, obj := range slices.DeleteFunc(must(manifest.Load(inputs+"shop/dump-no-pdbs.yaml")), func(obj *unstructured.Unstructured) bool {
			return obj.GetName() == "scratchpad" || without != "" && strings.HasPrefix(obj.GetKind()+" "+obj.GetName(), without)
		}) {
			objects = append(objects, obj)
		}
		folder := filepath.Dir(file(must(listOf(objects))))
		Expect(os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600)).To(Succeed())
		return quorate(ctx, "plan", folder, inputs+"shop/rollout.yaml", "--no-budgets", "--timeline=false")
	}
	const recorded = `{apiVersion: v1, kind: Node, metadata: {name: other, uid: o, annotations: {state.quorate.dev/old: '{"v":1,"revision":1}'}}}`

	DescribeTable("passes", func(ctx context.Context, without, more string) {
		Expect(rehearse(ctx, without, "more.yaml", more).status).To(Equal(cli.Held))
	},
		Entry("as it is", "", ""),
		Entry("if a ReplicaSet grew while it was taken", "Pod web-d7b88d6f-4dlhq", ""),
		Entry("with binary fields", "", "{apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, metadata: {name: c, uid: c}, spec: {request: YQ==}}"),
		Entry("with a kind of an older release", "", "{apiVersion: resource.k8s.io/v1alpha2, kind: ResourceClass, metadata: {name: c, uid: c}}"),
		Entry("with the operator installed and its objects listed", "", recorded+"\n---\n"+
			"{apiVersion: quorate.dev/v1alpha1, kind: DumpIndex, metadata: {name: dump, uid: index}, listed: [NodeRollout.quorate.dev]}"),
	)

	DescribeTable("has no verdict", func(ctx context.Context, without, name, content, says string) {
		a := rehearse(ctx, without, name, content)
		Expect(a.status).To(Equal(cli.NoVerdict))
		Expect(a.Missing).To(ConsistOf(ContainSubstring(says)))
	},
		Entry("with pods of one namespace among several", "", "more.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: db, uid: db}}", "without -A"),
		Entry("with pods of one namespace, and no list of them", "Namespace", "more.yaml", "", "without -A"),
		Entry("with real kubelets and no system pods", "", "more.yaml", "{apiVersion: v1, kind: Node, metadata: {name: r, uid: r}, status: {images: [{names: [i]}]}}", "without -A"),
		Entry("without a node that has pods", "Node w-0", "more.yaml", "", "the node w-0"),
		Entry("without a StatefulSet's pod", "Pod ledger", "more.yaml", "", "StatefulSet shop/ledger counts 1 ready"),
		Entry("without a ReplicaSet's pods", "Pod web", "more.yaml", "", "counts 4 ready"),
		Entry("without a budget's pods", "", "more.yaml", `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b, namespace: shop, uid: b},
  spec: {minAvailable: 3, selector: {matchLabels: {app: db}}}, status: {currentHealthy: 3}}`, "shop/b counts 3 ready"),
		Entry("with the operator installed and none of its objects", "", "more.yaml", recorded, "The operator is installed"),
		Entry("in a bundle that could not list budgets", "", "pod-disruption-budgets-errors.json", `{"db": "forbidden"}`, "a listing failed"),
	)

	DescribeTable("is refused beside a file that should have held more", func(ctx context.Context, content string) {
		for _, saved := range []string{content, must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content))} {
			a := rehearse(ctx, "", "budgets.json", saved)
			Expect(a.status).To(Equal(cli.BadInput))
			Expect(a.output).To(ContainSubstring("budgets.json:1"))
		}
	},
		Entry("cut short", `{"apiVersion": "v1", "items": [{"kind": "PodDisruptionBudget", "meta`),
		Entry("with kubectl's error", "Error from server (Forbidden): poddisruptionbudgets.policy is forbidden\r\n"),
	)
})
