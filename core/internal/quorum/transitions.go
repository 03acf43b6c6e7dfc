package quorum

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/internal/kube"
)

// Transitions records, by the operator's clock, when it saw a pod turn unready or a node turn Ready.
// A kubelet dates those changes itself, and its dates look too old if its clock is set around that time.
// The zero value is ready for use, from any goroutine.
type Transitions struct {
	mu   sync.Mutex
	seen map[types.UID]transition
}

type transition struct {
	// dated is the kubelet's date. It only tells one transition from the next, since a broken watch can hide what lay between.
	dated time.Time
	// at is a reading of the monotonic clock, so that no step of any clock moves it.
	at time.Time
}

// Pod takes in a watch event on a pod. Old is nil for a creation, and is another pod if a broken watch missed a deletion.
func (s *Transitions) Pod(old, pod *corev1.Pod, deleted bool) {
	if old != nil && old.UID != pod.UID {
		s.forget(old.UID)
	}
	if deleted || kube.Serving(pod) || kube.Finished(pod) {
		s.forget(pod.UID)
	} else {
		s.note(pod.UID, kube.UnreadySince(pod))
	}
}

// Node takes in a watch event on a node, as Pod does.
func (s *Transitions) Node(old, node *corev1.Node, deleted bool) {
	if old != nil && old.UID != node.UID {
		s.forget(old.UID)
	}
	if deleted || !kube.NodeReady(node) {
		s.forget(node.UID)
	} else if old != nil && !kube.NodeReady(old) {
		s.note(node.UID, kube.UpSince(node))
	}
}

func (s *Transitions) forget(uid types.UID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.seen, uid)
}

func (s *Transitions) note(uid types.UID, dated time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen == nil {
		s.seen = map[types.UID]transition{}
	}
	if known, noted := s.seen[uid]; !noted || !known.dated.Equal(dated) {
		s.seen[uid] = transition{dated: dated, at: time.Now()}
	}
}

func (s *Transitions) recent(uid types.UID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.seen[uid].at) < settleTime
}

// justFailed reports whether an unready pod was first seen unready less than a
// minute ago. A live read may see that before the watch does.
func (s *Transitions) justFailed(pod *corev1.Pod) bool {
	s.note(pod.UID, kube.UnreadySince(pod))
	return s.recent(pod.UID)
}
