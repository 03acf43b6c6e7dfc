package explore

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/scenario"
)

// trySetting tries each value in turn for a field. It stops when the failure persists or the field already has the value.
func trySetting[T comparable](s *shrinker, field func(*scenario.Scenario) *T, values ...T) {
	for _, value := range values {
		if *field(s.best.Scenario) == value || s.try(func(c *scenario.Scenario) { *field(c) = value }) {
			return
		}
	}
}

func (s *shrinker) simplifyCluster() {
	cluster := func() *scenario.Cluster { return &s.best.Scenario.Cluster }
	trySetting(s, func(c *scenario.Scenario) *string { return &c.Cluster.ControllerOn }, "")
	trySetting(s, func(c *scenario.Scenario) *scenario.Timing { return &c.Timing }, scenario.Timing{})
	drop(s, len(cluster().Objects), func(c *scenario.Scenario) *[]scenario.Manifest { return &c.Cluster.Objects })
	drop(s, len(cluster().Quorums), func(c *scenario.Scenario) *[]scenario.Quorum { return &c.Cluster.Quorums })
	drop(s, len(cluster().Nodes), func(c *scenario.Scenario) *[]scenario.NodeGroup { return &c.Cluster.Nodes })
	for i, group := range cluster().Nodes {
		drop(s, len(group.Taints), func(c *scenario.Scenario) *[]corev1.Taint { return &c.Cluster.Nodes[i].Taints })
		for _, count := range slices.Compact([]int{1, 2, 3, max(group.Count/2, 3), max(group.Count-1, 3)}) {
			if count >= group.Count || s.try(func(c *scenario.Scenario) { resize(c, i, count) }) {
				break
			}
		}
	}
}

// resize makes a group of nodes smaller, and shrinks the quorums that no longer fit. Faults on removed nodes move to the
// last remaining node.
func resize(c *scenario.Scenario, group, count int) {
	names := c.Cluster.Nodes[group].Names()
	c.Cluster.Nodes[group].Count = count
	for i := range c.Cluster.Quorums {
		switch q := &c.Cluster.Quorums[i]; {
		case q.StaticOn != nil:
			q.Members = min(q.Members, len(c.Cluster.NodeNames(q.StaticOn)))
		case q.StatefulSetOn != nil:
			q.Members = min(q.Members, len(c.Cluster.NodeNames(q.StatefulSetOn)))
		}
	}
	move := func(node *string) {
		if slices.Contains(names[count:], *node) {
			*node = names[count-1]
		}
	}
	move(&c.Cluster.ControllerOn)
	for _, step := range c.Steps {
		if node := step.Outline().Node; node != nil {
			move(node)
		}
	}
}

// simplifySteps simplifies the first n steps.
func (s *shrinker) simplifySteps(n int) {
	for i, step := range s.best.Scenario.Steps[:n] {
		duration := func(field func(*scenario.Step) *time.Duration, values ...time.Duration) {
			trySetting(s, func(c *scenario.Scenario) *time.Duration { return field(&c.Steps[i]) }, values...)
		}
		duration(func(step *scenario.Step) *time.Duration { return &step.After }, 0)
		duration(func(step *scenario.Step) *time.Duration { return &step.At }, 0, step.At.Truncate(time.Minute), step.At.Truncate(time.Second))
		for j, edit := range step.Outline().Simpler {
			if edit != nil {
				s.try(func(c *scenario.Scenario) { c.Steps[i].Outline().Simpler[j]() })
			}
		}
	}
}

// simplifyManifests removes as many top-level fields as it can from each applied spec. Removing nested fields could change
// the meaning of a selector or the like.
func (s *shrinker) simplifyManifests() {
	specOf := func(step *scenario.Step) (spec map[string]any) {
		switch {
		case step.Apply != nil:
			spec, _ = step.Apply.Object["spec"].(map[string]any)
		case step.Patch != nil:
			spec, _ = step.Patch.Merge["spec"].(map[string]any)
		}
		return spec
	}
	for i := range s.best.Scenario.Steps {
		for _, name := range slices.Sorted(maps.Keys(specOf(&s.best.Scenario.Steps[i]))) {
			s.try(func(c *scenario.Scenario) { delete(specOf(&c.Steps[i]), name) })
		}
	}
}
