// Package fleet keeps a running digest of the nodes, so that a change to one
// costs the same however many there are. Nothing here is safe for concurrent use.
package fleet

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Node is what is kept of a node.
type Node struct {
	// Meta has the node's labels, its relevant taints, and the operator's own annotations.
	Meta  *corev1.Node
	Ready bool
	// DownSince is when it stopped being Ready.
	DownSince time.Time
	// TakenByOthers is how someone else has taken it out of service, if they have.
	TakenByOthers string
	// TakedownAnnounced is true if someone else has announced that they will take it down. ReadyWhenAnnounced is true
	// if it was Ready at that time, so that the change is not to blame when it goes down.
	TakedownAnnounced, ReadyWhenAnnounced bool
	// HeldByNewerRelease is true if it is held under state that a later release wrote.
	HeldByNewerRelease bool
	// Held says that it has any mark of a hold. Work is nil if that cannot be read.
	Held bool
	Work *nodestate.Work

	// records has the last record that was parsed for each rollout. The versions of a node share it.
	records map[string]parsedRecord
}

type parsedRecord struct {
	nodestate.Record
	text string
}

// ReadRecord is nodestate.ReadRecord, but does not parse the same text again.
func (n *Node) ReadRecord(rollout string) (nodestate.Record, error) {
	text := n.Meta.Annotations[nodestate.AnnotationRecordPrefix+rollout]
	if last := n.records[rollout]; text != "" && last.text == text {
		return last.Record, nil
	}
	record, err := nodestate.ReadRecord(n.Meta, rollout)
	if err == nil && text != "" {
		n.records[rollout] = parsedRecord{record, text}
	}
	return record, err
}

// Record is the function Record, but does not parse the same text again.
func (n *Node) Record(rollout string, target decision.Target) nodestate.Record {
	if record, err := n.ReadRecord(rollout); err == nil {
		return record
	}
	return Record(n.Meta, rollout, target)
}

// OutOfService says why a node that no rollout holds is out of service, and is empty for any other.
func (n *Node) OutOfService() nodestate.Cause {
	const way = ", and counts against maxUnavailable; %s, or leave it out with: kubectl label node %s " + v1alpha1.LabelExclude + "=true"
	switch {
	case n.Work != nil || n.HeldByNewerRelease:
	case !n.Ready:
		return nodestate.Cause{Reason: v1alpha1.ReasonNodeNotReady, Message: "the node is not Ready" + fmt.Sprintf(way, "bring it back, delete it", n.Meta.Name)}
	case n.TakenByOthers != "":
		return nodestate.Cause{Reason: v1alpha1.ReasonNodeCordoned, Message: "the node " + n.TakenByOthers + fmt.Sprintf(way, "return it to service", n.Meta.Name)}
	}
	return nodestate.Cause{}
}

// Holder names the rollout that is working on a node, under this release or a later one.
func (n *Node) Holder() string {
	switch {
	case n.Work != nil:
		return n.Work.Rollout
	case n.HeldByNewerRelease:
		return nodestate.Holder(n.Meta)
	}
	return ""
}

// Index holds the newest version seen of each node, from the cache or from a live call.
type Index struct {
	// OnDelete, if set, is called with the last known state of each node that is deleted or replaced.
	OnDelete func(*Node)
	// OnUpdate, if set, is called with each resource version that is stored.
	OnUpdate func(name, version string)

	nodes, held, out, down map[string]*Node
	views                  map[string]*View
}

// NewIndex returns an empty index.
func NewIndex() *Index {
	return &Index{nodes: map[string]*Node{}, held: map[string]*Node{}, out: map[string]*Node{}, down: map[string]*Node{}, views: map[string]*View{}}
}

// Observe takes in a node, unless a newer version is known. It keeps the node's labels, which must not change.
func (x *Index) Observe(node *corev1.Node) {
	known := x.nodes[node.Name]
	if known != nil && !kube.NewerVersion(node.ResourceVersion, known.Meta.ResourceVersion) {
		return
	}
	n := &Node{Ready: kube.NodeReady(node), Held: nodestate.Held(node), Meta: &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: node.Name, UID: node.UID, ResourceVersion: node.ResourceVersion, CreationTimestamp: node.CreationTimestamp, Labels: node.Labels, Annotations: map[string]string{},
	}}}
	if n.TakedownAnnounced = kube.TakedownNotice(node) != ""; known != nil && known.TakedownAnnounced && known.Meta.UID == node.UID {
		n.ReadyWhenAnnounced = n.TakedownAnnounced && known.ReadyWhenAnnounced
	} else {
		n.ReadyWhenAnnounced = n.TakedownAnnounced && n.Ready
	}
	n.Meta.Spec.Taints = kube.RelevantTaints(node)
	n.DownSince, n.TakenByOthers, n.HeldByNewerRelease = kube.DownSince(node), nodestate.TakenByOthers(node), nodestate.HeldByNewerRelease(node)
	if known != nil {
		n.records = known.records
		maps.DeleteFunc(n.records, func(rollout string, r parsedRecord) bool {
			return r.text != node.Annotations[nodestate.AnnotationRecordPrefix+rollout]
		})
	} else {
		n.records = map[string]parsedRecord{}
	}
	if known != nil && known.Work != nil && !n.HeldByNewerRelease && known.Meta.Annotations[nodestate.AnnotationWork] == node.Annotations[nodestate.AnnotationWork] {
		n.Work = known.Work
	} else if !n.HeldByNewerRelease {
		n.Work, _ = nodestate.ReadWork(node)
	}
	for key, value := range node.Annotations {
		if OwnKey(key) {
			n.Meta.Annotations[key] = value
		}
	}
	if known != nil && known.Meta.UID != node.UID {
		x.Remove(node.Name)
	}
	x.drop(node.Name)
	if x.nodes[node.Name] = n; x.OnUpdate != nil {
		x.OnUpdate(node.Name, node.ResourceVersion)
	}
	if !n.Ready {
		x.down[node.Name] = n
	}
	if n.OutOfService().Reason != "" {
		x.out[node.Name] = n
	}
	if n.Held {
		x.held[node.Name] = n
	}
	for _, v := range x.views {
		v.add(n)
	}
}

// OwnKey reports whether a label or annotation is one of the operator's.
func OwnKey(key string) bool { return strings.Contains(key, "quorate.dev/") }

// Remove forgets a node that is gone.
func (x *Index) Remove(name string) {
	if n := x.nodes[name]; n != nil && x.OnDelete != nil {
		x.OnDelete(n)
	}
	x.drop(name)
}

func (x *Index) drop(name string) {
	delete(x.out, name)
	delete(x.down, name)
	delete(x.nodes, name)
	delete(x.held, name)
	for _, v := range x.views {
		v.remove(name)
	}
}

// Get returns a node, or nil.
func (x *Index) Get(name string) *Node { return x.nodes[name] }

// Len is the number of nodes.
func (x *Index) Len() int { return len(x.nodes) }

// All yields every node, in no order.
func (x *Index) All() iter.Seq2[string, *Node] { return maps.All(x.nodes) }

// Held yields the nodes that any rollout holds, in no order.
func (x *Index) Held() iter.Seq2[string, *Node] { return maps.All(x.held) }

// Down yields the nodes that are not Ready, in no order.
func (x *Index) Down() iter.Seq2[string, *Node] { return maps.All(x.down) }

// OutOfService names, in order, the nodes that a selector selects and that are out of service.
func (x *Index) OutOfService(selector labels.Selector) []string {
	var names []string
	for name, n := range x.out {
		if Selects(selector, n.Meta.Labels) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// HeldBy returns the nodes that a rollout is working on, by name.
func (x *Index) HeldBy(rollout string) []*Node {
	var nodes []*Node
	for _, n := range x.held {
		if n.Holder() == rollout {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, func(a, b *Node) int { return strings.Compare(a.Meta.Name, b.Meta.Name) })
	return nodes
}

// Selects reports whether a rollout with this selector is to update a node with these labels.
func Selects(selector labels.Selector, nodeLabels map[string]string) bool {
	return selector.Matches(labels.Set(nodeLabels)) && !v1alpha1.Excluded(nodeLabels)
}

// Count is the number of nodes that a selector selects. It looks at every one.
func (x *Index) Count(selector labels.Selector) int {
	count := 0
	for _, n := range x.nodes {
		if Selects(selector, n.Meta.Labels) {
			count++
		}
	}
	return count
}

// Record returns a node's record for a rollout. If the annotation is damaged, the revision label
// is used instead, which saves a finished node a needless interrupt.
func Record(node *corev1.Node, rollout string, target decision.Target) nodestate.Record {
	record, err := nodestate.ReadRecord(node, rollout)
	if err != nil && node.Labels[nodestate.LabelRevisionPrefix+rollout] == strconv.FormatInt(target.Revision, 10) {
		return nodestate.Record{Revision: target.Revision, Content: target.Content}
	}
	return record
}
