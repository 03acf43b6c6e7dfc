package endstate

import (
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/sim/kube"
)

func TestWhichOfSeveralAlikePodsWentIsNoDifference(t *testing.T) {
	key := kube.Key{Kind: kube.PodKind, Name: "worker-*"}
	ending := func(at string, kept, deleted string) *Ending {
		each := func(marks string) (objects []fields) {
			for _, mark := range marks {
				objects = append(objects, fields{at: strconv.Quote(string(mark))})
			}
			return objects
		}
		return &Ending{objects: map[kube.Key][]fields{key: each(kept)}, deleted: map[kube.Key][]fields{key: each(deleted)}}
	}
	const label = "metadata.labels.index"
	for _, c := range []struct {
		name, at, cleanKept, cleanShed, kept, deleted string
		sameTiming                                    bool
	}{
		{"another went", label, "12", "0", "01", "2", true},
		{"an index is there twice", label, "12", "0", "11", "2", false},
		{"an index that the clean run never had", label, "12", "0", "13", "2", false},
		{"the clean run deleted none", label, "12", "", "01", "2", false},
		{"an old generation is left", label, "22", "11", "12", "1", false},
		{"the only one is old", label, "2", "1", "1", "2", false},
		{"a role is no index", label, "ab", "c", "ac", "b", false},
		{"nor is a field of the spec", "spec.shard", "12", "0", "01", "2", false},
	} {
		clean, faulty := ending(c.at, c.cleanKept, c.cleanShed), ending(c.at, c.kept, c.deleted)
		sameTiming := len(NewBaseline(clean).content(faulty, key)) == 0
		NewWithT(t).Expect(sameTiming).To(Equal(c.sameTiming), c.name)
	}
}
