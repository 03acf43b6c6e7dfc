package engine

import (
	"fmt"
	"slices"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// usedImages lists the workload images for which a container has started, and those for which a client has begun to
// report its operations.
type usedImages struct{ started, reported []string }

func (u *usedImages) observe(event kube.Event) {
	add := func(list *[]string, image string) {
		if !slices.Contains(*list, image) {
			*list = append(*list, image)
		}
	}
	if e, ok := event.(*kube.WorkloadState); ok && e.Phase == kube.ProcessStarted {
		add(&u.started, e.Detail)
	} else if e, ok := event.(*kube.Client); ok {
		add(&u.reported, e.Image)
	}
}

// unused describes a workload that never ran, or returns "". A run whose client never ran would otherwise pass, having
// no history to check.
func (u *usedImages) unused(binaries *supervise.Binaries) string {
	if binaries == nil {
		return ""
	}
	for _, image := range binaries.Images {
		// A program may have several image patterns, and a scenario needs to use only one of them.
		same := func(name string) bool { return binaries.Image(name).Binary == image.Binary }
		if image.Workload && !slices.ContainsFunc(u.started, same) {
			return fmt.Sprintf("no container with an image that matches %q ever started", image.Pattern)
		}
	}
	for _, name := range u.started {
		if binaries.Image(name).Client && !slices.Contains(u.reported, name) {
			return fmt.Sprintf("no client with the image %s ever began its history", name)
		}
	}
	return ""
}
