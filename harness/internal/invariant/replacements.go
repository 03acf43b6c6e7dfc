package invariant

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// This many rounds of replacements, each within lullTime of the last and over calmTime in all, will not end by themselves.
	replacementRounds = 5
	lullTime          = 6 * time.Minute
	// Nor will this many, however quickly they come.
	manyRounds = 50
	// A pod that has not become ready in startTime may be one that the user's values keep from starting.
	startTime = time.Minute
)

// watchReplacements is ReplacementsEnd: with nothing else going on, the controller does not
// keep having pods replaced. Quiescence cannot see this, since each new pod is an outside change.
func watchReplacements(run Run) {
	w := &replacements{run: run, causes: newCauses(run), series: map[kube.Key]*series{}, made: map[types.UID]time.Time{}, faults: map[int]bool{}}
	run.OnChange(schema.GroupKind{}, func(c *kube.Change) {
		if kube.IsEventOrLease(c.Key.Kind) {
			return
		}
		switch w.causes.changed(c); {
		case c.Key.Kind != kube.PodKind:
		case c.Old == nil:
			w.made[c.New.GetUID()] = c.At
		case beginsRemoval(c):
			w.removed(c)
			delete(w.made, c.Old.GetUID())
		}
	})
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.Step:
			clear(w.series)
		case *kube.Fault:
			if clear(w.series); e.Phase == kube.FaultTookEffect {
				w.faults[e.ID] = true
			} else if e.Phase == kube.FaultHealed {
				delete(w.faults, e.ID)
			}
		}
	})
}

type replacements struct {
	run    Run
	causes *causes
	series map[kube.Key]*series
	// made is when each pod was, which its own timestamp tells only to the second.
	made map[types.UID]time.Time
	// faults holds those that have bitten and not healed.
	faults map[int]bool
}

// series is the rounds in which a workload's pods were replaced. A round begins with a pod that was made after the last one began.
type series struct {
	first, last time.Time
	rounds      int
}

func (w *replacements) removed(c *kube.Change) {
	pod, now := c.Old.(*corev1.Pod), w.run.Now()
	did := w.causes.ownRemoval(c)
	// Moving pods off nodes, one node after another, is for EvictionsEnd to judge.
	draining := c.Subresource == "eviction" || isCordoned(getNode(w.run, pod.Spec.NodeName))
	finishes := pod.Spec.RestartPolicy != corev1.RestartPolicyAlways && kube.HasEnded(pod)
	if did == "" || len(w.faults) > 0 || draining || finishes || !CountsAsHealthy(pod) && now.Sub(pod.CreationTimestamp.Time) > startTime {
		return
	}
	workload := w.workloadOf(pod)
	s := w.series[workload]
	switch {
	case s == nil || now.Sub(s.last) > lullTime:
		w.series[workload] = &series{first: now, last: now, rounds: 1}
		w.run.Tested()
		return
	case w.made[pod.UID].Before(s.last):
		return
	}
	if s.rounds, s.last = s.rounds+1, now; s.rounds >= replacementRounds && now.Sub(s.first) >= calmTime || s.rounds >= manyRounds {
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller keeps replacing the pods of %s: %d times with nothing else going on.", workload, s.rounds),
			Cause:   "replaces pods without end",
			Objects: []kube.Key{workload},
			Details: []string{"The last time, it " + did + "."},
		})
		delete(w.series, workload)
	}
}

// workloadOf names the pod's topmost owner, since those between may be replaced too.
func (w *replacements) workloadOf(pod *corev1.Pod) kube.Key {
	key := podKey(pod)
	if pod.GenerateName != "" {
		key.Name = pod.GenerateName
	}
	for obj, depth := client.Object(pod), 0; depth < maxOwnerDepth; depth++ {
		ref := metav1.GetControllerOfNoCopy(obj)
		if ref == nil {
			break
		}
		if obj = cmp.Or(w.causes.living(obj, ref), w.causes.ended[ref.UID].object); obj == nil {
			break
		}
		key = kube.KeyOf(obj)
	}
	return key
}
