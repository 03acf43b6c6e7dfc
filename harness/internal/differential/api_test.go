package differential_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

// mostDifferences is how many are explained before the comparison stops.
const mostDifferences = 10

func setting(name string, otherwise int) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(otherwise)))
	Expect(err).NotTo(HaveOccurred(), "reading $%s", name)
	return n
}

// saboteur changes each call on its way to the simulator.
type saboteur struct {
	kube.API
	spoil func(*kube.Request)
}

func (s saboteur) Do(req *kube.Request) (kube.Response, error) {
	spoilt := *req
	s.spoil(&spoilt)
	return s.API.Do(&spoilt)
}

var _ = Describe("The API server", Ordered, ContinueOnFailure, Label("api"), func() {
	var r *rig
	// answers keeps what the real server said to each seed's sequence.
	answers := map[int][]outcome{}
	onReal := func(seed int) (sequence, []outcome) {
		s := sequences(r.material).Example(seed)
		if answers[seed] == nil {
			answers[seed] = r.onReal(s)
		}
		return s, answers[seed]
	}
	BeforeAll(func(ctx context.Context) { r = newRig(ctx) })

	// Each route has sequences of its own, so that together they cover more.
	DescribeTable("answers drawn sequences of calls as a real one does", func(way route, offset, share int) {
		first, count := offset+setting("QUORATE_FIRST_SEQUENCE", 1), max(1, setting("QUORATE_SEQUENCES", 150)/share)
		var differences []string
		codes := map[int32]int{}
		for seed := first; seed < first+count && len(differences) < mostDifferences; seed++ {
			var real []outcome
			s := sequences(r.material).Example(seed)
			if way.media == "" {
				s, real = onReal(seed)
			} else {
				real = r.realOver(way, s)
			}
			if at, diff := firstDifference(real, r.simOver(way, s)); at >= 0 {
				differences = append(differences, fmt.Sprintf("sequence %d, %s", seed-offset, r.explain(way, s, at, diff)))
			}
			for i := range s.Steps {
				codes[cmp.Or(real[i].Code, http.StatusOK)]++
			}
		}
		AddReportEntry("calls by status code", fmt.Sprint(codes))
		if len(differences) > 0 {
			Fail(strings.Join(differences, "\n"))
		}
		Expect(codes).NotTo(HaveKey(int32(-1)), "calls that failed with no answer from the server")
	},
		Entry("in process", route{}, 0, 1),
		Entry("over HTTP in JSON", route{media: runtime.ContentTypeJSON}, 1_000_000, 4),
		Entry("over HTTP in protobuf", route{media: runtime.ContentTypeProtobuf}, 2_000_000, 4),
	)

	agreesOverHTTP(func() *rig { return r })

	DescribeTable("is caught when it is made to",
		func(spoil func(*kube.Request)) {
			for seed := 1; seed <= 300; seed++ {
				s, real := onReal(seed)
				sound, _ := firstDifference(real, r.onSim(s, nil))
				spoilt, _ := firstDifference(real, r.onSim(s, func(api kube.API) kube.API { return saboteur{api, spoil} }))
				if sound < 0 && spoilt >= 0 {
					return
				}
			}
			Fail("no sequence showed the difference")
		},
		Entry("accept stale updates", func(req *kube.Request) {
			if req.Verb == kube.Update && req.Kind.Group == "" {
				req.Object.SetResourceVersion("")
			}
		}),
		Entry("commit dry runs", func(req *kube.Request) { req.DryRun = false }),
		Entry("ignore preconditions", func(req *kube.Request) { req.Delete.Preconditions = nil }),
		Entry("ignore propagation policies", func(req *kube.Request) { req.Delete.PropagationPolicy = nil }),
		Entry("force every apply", func(req *kube.Request) { req.Force = req.PatchType == types.ApplyPatchType }),
		Entry("take strategic patches for plain ones", func(req *kube.Request) {
			if req.PatchType == types.StrategicMergePatchType && req.Kind.Group != "example.com" {
				req.PatchType = types.MergePatchType
			}
		}),
	)

	DescribeTable("agrees on whether to install a CRD with",
		func(ctx context.Context, accepted bool, spec string) {
			crd := definitions()[2]
			crd.Name, crd.Spec.Group = "plains.other.example.com", "other.example.com"
			check(yaml.Unmarshal([]byte("properties: {spec: "+spec+"}"), crd.Spec.Versions[0].Schema.OpenAPIV3Schema))
			_, simulated := sim.NewCatalog(apiScheme(), []*apiextensionsv1.CustomResourceDefinition{crd})
			real := r.admin.Create(ctx, crd, client.DryRunAll)
			Expect([]bool{real == nil, simulated == nil}).To(HaveEach(accepted), "real: %v; simulated: %v", real, simulated)
		},
		Entry("a rule that does not compile", false, `{type: string, x-kubernetes-validations: [{rule: self > 1}]}`),
		Entry("a costly rule on an unbounded list", false, `{type: array, items: {type: string, x-kubernetes-validations: [{rule: "self.contains('text')"}]}}`),
		Entry("the same with bounds", true, `{type: array, maxItems: 9, items: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: "self.contains('text')"}]}}`),
		Entry("a transition rule in an atomic list", false, `{type: array, maxItems: 9, items: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}`),
		Entry("a default that is invalid", false, `{type: integer, minimum: 1, default: 0}`),
		Entry("a field without a type", false, `{description: anything}`),
	)

	pod := func(ready string) []step {
		return []step{
			{Verb: kube.Create, Kind: podKind, Name: "a"},
			setStatus(podKind, "a", jsonf(`{"phase":"Running","conditions":[{"type":"Ready","status":%q}]}`, ready)),
		}
	}
	budget := func(name string, healthy int, policy string) []step {
		return []step{
			{Verb: kube.Create, Kind: budgetKind, Name: name, Edits: []json.RawMessage{jsonf(`{"spec":{"unhealthyPodEvictionPolicy":%q}}`, policy)}},
			setStatus(budgetKind, name, jsonf(`{"observedGeneration":1,"desiredHealthy":1,"currentHealthy":%d,"disruptionsAllowed":%d}`, healthy, max(0, healthy-1))),
		}
	}
	const usual = "IfHealthyBudget"
	refused := func(code int) OmegaMatcher {
		return And(HaveField("Code", int32(code)), HaveField("Events", BeEmpty()))
	}
	changed := func(kind, part string, value OmegaMatcher) OmegaMatcher {
		return HaveField("Events", HaveKeyWithValue(kind, ContainElement(HaveField("Object", HaveKeyWithValue(part, value)))))
	}
	evicted := And(HaveField("Code", BeZero()),
		changed("Pod", "status", HaveKeyWithValue("conditions", ContainElement(HaveKeyWithValue("type", "DisruptionTarget")))),
		changed("Pod", "metadata", HaveKeyWithValue("deletionGracePeriodSeconds", 30.0)))
	spent := changed("PodDisruptionBudget", "status", And(HaveKeyWithValue("disruptionsAllowed", 0.0), HaveKeyWithValue("disruptedPods", HaveKey("a"))))

	DescribeTable("answers the eviction of",
		func(want OmegaMatcher, guard string, before ...[]step) {
			var s sequence
			for _, steps := range before {
				s.Steps = append(s.Steps, steps...)
			}
			s.Steps = append(s.Steps, step{Verb: kube.Create, Kind: podKind, Name: "a", Part: "eviction", Guard: guard})
			real, simulated := r.onReal(s), r.onSim(s, nil)
			Expect(real[len(real)-1]).To(want)
			_, diff := firstDifference(real, simulated)
			Expect(diff).To(BeEmpty())
		},
		Entry("a ready pod with budget left", And(evicted, spent), "", pod("True"), budget("a", 2, usual)),
		Entry("a ready pod with no budget left", refused(http.StatusTooManyRequests), "", pod("True"), budget("a", 1, usual)),
		Entry("a terminating pod with no budget left", HaveField("Code", BeZero()), "",
			pod("True"), budget("a", 1, usual), []step{{Verb: kube.Delete, Kind: podKind, Name: "a"}}),
		Entry("an unready pod whose budget is broken", refused(http.StatusTooManyRequests), "", pod("False"), budget("a", 0, usual)),
		Entry("the same under AlwaysAllow", evicted, "", pod("False"), budget("a", 0, "AlwaysAllow")),
		Entry("a pod under two budgets", refused(http.StatusInternalServerError), "", pod("True"), budget("a", 2, usual), budget("b", 2, usual)),
		Entry("a pod with the wrong UID", And(HaveField("Code", int32(http.StatusConflict)), spent), "wrong uid", pod("True"), budget("a", 2, usual)),
		Entry("a missing pod", refused(http.StatusNotFound), ""),
	)
})
