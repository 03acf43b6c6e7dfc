package supervise

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// One or two exits may be a race at start-up, or a restart on purpose. So many in a row are a crash loop.
	loopingExits = 3
	// A kubelet forgets a container's crashes once it has run for this long.
	steadyLife = 10 * time.Minute
)

// quit judges the end of a process that nobody asked to stop. How completes "the operator".
// An operator that keeps restarting is up now and then, so Stuck would not notice it.
func (r *Replica) quit(how string, isError bool) {
	p := r.pods
	if r.part == nil || !p.begun {
		return
	}
	if isError && !p.faulted {
		r.Fail(fmt.Errorf("the operator %s, with no fault injected%s", how, r.output.lastWords()))
		return
	}
	// A fault excuses any process that lived through part of it.
	if p.hindrances > 0 || p.faulted && r.born.Before(p.cleared) {
		return
	}
	// Some restart on purpose when their configuration changes.
	if !isError && p.stepped.After(r.born) {
		return
	}
	if p.host.Clock.Now().Sub(r.born) >= steadyLife {
		p.quits[r.part] = 0
	}
	if p.quits[r.part]++; p.quits[r.part] >= loopingExits {
		r.Fail(fmt.Errorf("the operator is in a crash loop that no fault explains: it has stopped %d times, and last %s%s", loopingExits, how, r.output.lastWords()))
		return
	}
	p.host.Note(fmt.Sprintf("The operator %s, which no fault explains, and was restarted.", how))
}

// noteExit tells of a workload's first error on each image. The kubelet deals with it, but a reader must know why a pod is down.
func (r *Replica) noteExit(status int) {
	p, image := r.pods, r.Container.Image
	if status == 0 || r.stopping || slices.Contains(p.crashed, image) {
		return
	}
	words := r.output.lastWords()
	if m := crash.FindSubmatch(r.output.tail); m != nil {
		words = ". It panicked: " + strings.ToValidUTF8(string(m[1]), "\uFFFD")
	}
	p.crashed = append(p.crashed, image)
	p.host.Note(fmt.Sprintf("The program in pod %s/%s exited with status %d%s", r.Pod.Namespace, r.Name(), status, cmp.Or(words, ".")))
}

// HangsOnStop reports whether a process that will never answer again has had SIGTERM. Its kubelet
// then kills it in the end, as a real one would, so the run can go on.
func (r *Replica) HangsOnStop(cause error) bool {
	if r.stopping {
		r.pods.host.Note(fmt.Sprintf("%s hung after SIGTERM, and was left to be killed: %v.", strings.ToUpper(r.Who()[:1])+r.Who()[1:], cause))
	}
	return r.stopping
}
