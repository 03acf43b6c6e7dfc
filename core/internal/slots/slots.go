// Package slots keeps the record of which rollout holds which node.
package slots

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Ledger is the record as it was last read or written. Every write is a
// compare-and-swap against that copy, so a stale one can delay a claim but never allow one.
type Ledger struct {
	Client    client.Writer
	Live      client.Reader
	Namespace string

	// stored is nil when it has to be read, and has no resource version when there is none yet.
	stored *corev1.ConfigMap
	// shown is true while the watch shows the ConfigMap. unseenSince is when the watch was first found not to show one that exists.
	shown       bool
	unseenSince time.Time
}

// watchTimeout is how long the watch may take to show a new record.
const watchTimeout = time.Minute

// Watched takes what the watch has shown since the last call, and drops the copy if it may be out
// of date. A ConfigMap that is created and deleted while the watch is broken is never shown, so the
// copy is also dropped after watchTimeout without an event.
func (l *Ledger) Watched(version string, deleted bool, now time.Time) {
	l.shown = !deleted && (l.shown || version != "")
	switch {
	case deleted, version != "" && kube.NewerVersion(version, l.version()):
		l.stored, l.unseenSince = nil, time.Time{}
	case l.shown || l.version() == "":
		l.unseenSince = time.Time{}
	case l.unseenSince.IsZero():
		l.unseenSince = now
	case now.Sub(l.unseenSince) >= watchTimeout:
		l.stored, l.unseenSince = nil, now
	}
}

// Load reads the record if no copy is at hand, and reports whether it did.
func (l *Ledger) Load(ctx context.Context) (bool, error) {
	if l.stored != nil {
		return false, nil
	}
	stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: l.Namespace, Name: nodestate.SlotsConfigMap}}
	if err := l.Live.Get(ctx, client.ObjectKeyFromObject(stored), stored); client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading the slots: %w", err)
	}
	// Writing to a later release's record would drop whatever slots this one cannot read.
	format, _ := strconv.Atoi(stored.Annotations[nodestate.AnnotationSlotsVersion])
	if own, _ := strconv.Atoi(nodestate.SlotsVersion); format > own && len(stored.Data) > 0 {
		return false, fmt.Errorf("ConfigMap %s/%s has version %d: %w", l.Namespace, stored.Name, format, nodestate.ErrNewer)
	}
	// A node whose slot is unreadable claims it again, from its own work.
	maps.DeleteFunc(stored.Data, func(_, value string) bool {
		_, ok := nodestate.ParseSlot(value)
		return !ok
	})
	l.stored = stored
	return true, nil
}

// Loaded reports whether a copy is at hand. A failed write drops it.
func (l *Ledger) Loaded() bool { return l.stored != nil }

// version is the resource version of the copy.
func (l *Ledger) version() string {
	if l.stored == nil {
		return ""
	}
	return l.stored.ResourceVersion
}

func (l *Ledger) data() map[string]string {
	if l.stored == nil {
		return nil
	}
	return l.stored.Data
}

// Len is the number of slots held.
func (l *Ledger) Len() int { return len(l.data()) }

// Get returns the slot of a node.
func (l *Ledger) Get(node types.UID) (nodestate.Slot, bool) {
	return nodestate.ParseSlot(l.data()[string(node)])
}

// All yields the slots, in no order.
func (l *Ledger) All() iter.Seq2[types.UID, nodestate.Slot] {
	return func(yield func(types.UID, nodestate.Slot) bool) {
		for uid, value := range l.data() {
			if slot, _ := nodestate.ParseSlot(value); !yield(types.UID(uid), slot) {
				return
			}
		}
	}
}

// Claim gives a node's slot to a rollout.
func (l *Ledger) Claim(ctx context.Context, node types.UID, slot nodestate.Slot) error {
	if err := l.write(ctx, func(data map[string]string) { data[string(node)] = slot.String() }); err != nil {
		return fmt.Errorf("claiming the slot of node %s: %w", slot.Node, err)
	}
	return nil
}

// Free drops the slots of every node that has had this name, and reports whether there were any.
func (l *Ledger) Free(ctx context.Context, name string) (bool, error) {
	var uids []types.UID
	for uid, slot := range l.All() {
		if slot.Node == name {
			uids = append(uids, uid)
		}
	}
	if len(uids) == 0 {
		return false, nil
	}
	err := l.write(ctx, func(data map[string]string) {
		for _, uid := range uids {
			delete(data, string(uid))
		}
	})
	if err != nil {
		return false, fmt.Errorf("freeing the slot of node %s: %w", name, err)
	}
	return true, nil
}

func (l *Ledger) write(ctx context.Context, edit func(map[string]string)) error {
	next := l.stored
	// After an error there is no telling whether the write was made.
	l.stored = nil
	if next.Data == nil {
		next.Data = map[string]string{}
	}
	edit(next.Data)
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, nodestate.AnnotationSlotsVersion, nodestate.SlotsVersion)
	next.ManagedFields = nil
	var err error
	if next.ResourceVersion == "" {
		err = l.Client.Create(ctx, next)
	} else {
		err = l.Client.Update(ctx, next)
	}
	if err == nil {
		l.stored = next
	}
	return err
}
