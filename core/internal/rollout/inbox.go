package rollout

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/internal/quorum"
	"github.com/quorate-dev/quorate/core/nodestate"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// batchDelay delays a request so that a burst of events costs one reconcile.
const batchDelay = time.Second

// inbox is all that the watches and the worker share. Its lock is never held across a call to the API.
type inbox struct {
	deadlines   *Deadlines
	transitions quorum.Transitions

	mu       sync.Mutex
	queue    queue
	rollouts []string
	dirty    map[string]bool
	updates  watchUpdates
	// watched has the nodes that are held, or are being looked at.
	watched map[string]bool
	awaited awaitedPods
	// indexed has the resource version of each node in the index.
	indexed map[string]string
	// asking has when each of the operator's pods was first seen to ask for a permit.
	asking map[types.UID]time.Time
	// lastDeletion is the latest time at which the watch has seen one of the operator's pods deleted, by the API server's clock.
	lastDeletion time.Time
	// written has the resource version of the operator's last write to each node,
	// and writing the version that a write now under way is based on.
	written, writing map[string]string
}

// watchUpdates is what the watches have seen since the worker last asked.
type watchUpdates struct {
	nodes        []string
	slotsVersion string
	slotsDeleted bool
}

func newInbox(deadlines *Deadlines) *inbox {
	return &inbox{
		deadlines: deadlines,
		dirty:     map[string]bool{}, watched: map[string]bool{}, awaited: newAwaitedPods(),
		indexed: map[string]string{}, asking: map[types.UID]time.Time{}, written: map[string]string{}, writing: map[string]string{},
	}
}

func (b *inbox) locked(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f()
}

func (b *inbox) take() (n watchUpdates) {
	b.locked(func() {
		n, b.updates = b.updates, watchUpdates{}
		if len(b.dirty) > 0 {
			n.nodes, b.dirty = slices.Sorted(maps.Keys(b.dirty)), map[string]bool{}
		}
	})
	return n
}

func (b *inbox) changed(nodes ...string) {
	b.locked(func() {
		for _, name := range nodes {
			b.dirty[name] = true
		}
	})
}

func (b *inbox) sawDeletion(pod *corev1.Pod) {
	if pod.DeletionTimestamp == nil {
		return
	}
	at := pod.DeletionTimestamp.Add(-time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
	b.locked(func() {
		if at.After(b.lastDeletion) {
			b.lastDeletion = at
		}
	})
}

// podsSeenThrough reports whether the cache has every change to a pod up to the second of t. A watch delivers
// changes in order, and the operator deletes its last pod on a node just after it uncordons the node.
func (b *inbox) podsSeenThrough(t time.Time) (seen bool) {
	b.locked(func() { seen = !t.IsZero() && !b.lastDeletion.Before(t.Truncate(time.Second)) })
	return seen
}

// sawAsking returns when a pod was first seen waiting for a permit, which may be now. The watch handler calls it,
// because time that the node spends in the work queue would otherwise shorten the permit.
func (b *inbox) sawAsking(pod types.UID) (first time.Time) {
	b.locked(func() {
		first = cmp.Or(b.asking[pod], now())
		b.asking[pod] = first
	})
	return first
}

// attach keeps the controller's queue, so that one request can wake another.
func (b *inbox) attach(q queue) {
	b.locked(func() { b.queue = q })
}

func (b *inbox) wakeNode(name string, after time.Duration) {
	b.queue.AddAfter(nodeRequest(name), after)
}

func (b *inbox) wakeRollout(name string, after time.Duration) {
	b.queue.AddAfter(rolloutRequest(name), after)
}

func (b *inbox) wakeRollouts(q queue, after time.Duration) {
	var names []string
	b.locked(func() { names = b.rollouts })
	for _, name := range names {
		q.AddAfter(rolloutRequest(name), after)
	}
}

// track keeps the names of the rollouts. The slice is replaced and never changed, so it can be read unlocked.
func (b *inbox) track(name string, exists bool) {
	b.locked(func() {
		switch i, found := slices.BinarySearch(b.rollouts, name); {
		case exists && !found:
			b.rollouts = slices.Insert(slices.Clone(b.rollouts), i, name)
		case !exists && found:
			b.rollouts = slices.Delete(slices.Clone(b.rollouts), i, i+1)
		}
	})
}

// watch makes pod events queue this node: those of its own pods, and those of the pods that its work is waiting for.
func (b *inbox) watch(node string, work *nodestate.Work) {
	b.locked(func() {
		if b.watched[node] = true; work != nil {
			b.awaited.set(node, work)
		}
	})
}

func (b *inbox) unwatch(node string) {
	b.locked(func() {
		delete(b.watched, node)
		b.awaited.remove(node)
	})
}

func (b *inbox) isWatched(node string) (watched bool) {
	b.locked(func() { watched = b.watched[node] })
	return watched
}

// awaiting lists, in order, the nodes that wait for a pod which this pod could be or replace.
func (b *inbox) awaiting(pod *corev1.Pod) (nodes []string) {
	b.locked(func() { nodes = b.awaited.by(pod) })
	return nodes
}

func (b *inbox) beginWrite(node *corev1.Node) {
	b.locked(func() { b.writing[node.Name] = node.ResourceVersion })
}

// endWrite takes the version that was written, which is empty after an error.
func (b *inbox) endWrite(node, version string) {
	b.locked(func() {
		if delete(b.writing, node); version != "" {
			b.written[node] = version
		}
	})
}

// isOwnUpdate reports whether an update to a node is one that the worker has made or seen.
// It can arrive before the reply to the write does.
func (b *inbox) isOwnUpdate(old, node *corev1.Node) (echo bool) {
	b.locked(func() {
		written, ok := b.written[node.Name]
		echo = (ok && !kube.NewerVersion(node.ResourceVersion, written)) || b.writing[node.Name] == old.ResourceVersion
	})
	return echo
}

func (b *inbox) setIndexed(node, version string) {
	b.locked(func() { b.indexed[node] = version })
}

// skipsIndexedVersion reports whether an update jumps over the version in the index, as one after a broken watch can.
// The index may then hold something that neither end of the update shows, such as a cordon that came and went.
func (b *inbox) skipsIndexedVersion(e event.UpdateEvent) (skips bool) {
	b.locked(func() {
		known, ok := b.indexed[e.ObjectNew.GetName()]
		skips = ok && kube.NewerVersion(known, e.ObjectOld.GetResourceVersion()) && kube.NewerVersion(e.ObjectNew.GetResourceVersion(), known)
	})
	return skips
}
