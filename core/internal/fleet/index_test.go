package fleet_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Each claim reads the record of every node that is down, so parsing it each time would cost the square of the fleet's size.
func TestStateIsParsedAgainOnlyWhenItChanges(t *testing.T) {
	g, index := NewWithT(t), fleet.NewIndex()
	observe := func(version, revision string) *fleet.Node {
		index.Observe(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a", ResourceVersion: version, Annotations: map[string]string{
			nodestate.AnnotationWork:               `{"v":1,"rollout":"r","revision":` + revision + `}`,
			nodestate.AnnotationRecordPrefix + "r": `{"v":1,"revision":` + revision + `}`,
		}}})
		return index.Get("a")
	}
	first := observe("1", "1")
	g.Expect(testing.AllocsPerRun(10, func() { first.Record("r", decision.Target{}) })).To(BeZero())
	g.Expect(observe("2", "1").Work).To(BeIdenticalTo(first.Work))

	changed := observe("3", "2")
	g.Expect(changed.Work.Revision).To(BeEquivalentTo(2))
	g.Expect(changed.Record("r", decision.Target{}).Revision).To(BeEquivalentTo(2))
	g.Expect(first.Record("r", decision.Target{}).Revision).To(BeEquivalentTo(1))
}
