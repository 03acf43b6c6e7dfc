package endstate

import (
	"regexp"
	"slices"

	"github.com/quorate-dev/quorate/sim/kube"
)

var (
	labelOrAnnotation = regexp.MustCompile(`^metadata\.(labels|annotations)`)
	number            = regexp.MustCompile(`^"\d+"$`)
)

// noteDeleted keeps the objects with generated names that the controller deletes.
func (h *History) noteDeleted(c *kube.Change, removes bool) {
	if removes && c.Actor == kube.ActorController && h.generated[c.Key.Name] != "" {
		h.deleted = append(h.deleted, c.Old)
	}
}

func (h *History) flattenDeleted(r rules) map[kube.Key][]fields {
	all := map[kube.Key][]fields{}
	for _, obj := range h.deleted {
		skip, _ := r.of(kube.KeyOf(obj))
		all[h.key(obj)] = append(all[h.key(obj)], h.flatten(obj, skip))
	}
	return all
}

// recordsChoice reports whether a field is an index that shows only which of several equivalent
// objects the controller deleted. That choice follows the order of its cache. Small Go maps often
// keep their order, so all the clean runs may happen to agree on it.
func recordsChoice(key kube.Key, at string, clean, faulty *Ending) bool {
	kept, got := values(clean.objects[key], at), values(faulty.objects[key], at)
	offered := slices.Concat(kept, values(clean.deleted[key], at))
	isIndex := func(found []string) bool {
		return len(slices.Compact(slices.Clone(found))) == len(faulty.objects[key]) &&
			!slices.ContainsFunc(found, func(v string) bool { return !number.MatchString(v) || !slices.Contains(offered, v) })
	}
	// If only one object is left, the number could also be the generation that it was made from, so it is compared.
	return labelOrAnnotation.MatchString(at) && len(got) > 1 && len(faulty.deleted[key]) > 0 && isIndex(kept) && isIndex(got)
}
