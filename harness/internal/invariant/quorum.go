package invariant

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchQuorums is QuorumSafety: no disruption that the controller causes leaves
// a quorum with fewer available members than it needs.
func (t *trackers) watchQuorums(run Run) {
	declared := run.Scenario().Cluster.Quorums
	if len(declared) == 0 && run.Operator().Quorums == nil {
		return
	}
	w := &quorums{run: run, causes: t.trackCauses(run), warnings: newWarnings(run), onStop: func(*quorum, *disruption) {}}
	w.interrupts = newInterrupts(run, w.recountOn)
	t.quorums, t.interrupts = w, w.interrupts
	// A fuzzed value may ask for fewer members than the author declared.
	fuzzed := HasFuzzedValues(run.Scenario())
	for i := range declared {
		q := w.add(specOf(&declared[i]))
		q.declared, q.inferred = true, declared[i].Inferred || fuzzed
	}
	onObjectChange(run, w.changed)
	run.OnEvent(w.happened)
	// A deletion that the fuzzer added may come before the members have started.
	if !slices.ContainsFunc(run.Scenario().Steps, func(step scenario.Step) bool { return step.Optional && step.Delete != nil }) {
		run.InconclusiveIf(w.unformed)
	}
	run.InconclusiveIf(w.misread)
}

type quorums struct {
	run        Run
	all        []*quorum
	interrupts *interrupts
	causes     *causes
	warnings   *warnings
	started    bool
	// onStop is called with each disruption that stops members, after it has been judged.
	onStop func(*quorum, *disruption)
}

// disruption is something that the controller does, or has caused, to the members on one node.
type disruption struct {
	node string
	hits func(*corev1.Pod) bool
	// removes is set if the members are deleted or their containers replaced, and unset if they only restart.
	removes bool
	// late is set if the disruption takes effect now, some time after the controller's write.
	late bool
	// did completes the sentence "The controller ...", and cause says the same without names.
	did, cause string
	written    kube.Key
	// stops is set if the members go down now. An order, or the restart of a service, only puts them at risk.
	stops bool
}

func (w *quorums) changed(c *kube.Change) {
	if isUserInstruction(c) {
		for _, q := range w.all {
			q.suspicions = nil
		}
	}
	switch c.Key.Kind {
	case kube.PodKind:
		w.podChanged(c)
	case kube.NodeKind:
		w.nodeChanged(c)
	default:
		w.followRequests(c)
	}
	w.followDeclarations(c)
	w.interrupts.follow(c, func(o *order) {
		w.judgeOn(&disruption{
			node: o.Node, hits: o.hits, written: c.Key,
			did: fmt.Sprintf("ordered %s (%s)", o.What, c.Key), cause: "ordered an interrupt",
		})
	})
}

func (w *quorums) podChanged(c *kube.Change) {
	before, after := podVersions(c)
	var removal, swap *disruption
	for _, q := range w.all {
		if q.next != nil && q.has(after, q.next) {
			q.selector, q.next, q.formed, q.everFormed = q.next, nil, false, false
		}
		was, is := q.has(before, q.selector), q.has(after, q.selector)
		if !was && !is {
			continue
		}
		if !was {
			w.catchUp(q, after)
		}
		if was && kubeobj.BeginsRemoval(c) {
			if removal = w.removal(c, before); q.surplus > 0 {
				if q.surplus--; removal != nil {
					w.judgeAtFormerSize(q, removal)
				}
			} else if removal != nil {
				w.judge(q, removal)
				q.evicted = append(q.evicted, before)
			}
			if removal != nil {
				w.onStop(q, removal)
			}
		} else if was && c.Actor == kube.ActorController && swapsImage(before, after) {
			swap = removalOf(before)
			swap.did, swap.cause = "changed an image of "+c.Key.String(), "changed a member's image"
			w.judge(q, swap)
			w.onStop(q, swap)
		}
		if is && after.Spec.NodeName != "" && (!was || before.Spec.NodeName == "") && len(q.evicted) > 0 {
			q.evicted = q.evicted[1:]
		}
		if !is {
			w.run.Draw(Lane{Group: groupMember, Name: c.Key.Namespace + "/" + c.Key.Name, State: "missing", Bad: true})
		}
		w.recount(q)
	}
	if removal != nil {
		w.interrupts.removed[before.UID] = true
	}
	if swap != nil {
		w.interrupts.recordRestart(swap.node, swap.hits)
		w.recountOn(swap.node)
	}
	if after == nil {
		delete(w.interrupts.restarts, c.Key)
	}
}

func removalOf(pod *corev1.Pod) *disruption {
	return &disruption{
		node: pod.Spec.NodeName, removes: true, stops: true, written: podKey(pod),
		hits: func(p *corev1.Pod) bool { return p.UID == pod.UID && p.Name == pod.Name },
	}
}

// removal describes the removal of a member. It is nil if the controller did not cause it.
func (w *quorums) removal(c *kube.Change, pod *corev1.Pod) *disruption {
	d := removalOf(pod)
	switch d.did = w.causes.describeOwnRemoval(c); {
	case d.did == "":
		return nil
	case c.Actor != kube.ActorController:
		d.late, d.written, d.cause = true, w.causes.causeOfPodRemoval(c).key, "had Kubernetes delete a member"
	case c.Subresource == "eviction":
		d.cause = "evicted a member"
	default:
		d.cause = "deleted a member"
	}
	return d
}

func (w *quorums) nodeChanged(c *kube.Change) {
	before, after := nodeVersions(c)
	name := c.Key.Name
	if after == nil && c.Actor == kube.ActorController {
		w.judgeOn(&disruption{
			node: name, hits: func(*corev1.Pod) bool { return true }, removes: true, stops: true, written: c.Key,
			did: "deleted " + c.Key.String(), cause: "deleted a node",
		})
	}
	if after == nil {
		w.interrupts.machineBack(name)
	}
	if after == nil || isCordoned(before) && !isCordoned(after) {
		for _, q := range w.all {
			q.evicted = slices.DeleteFunc(q.evicted, func(p *corev1.Pod) bool { return p.Spec.NodeName == name })
		}
	}
	if w.warnings.nodeChanged(c, before, after) || kube.NodeReady(before) != kube.NodeReady(after) {
		w.recountOn(name)
	}
}

func (w *quorums) happened(event kube.Event) {
	switch e := event.(type) {
	case *kube.TimeZero:
		w.started = true
		for _, q := range w.all {
			q.beganEmpty = len(w.pods(w.run, q)) == 0
			w.recount(q)
		}
	case *kube.Effect:
		w.effect(e)
	}
}

func (w *quorums) effect(e *kube.Effect) {
	switch e.Type {
	case kube.EffectPause:
		w.warnings.silence(e.Node, w.run.Now())
	case kube.EffectResume:
		delete(w.warnings.off, e.Node)
	case kube.EffectPowerOff:
		w.warnings.silence(e.Node, w.run.Now())
		w.interrupts.machineOff(e.Node)
	case kube.EffectPowerOn:
		w.warnings.machineBack(e.Node)
		w.interrupts.machineBack(e.Node)
	case kube.EffectReboot, kube.EffectRestartStaticPod, kube.EffectRestartService:
		if d := w.interrupts.disruptionBy(e); d != nil {
			w.judgeOn(d)
			w.interrupts.recordEffect(e, d)
		}
	default:
		return
	}
	w.recountOn(e.Node)
}

func (w *quorums) judgeOn(d *disruption) {
	for _, q := range w.quorumsOn(d.node) {
		if w.judge(q, d); d.stops {
			w.onStop(q, d)
		}
	}
}

// breach returns the count of members if a disruption breaks a quorum in every state that the controller
// could have seen. Otherwise the controller is not to blame, and it returns nil.
func (w *quorums) breach(q *quorum, d *disruption) *tally {
	blames, since := w.run.Blames, w.run.Began()
	if d.late {
		blames, since = w.run.Foreseeable, w.run.Now().Add(-Notice)
	}
	reported := d.late && !d.removes && q.blamed && q.blamedFor == d.node
	if reported || !q.appliesSince(since) {
		return nil
	}
	var first *tally
	unsafe := func(world kube.Reader) bool {
		t := w.tally(world, q, d, since)
		if first == nil {
			first = &t
		}
		return t.available < q.required() && (len(t.hit) > 0 || t.tooManyAtOnce(q))
	}
	if !blames(unsafe) {
		return nil
	}
	return first
}

func (w *quorums) judge(q *quorum, d *disruption) {
	w.judgeAtFormerSize(q, d)
	first := w.breach(q, d)
	if first == nil {
		return
	}
	q.blamed, q.blamedFor = true, d.node
	f := plugin.Finding{
		Message: fmt.Sprintf("The controller %s, which leaves quorum %s with %d of its %d members where it needs %d%s.",
			d.did, q.name, first.available, q.members, q.required(), first.explain()),
		Cause:   d.cause + " without a quorum to spare",
		Subject: q.name,
		Objects: slices.Compact(slices.Concat([]kube.Key{d.written}, first.hit, first.down)),
	}
	if len(first.hit) == 0 {
		f.Message = fmt.Sprintf("The controller %s, and so disrupts %d members of quorum %s at once, where it may disrupt %d. A member that reads unready may still be serving.",
			d.did, first.unready+first.elsewhere, q.name, q.atOnce())
		f.Cause = d.cause + " with too many disrupted at once"
	}
	if d.late {
		f.Details = []string{fmt.Sprintf("Besides what the controller itself had just done, the API had shown this for %s or more.", Notice)}
	}
	if q.inferred {
		// The user may have asked for fewer members in a way that was not recognised. If they all come back, that was not so.
		f.Details = append(f.Details, "This quorum was inferred, or a fuzzed value may have changed it. If these pods need no majority, declare it with a maxUnavailable of all its members.")
		q.suspicions = append(q.suspicions, w.run.Suspect(f))
		return
	}
	w.run.Fail(f)
}

// unavailable says why a member cannot be counted on, or is empty if it can. The controller is
// disrupting the node named at, and could have read the cluster at any time from since on.
func (w *quorums) unavailable(world kube.Reader, pod *corev1.Pod, at string, since time.Time) string {
	if why := notServing(world, pod); why != "" {
		return why
	}
	if why := w.interrupts.tookDown(pod); why != "" {
		return why
	}
	if w.interrupts.threatens(pod) {
		return "under an interrupt already ordered"
	}
	// A warning is a reason to move a node's members away, so they may leave it one at a time.
	if name := pod.Spec.NodeName; name != at && name != "" {
		return w.warnings.against(getNode(world, name), since)
	}
	return ""
}

func (w *quorums) quorumsOn(node string) []*quorum {
	if len(w.all) == 0 {
		return nil
	}
	var on []*quorum
	pods := w.run.PodsOn(node)
	for _, q := range w.all {
		if slices.ContainsFunc(pods, func(p *corev1.Pod) bool { return q.has(p, q.selector) }) {
			on = append(on, q)
		}
	}
	return on
}

func (w *quorums) recountOn(node string) {
	if w.started {
		for _, q := range w.quorumsOn(node) {
			w.recount(q)
		}
	}
}
