package engine

import (
	"fmt"
	"slices"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// startedImages are the workloads' images of which a container has started.
type startedImages []string

func (s *startedImages) observe(e *kube.WorkloadState) {
	if e.Phase == kube.ProcessStarted && !slices.Contains(*s, e.Detail) {
		*s = append(*s, e.Detail)
	}
}

// unusedWorkload says which workload never ran, or is empty. A run without its client, say, would pass for want of a history.
func (r *run) unusedWorkload() string {
	binaries := r.Subject.Plugin.Binaries()
	if binaries == nil {
		return ""
	}
	for i := range binaries.Images {
		image := &binaries.Images[i]
		if image.Workload && !r.ran(binaries, image) {
			return fmt.Sprintf("no container with an image that matches %q ever started", image.Pattern)
		}
	}
	return ""
}

// ran takes two patterns for one program as one, since a scenario need not use each version of it.
func (r *run) ran(binaries *supervise.Binaries, image *supervise.Image) bool {
	return slices.ContainsFunc(r.tally.images, func(name string) bool { return binaries.Image(name).Binary == image.Binary })
}
