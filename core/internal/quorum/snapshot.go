package quorum

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Snapshot is what has been read so far. Anything that is absent from it has to be read, and is never assumed to be healthy.
type Snapshot struct {
	Now time.Time
	// WillEvict reports whether the drain will evict a pod. Nil means that every pod goes down with its node.
	WillEvict func(*corev1.Pod) bool
	// Empty is true if the node is new and has just been found empty, so that no missing member can be on it.
	Empty bool
	// Transitions is nil outside the operator, which alone watches the cluster.
	Transitions *Transitions

	// Groups are all the Quorums, and Held all the nodes that a rollout holds.
	Groups               []Group
	Held                 []corev1.Node
	GroupsRead, HeldRead bool
	// Peers and Pods have an entry for each name that has been read, whether or not the object exists.
	Peers map[string]Peer
	Pods  map[types.NamespacedName]*corev1.Pod
}

// Peer is a node that a member runs on. Node is nil if it does not exist.
type Peer struct {
	Node *corev1.Node
	// Heartbeat is zero if the node has no Lease.
	Heartbeat time.Time
	// ClockLag is how far the node's clock is behind the API server's.
	ClockLag time.Duration
	Work     *nodestate.Work
	// Unreadable is true if the node has work that cannot be read.
	Unreadable bool
}

// NewPeer digests a node and its Lease, either of which may be nil.
func NewPeer(node *corev1.Node, lease *coordinationv1.Lease) Peer {
	p := Peer{Node: node}
	if node != nil {
		work, err := nodestate.ReadWork(node)
		p.Work, p.Unreadable = work, err != nil
	}
	if lease != nil {
		if p.Heartbeat = kube.Heartbeat(lease); lease.Spec.RenewTime != nil {
			// The server's stamp is in whole seconds.
			p.ClockLag = p.Heartbeat.Sub(lease.Spec.RenewTime.Time).Truncate(time.Second)
		}
	}
	return p
}

// Need names one thing to read.
type Need struct {
	Groups, Held bool
	Peer         string
	Pod          types.NamespacedName
}

// Answer has exactly one of its fields set. The zero value permits nothing.
type Answer struct {
	Yes       bool
	Objection string
	// Need asks for more to be read, and for the question to be put again.
	Need Need
}

// judge answers one question about one node. If it needs something that the snapshot lacks,
// its answer is discarded and the first such thing is asked for.
type judge struct {
	*Snapshot
	node string
	need Need
}

func (j *judge) answer(objection string) Answer {
	if j.need != (Need{}) {
		return Answer{Need: j.need}
	}
	return Answer{Yes: objection == "", Objection: objection}
}

func (j *judge) require(read bool, need Need) {
	if !read && j.need == (Need{}) {
		j.need = need
	}
}

func (j *judge) groups() []Group {
	j.require(j.GroupsRead, Need{Groups: true})
	return j.Groups
}

func (j *judge) held() []corev1.Node {
	j.require(j.HeldRead, Need{Held: true})
	return j.Held
}

func (j *judge) peer(name string) Peer {
	p, read := j.Peers[name]
	j.require(read, Need{Peer: name})
	return p
}

func (j *judge) pod(key types.NamespacedName) *corev1.Pod {
	pod, read := j.Pods[key]
	j.require(read, Need{Pod: key})
	return pod
}
