package history

import (
	"slices"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Lost finds the keys whose last acknowledged write has gone for good, and returns the first read that misses each. A stale read does
// not count if a later read finds the write. Checked counts the keys that were read after an acknowledged write.
func (h *History) Lost() (found []Anomaly, checked int) {
	for _, ops := range h.byKey() {
		reads := slices.DeleteFunc(slices.Clone(ops), func(op Op) bool { return op.Write })
		if len(reads) == 0 {
			continue
		}
		last := anomaly(reads[len(reads)-1], ops)
		if last.Write == nil || slices.ContainsFunc(h.resets, func(at int64) bool { return at > last.Write.Call && at < last.Read.Return }) {
			continue
		}
		// Any write that had not ended when this one began may have replaced it.
		current := map[value]bool{}
		for _, op := range ops {
			if op.Write && op.Outcome != kube.Failed && op.Return > last.Write.Call {
				current[op.value()] = true
			}
		}
		first := len(reads)
		for first > 0 && reads[first-1].Call > last.Write.Return && !current[reads[first-1].value()] {
			first--
		}
		if checked++; first < len(reads) {
			found = append(found, Anomaly{reads[first], last.Write})
		}
	}
	return inOrder(found), checked
}
