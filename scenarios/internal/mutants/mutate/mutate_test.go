package mutate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/scenarios/internal/mutants/mutate"
	"github.com/quorate-dev/quorate/scenarios/internal/mutants/toggle"
)

func TestMutate(t *testing.T) {
	t.Chdir("../../../..")
	RegisterFailHandler(Fail)
	RunSpecs(t, "Mutate")
}

var _ = Describe("A build with mutants", Ordered, func() {
	const sample, original = "scenarios/internal/mutants/mutate/testdata/sample", "true true false true false 2 -"
	var (
		binary  string
		mutants []mutate.Mutant
		marks   map[int]toggle.Mark
	)
	run := func(number int, args ...string) (first, rest string) {
		command := exec.Command(binary, args...)
		command.Env = []string{fmt.Sprint(toggle.Env, "=", number)}
		output, _ := command.CombinedOutput()
		first, rest, _ = strings.Cut(string(output), "\n")
		return first, rest
	}
	find := func(change string) int {
		GinkgoHelper()
		i := slices.IndexFunc(mutants, func(m mutate.Mutant) bool { return m.Change == change })
		Expect(i).NotTo(Equal(-1), "%v", mutants)
		return mutants[i].Number
	}
	BeforeAll(func(ctx context.Context) {
		var err error
		binary = filepath.Join(GinkgoT().TempDir(), "sample")
		mutants, err = mutate.Build(ctx, []string{sample + "/sample.go"}, "./"+sample, binary)
		Expect(err).NotTo(HaveOccurred())
	})

	It("behaves as the source does while none is on", func() {
		first, rest := run(0)
		Expect(first).To(Equal(original))
		Expect(json.Unmarshal([]byte(rest), &marks)).To(Succeed())
	})

	DescribeTable("makes the one change that is chosen", func(change string, mark toggle.Mark, want string) {
		first, _ := run(find(change))
		Expect(first).To(HavePrefix(want))
		Expect(marks[find(change)]).To(Equal(mark))
	},
		Entry(nil, "> for >= in n >= 2", toggle.MayDiffer, "false true false true false 2 -"),
		Entry(nil, "<= for < in n < 2", toggle.Reached, original),
		Entry(nil, "negate n < 2", toggle.MayDiffer, "true false false true false 2 -"),
		Entry(nil, "|| for && in b != nil && b.full", toggle.MayDiffer, "panic: "),
		Entry(nil, "&& for || in a || b", toggle.Reached, original),
		Entry(nil, `negate w == ""`, toggle.MayDiffer, "true true false true false 1 -"),
		Entry(nil, "drop continue", toggle.MayDiffer, "true true false true false 3 -"),
		Entry(nil, "drop n++", toggle.MayDiffer, "true true false true false 0 -"),
		Entry(nil, "negate n > 0", toggle.MayDiffer, "true true false true false 2 +"),
		Entry(nil, "drop list[1] = x", toggle.Unreached, original),
	)

	It("swaps || where its sides differ", func() {
		first, _ := run(find("&& for || in a || b"), "x")
		Expect(first).To(Equal(original))
		first, rest := run(0, "x")
		Expect(first).To(Equal("true true false true true 2 -"))
		Expect(rest).To(ContainSubstring(`"%d":%d`, find("&& for || in a || b"), toggle.MayDiffer))
	})

	It("marks every mutant that changes the output", func() {
		for _, m := range mutants {
			if first, _ := run(m.Number); first != original {
				Expect(marks[m.Number]).To(Equal(toggle.MayDiffer), m.Name)
			}
		}
	})

	It("names each by its place in the source, which a stack keeps", func() {
		m := mutants[find("|| for && in b != nil && b.full")-1]
		Expect(m).To(And(HaveField("Name", sample+"/sample.go:12:18:swap"), HaveField("Function", "isFull")))
		Expect([]bool{m.Matches(sample + "/sample.go:12"), m.Matches(sample + "/sample.go:1")}).To(Equal([]bool{true, false}))
		_, stack := run(m.Number)
		Expect(stack).To(ContainSubstring("sample.go:13"))
	})

	It("draws by the seed alone", func() {
		Expect(mutate.Draw(mutants, 1, 10)[:5]).To(Equal(mutate.Draw(mutants, 1, 5)))
		Expect(mutate.Draw(mutants, 2, 5)).NotTo(Equal(mutate.Draw(mutants, 1, 5)))
		Expect(mutate.Draw(mutants, 1, 1000)).To(ConsistOf(mutants))
	})

	It("refuses a file that is not built", func(ctx context.Context) {
		Expect(mutate.Build(ctx, []string{sample + "/none.go"}, "./"+sample, binary)).Error().To(MatchError(ContainSubstring("none.go is not a file")))
	})
})
