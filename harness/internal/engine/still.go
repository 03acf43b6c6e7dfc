package engine

import (
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/quorate-dev/quorate/harness/internal/explain"
	"github.com/quorate-dev/quorate/sim"
)

// takeStill is called on the loop. It keeps only pointers, since stored objects never change.
func (r *run) takeStill() *sim.Still {
	c, binaries := r.cluster, r.Subject.Loaded.Binaries
	still := &sim.Still{At: c.Now(), InProcess: c.Replicas() == nil}
	if binaries != nil {
		still.Runs = func(container *corev1.Container) bool { return binaries.Image(container.Image) != nil }
	}
	for _, kind := range c.Kinds() {
		still.Objects = append(still.Objects, c.List(kind.GroupKind(), "", nil)...)
	}
	return still
}

// handOver redacts a Still, with all that was learnt by the end, and gives it to Keep.
func (f *follower) handOver(still *sim.Still) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, obj := range still.Objects {
		if crd, ok := obj.(*apiextensionsv1.CustomResourceDefinition); ok {
			still.Definitions = append(still.Definitions, crd)
		}
		still.Objects[i] = f.redactor.Object(obj)
	}
	for _, line := range f.lines {
		if !line.At.After(still.At) {
			line.Container, line.Text = f.redactor.Text(line.Container), explain.Printable(f.redactor.Text(line.Text))
			still.Lines = append(still.Lines, line)
		}
	}
	f.Keep(still)
}
