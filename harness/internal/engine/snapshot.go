package engine

import (
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/quorate-dev/quorate/harness/internal/explain"
	"github.com/quorate-dev/quorate/sim"
)

// takeSnapshot is called on the loop. It copies only pointers, since stored objects never change.
func (r *run) takeSnapshot() *sim.Snapshot {
	c, binaries := r.cluster, r.Subject.Loaded.Binaries
	snapshot := &sim.Snapshot{At: c.Now(), InProcess: c.Replicas() == nil}
	if binaries != nil {
		snapshot.Runs = func(container *corev1.Container) bool { return binaries.Image(container.Image) != nil }
	}
	for _, kind := range c.Kinds() {
		snapshot.Objects = append(snapshot.Objects, c.List(kind.GroupKind(), "", nil)...)
	}
	return snapshot
}

// deliverSnapshot removes every private value seen during the run from a snapshot, and passes the snapshot to Keep.
func (f *watcher) deliverSnapshot(snapshot *sim.Snapshot) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, obj := range snapshot.Objects {
		if crd, ok := obj.(*apiextensionsv1.CustomResourceDefinition); ok {
			snapshot.Definitions = append(snapshot.Definitions, crd)
		}
		snapshot.Objects[i] = f.redactor.Object(obj)
	}
	for _, line := range f.lines {
		if !line.At.After(snapshot.At) {
			line.Container, line.Text = f.redactor.Text(line.Container), explain.Printable(f.redactor.Text(line.Text))
			snapshot.Lines = append(snapshot.Lines, line)
		}
	}
	f.Keep(snapshot)
}
