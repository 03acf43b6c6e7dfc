package turn

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func TestEachRoundHasEveryNumberInAnOrderOfItsOwn(t *testing.T) {
	g, drawing := NewWithT(t), new(rapid.T)
	var got []int
	for run := range 20 {
		end := Begin(drawing, 1, run)
		n, _ := Of(drawing, 10)
		got = append(got, n)
		end()
	}
	g.Expect(slices.Sorted(slices.Values(got[:10]))).To(Equal([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}))
	g.Expect(got[10:]).To(And(ConsistOf(got[:10]), Not(Equal(got[:10]))))
	_, inCampaign := Of(drawing, 10)
	g.Expect(inCampaign).To(BeFalse())
}
