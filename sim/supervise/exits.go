package supervise

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// One or two exits may be a race at start-up, or a restart on purpose. This many in a row are a crash loop.
	crashLoopExits = 3
	// A kubelet forgets a container's crashes once it has run for this long.
	backoffReset = 10 * time.Minute
)

// checkExit judges the end of a process that nobody asked to stop. How must complete a sentence that begins "the
// operator". Stuck would not notice a crash loop, because such an operator is up now and then.
func (r *Replica) checkExit(how string, isError bool) {
	p := r.pods
	if r.part == nil || !p.pastTimeZero {
		return
	}
	if isError && !p.faulted {
		r.Fail(fmt.Errorf("the operator %s, with no fault injected%s", how, r.output.logTail()))
		return
	}
	// A fault excuses any process that lived through part of it.
	if p.hindrances > 0 || p.faulted && r.born.Before(p.lastHealed) {
		return
	}
	// Some operators restart on purpose when their configuration changes.
	if !isError && p.lastStep.After(r.born) {
		return
	}
	if p.host.Clock.Now().Sub(r.born) >= backoffReset {
		p.unexplainedExits[r.part] = 0
	}
	if p.unexplainedExits[r.part]++; p.unexplainedExits[r.part] >= crashLoopExits {
		r.Fail(fmt.Errorf("the operator is in a crash loop that no fault explains: it has stopped %d times, and last %s%s", crashLoopExits, how, r.output.logTail()))
		return
	}
	p.host.Note(fmt.Sprintf("The operator %s, which no fault explains, and was restarted.", how))
}

// noteExit adds a note the first time that a workload's image exits with an error. The
// kubelet restarts it, but the reader needs to know why a pod was down.
func (r *Replica) noteExit(status int) {
	p, image := r.pods, r.Container.Image
	if status == 0 || r.stopping || slices.Contains(p.crashed, image) {
		return
	}
	words := r.output.logTail()
	if m := crash.FindSubmatch(r.output.tail); m != nil {
		words = ". It panicked: " + strings.ToValidUTF8(string(m[1]), "\uFFFD")
	}
	p.crashed = append(p.crashed, image)
	p.host.Note(fmt.Sprintf("The program in pod %s/%s exited with status %d%s", r.Pod.Namespace, r.Name(), status, cmp.Or(words, ".")))
}

// HangsOnStop reports whether a process that will never answer again has already had SIGTERM. If so,
// the run can go on, since the kubelet will kill the process as a real one would.
func (r *Replica) HangsOnStop(cause error) bool {
	if r.stopping {
		r.pods.host.Note(fmt.Sprintf("%s hung after SIGTERM, and was left to be killed: %v.", strings.ToUpper(r.Who()[:1])+r.Who()[1:], cause))
	}
	return r.stopping
}
