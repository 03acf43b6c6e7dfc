package invariant

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchConfigs is ConfigConvergence: an owned ConfigMap follows its spec soon
// after it may be written, is left alone while it may not, and is never reported
// as complete while it differs.
func watchConfigs(run Run) {
	for _, spec := range run.Operator().Configs {
		w := &configs{run: run, spec: spec, byOwner: map[kube.Key]*config{}, byMap: map[kube.Key]*config{}}
		run.OnChange(schema.GroupKind{}, w.observe)
	}
}

type configs struct {
	run            Run
	spec           plugin.Config
	byOwner, byMap map[kube.Key]*config
	// differing holds the ConfigMaps that differ from their spec. Any commit may make one of them writable.
	differing []*config
}

type config struct {
	owner client.Object
	key   kube.Key
	data  map[string]string
	// met ends the wait for a write. It is nil unless a write is due.
	met func()
}

func (w *configs) observe(c *kube.Change) {
	if c.Key.Kind == w.spec.Owner {
		w.ownerChanged(c)
	}
	if c.Key.Kind == kube.ConfigMapKind {
		if cfg := w.byMap[c.Key]; cfg != nil {
			w.judgeWrite(cfg, c)
			w.compare(cfg)
		}
	}
	for _, cfg := range w.differing {
		w.updateDeadline(cfg)
	}
}

func (w *configs) ownerChanged(c *kube.Change) {
	var want *corev1.ConfigMap
	var key kube.Key
	if c.New != nil {
		want = w.spec.Desired(c.New)
	}
	if want != nil {
		key = kube.Key{Kind: kube.ConfigMapKind, Namespace: want.Namespace, Name: want.Name}
	}
	cfg := w.byOwner[c.Key]
	if cfg != nil && cfg.key != key {
		w.stopFollowing(cfg, "")
		delete(w.byOwner, c.Key)
		delete(w.byMap, cfg.key)
		cfg = nil
	}
	if want == nil {
		return
	}
	if cfg == nil {
		cfg = &config{key: key}
		w.byOwner[c.Key], w.byMap[key] = cfg, cfg
	}
	if !maps.Equal(cfg.data, want.Data) {
		cfg.cancelDeadline() // The time allowed starts again for a new spec.
	}
	cfg.owner, cfg.data = c.New, want.Data
	w.compare(cfg)
	w.judgeCompletion(cfg, c)
}

func (w *configs) compare(cfg *config) {
	switch {
	case difference(w.run, cfg.key, cfg.data) == "":
		w.stopFollowing(cfg, "in sync")
	case !slices.Contains(w.differing, cfg):
		w.differing = append(w.differing, cfg)
	}
}

func (w *configs) stopFollowing(cfg *config, state string) {
	if cfg.met != nil {
		w.run.Tested()
	}
	cfg.cancelDeadline()
	w.differing = slices.DeleteFunc(w.differing, func(other *config) bool { return other == cfg })
	w.draw(cfg, state, false)
}

func (cfg *config) cancelDeadline() {
	if cfg.met != nil {
		cfg.met()
		cfg.met = nil
	}
}

func (w *configs) writable(world kube.Reader, owner client.Object) bool {
	return w.spec.Writable == nil || w.spec.Writable(world, owner)
}

// updateDeadline gives the controller a deadline for a ConfigMap that differs, for as long as it may be written.
func (w *configs) updateDeadline(cfg *config) {
	if !w.writable(w.run, cfg.owner) {
		cfg.cancelDeadline()
		w.draw(cfg, "deferred", false)
		return
	}
	if cfg.met != nil {
		return
	}
	w.draw(cfg, "differs", false)
	within := cmp.Or(w.spec.Within, time.Minute)
	cfg.met = w.run.Await(plugin.Goal{Name: cfg.key.String() + " follows its spec", Within: within, Needs: w.needs(cfg), Overdue: func() {
		w.draw(cfg, "differs", true)
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("%s still differs from the spec of %s, %s after the controller was free to write it: %s.",
				cfg.key, kube.KeyOf(cfg.owner), within, difference(w.run, cfg.key, cfg.data)),
			Cause:      "ConfigMap left differing",
			Objects:    []kube.Key{cfg.key, kube.KeyOf(cfg.owner)},
			Mismatches: cfg.mismatches(w.run),
		})
	}})
}

// needs lists what must be free of faults for the deadline to run. An operator
// may put the write off until its own pods are healthy.
func (w *configs) needs(cfg *config) *plugin.Needs {
	if w.spec.Needs != nil {
		return new(w.spec.Needs(w.run, cfg.owner))
	}
	near := func(namespace string) bool {
		return namespace == cfg.key.Namespace || namespace == cfg.owner.GetNamespace()
	}
	hosts := func(node string) bool {
		return slices.ContainsFunc(w.run.PodsOn(node), func(p *corev1.Pod) bool { return near(p.Namespace) })
	}
	return &plugin.Needs{
		// A pod that has no node yet may be waiting for any.
		Node:   func(name string) bool { return hosts(name) || hosts("") },
		Object: func(key kube.Key) bool { return near(key.Namespace) },
	}
}

func (w *configs) judgeWrite(cfg *config, c *kube.Change) {
	before, existed := c.Old.(*corev1.ConfigMap)
	after, exists := c.New.(*corev1.ConfigMap)
	// Creating a missing ConfigMap is allowed at any time, since nothing can be reading it.
	if !existed || exists && maps.Equal(before.Data, after.Data) {
		return
	}
	if w.run.Blames(func(world kube.Reader) bool { return !w.writable(world, cfg.owner) }) {
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller changed %s while %s did not allow it to be written.", cfg.key, kube.KeyOf(cfg.owner)),
			Cause:   "ConfigMap written while in use",
			Objects: []kube.Key{cfg.key, kube.KeyOf(cfg.owner)},
		})
	}
}

func (w *configs) judgeCompletion(cfg *config, c *kube.Change) {
	if w.spec.Complete == nil || c.Old == nil || !w.spec.Complete(c.New) || w.spec.Complete(c.Old) {
		return
	}
	wrong := w.run.Blames(func(world kube.Reader) bool {
		// The spec may have changed since the reconcile began, and the status may be about the earlier spec.
		owner := world.Get(c.Key)
		return owner != nil && owner.GetGeneration() == c.New.GetGeneration() && difference(world, cfg.key, cfg.data) != ""
	})
	if wrong {
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller reported %s as complete while %s differed from its spec: %s.",
				c.Key, cfg.key, difference(w.run, cfg.key, cfg.data)),
			Cause:      "complete while the ConfigMap differs",
			Objects:    []kube.Key{c.Key, cfg.key},
			Mismatches: cfg.mismatches(w.run),
		})
	}
}

func (w *configs) draw(cfg *config, state string, bad bool) {
	if w.run.Drawing() {
		w.run.Draw(Lane{Group: groupConfig, Name: cfg.key.Namespace + "/" + cfg.key.Name, State: state, Bad: bad})
	}
}

// mismatches lists the first few keys whose values are not those of the spec.
func (cfg *config) mismatches(world kube.Reader) (found []trace.Mismatch) {
	const most = 8
	var have map[string]string
	if cm, ok := world.Get(cfg.key).(*corev1.ConfigMap); ok {
		have = cm.Data
	}
	show := func(data map[string]string, key string) string {
		if value, ok := data[key]; ok {
			return strconv.Quote(value)
		}
		return "(unset)"
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(have)), maps.Keys(cfg.data))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if is, wanted := show(have, key), show(cfg.data, key); is != wanted && len(found) < most {
			found = append(found, trace.Mismatch{Object: cfg.key.String(), Field: "data[" + key + "]", Found: is, Wanted: wanted})
		}
	}
	return found
}

// difference says in words how a ConfigMap differs from data, or is empty.
func difference(world kube.Reader, key kube.Key, data map[string]string) string {
	cm, ok := world.Get(key).(*corev1.ConfigMap)
	if !ok {
		return "it does not exist"
	}
	if maps.Equal(cm.Data, data) {
		return ""
	}
	var parts []string
	for k, want := range data {
		if have, ok := cm.Data[k]; !ok {
			parts = append(parts, k+" is missing")
		} else if have != want {
			parts = append(parts, fmt.Sprintf("%s is %.60q, not %.60q", k, have, want))
		}
	}
	for k := range cm.Data {
		if _, ok := data[k]; !ok {
			parts = append(parts, k+" should not be there")
		}
	}
	slices.Sort(parts)
	return listed(parts)
}

// listed joins the first few of some phrases.
func listed(parts []string) string {
	const most = 4
	if len(parts) > most {
		return fmt.Sprintf("%s; and %d more", strings.Join(parts[:most], "; "), len(parts)-most)
	}
	return strings.Join(parts, "; ")
}
