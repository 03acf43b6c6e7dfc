package invariant

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/harness/internal/setting"
	"github.com/quorate-dev/quorate/sim/kube"
)

// followRequests recognises a step that asks for a quorum to be torn down or resized,
// by deleting or editing the object that its members belong to.
func (w *quorums) followRequests(c *kube.Change) {
	switch {
	case c.Old == nil || !w.started:
	case kubeobj.BeginsRemoval(c) && w.causes.deleted[c.Old.GetUID()].teardown:
		for _, q := range w.all {
			w.tearDown(q, c.Old)
			w.readLater(q, c.Old)
		}
	case c.New != nil && c.Actor == kube.ActorScenario:
		// An edit of a workload that an operator manages asks for nothing: the operator will undo it.
		if !isCustom(c.Key.Kind) && (c.Key.Kind.Group != appsv1.GroupName || w.causes.isManaged(c.New)) {
			return
		}
		for _, q := range w.all {
			if q.source.Name == "" && w.belongsTo(q, c.New.GetUID()) {
				w.edit(q, c.Old, c.New)
			} else if isCustom(c.Key.Kind) {
				w.readLater(q, c.Old)
			}
		}
	}
}

// readLater keeps a resource's old version while a quorum has no members, since only
// a member's owners show which resource controls the quorum.
func (w *quorums) readLater(q *quorum, old client.Object) {
	kept := slices.ContainsFunc(q.unread, func(o client.Object) bool { return kube.KeyOf(o) == kube.KeyOf(old) })
	if !kept && q.source.Name == "" && len(w.pods(w.run, q)) == 0 {
		q.unread = append(q.unread, old)
	}
}

// catchUp is called with a quorum's first member. It reads the edits that the member's resource had while there were none.
func (w *quorums) catchUp(q *quorum, member client.Object) {
	if len(q.unread) == 0 || w.causes.isTornDown(member) {
		return
	}
	for _, old := range q.unread {
		if now := w.run.Get(kube.KeyOf(old)); now != nil && w.causes.belongs(member, now.GetUID()) {
			w.edit(q, old, now)
		}
	}
	q.unread = nil
}

func (w *quorums) tearDown(q *quorum, owner client.Object) {
	leaving := 0
	for _, pod := range w.run.List(kube.PodKind, q.namespace, q.selector) {
		if w.causes.belongs(pod, owner.GetUID()) {
			leaving++
		}
	}
	if leaving == 0 {
		return
	}
	q.guess = nil
	if staying := len(w.pods(w.run, q)); staying > 0 {
		q.members = min(q.members, max(q.members-leaving, staying))
	} else {
		q.members, q.surplus, q.evicted = 0, 0, nil
		q.resize()
	}
	w.recount(q)
}

// edit guesses the size that an edit asks for from the names of the changed fields. It is for a quorum that no object declares.
func (w *quorums) edit(q *quorum, old, edited client.Object) {
	before, after, was := settings(old), settings(edited), q.target()
	key := kube.KeyOf(edited)
	read := &guess{members: q.members, object: key}
	either := maps.Clone(before)
	maps.Copy(either, after)
	wanted, present := q.wanted, w.staying(q)
	for _, path := range slices.Sorted(maps.Keys(either)) {
		name := path[strings.LastIndex(path, ".")+1:]
		from, hadNumber := numberIn(before[path])
		to, hasNumber := numberIn(after[path])
		switch {
		case before[path] == after[path]:
		case setting.NamesStop(name):
			if on := after[path] == "true" || after[path] == "on"; on || before[path] == "true" || before[path] == "on" {
				q.stopped, read.field = on, path
			}
		case !setting.NamesSize(name) || !hadNumber || !hasNumber:
		case !isCustom(key.Kind):
			// It may be one of several workloads that make up the quorum.
			wanted = max(q.wanted+to-from, 0)
		case from == q.wanted, from == present && present > 0, before[path] == "" && strings.Count(path, ".") == 1:
			wanted, read.field = to, path
		}
	}
	if q.wanted = wanted; q.target() != was {
		if q.guess != nil && q.target() >= q.guess.members {
			q.guess = nil
		} else if q.guess == nil && q.formed && q.target() < q.members && isCustom(key.Kind) {
			q.guess = read
		}
		q.resize()
		w.expectRemovals(q)
		w.recount(q)
	}
}

// guess is an edit that was read as a request for fewer members. The field may be
// about something else, such as proxies or backups.
type guess struct {
	object kube.Key
	field  string
	// members is the size before the edit. Broken is set once the controller has
	// done something that would break a quorum of that size.
	members int
	broken  bool
}

// judgeAtFormerSize judges a disruption as if the quorum had not been made smaller.
func (w *quorums) judgeAtFormerSize(q *quorum, d *disruption) {
	if g := q.guess; g != nil && !g.broken {
		former := *q
		former.members = g.members
		g.broken = w.breach(&former, d) != nil
	}
}

// checkGuess concludes that the guess was wrong if all the former members come back.
func (q *quorum) checkGuess(serving int) {
	if g := q.guess; g != nil && g.broken && serving >= g.members && !q.inferred {
		q.misread = g
	}
}

// misread says which quorum may have been judged at the wrong size, if any.
func (w *quorums) misread() string {
	for _, q := range w.all {
		if g := q.misread; g != nil {
			return fmt.Sprintf("QuorumSafety could not judge quorum %s: it read the edit of %s in %s as a request for fewer members, but all %d came back after the controller had taken down more than they could spare; supply Quorums in the operator's description",
				q.name, g.field, g.object, g.members)
		}
	}
	return ""
}

// numberIn takes an absent field for zero, which typed objects leave out.
func numberIn(text string) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, text == "" || err == nil && n >= 0
}
