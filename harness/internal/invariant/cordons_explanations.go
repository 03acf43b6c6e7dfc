package invariant

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// eventLife is how long an API server keeps an Event by default.
	eventLife = time.Hour
	// A status that names longList nodes or more may have cut its list short.
	longList = 5
)

var nameLike = regexp.MustCompile(`[a-z0-9]([a-z0-9.-]*[a-z0-9])?`)

// explanations is what the controller has said about nodes, in statuses and in warning Events.
type explanations struct {
	run Run
	// statuses holds the custom resources that the controller has written. They are read only when an explanation is needed.
	statuses map[kube.Key]bool
	// named holds the nodes that those statuses mention. It is nil if a resource has changed since they were read.
	named     map[string]bool
	truncated bool
	// warned is when the controller last gave a warning about each node, and statusWritten when it last wrote the node's status.
	warned, statusWritten map[string]time.Time
}

func newExplanations(run Run) *explanations {
	a := &explanations{run: run, statuses: map[kube.Key]bool{}, warned: map[string]time.Time{}, statusWritten: map[string]time.Time{}}
	run.OnChange(schema.GroupKind{}, a.changed)
	return a
}

func (a *explanations) changed(c *kube.Change) {
	own := c.Actor == kube.ActorController
	if isCustom(c.Key.Kind) {
		if c.New == nil {
			delete(a.statuses, c.Key)
		} else if own {
			a.statuses[c.Key] = true
		}
		a.named = nil
	}
	if !own {
		return
	}
	switch obj := c.New.(type) {
	case *corev1.Event:
		a.warn(obj.Type, obj.Message, &obj.InvolvedObject, obj.Related)
	case *eventsv1.Event:
		a.warn(obj.Type, obj.Note, &obj.Regarding, obj.Related)
	case *corev1.Node:
		if c.Subresource == "status" {
			a.statusWritten[obj.Name] = a.run.Now()
		}
	}
}

func (a *explanations) warn(eventType, message string, about ...*corev1.ObjectReference) {
	if eventType != corev1.EventTypeWarning {
		return
	}
	nodes := a.nodesIn(message)
	for _, ref := range about {
		if ref != nil && ref.Kind == kube.NodeKind.Kind {
			nodes = append(nodes, ref.Name)
		}
	}
	for _, node := range nodes {
		a.warned[node] = a.run.Now()
	}
}

func (a *explanations) nodesIn(text string) []string {
	return slices.DeleteFunc(nameLike.FindAllString(text, -1), func(word string) bool { return getNode(a.run, word) == nil })
}

// exist reports whether a user could still read something about a node that has been cordoned since the given time.
func (a *explanations) exist(node string, since time.Time) bool {
	if at := a.warned[node]; !at.Before(since) && a.run.Now().Sub(at) < eventLife || !a.statusWritten[node].Before(since) {
		return true
	}
	if explains := a.run.Operator().Explains; explains != nil {
		return explains(a.run, node)
	}
	if a.named == nil {
		a.named, a.truncated = map[string]bool{}, false
		for key := range a.statuses {
			a.read(a.run.Get(key))
		}
	}
	return a.truncated || a.named[node]
}

func (a *explanations) read(obj client.Object) {
	inStatus, hasStatus := map[string]bool{}, false
	subjects := []string{obj.GetName()}
	for path, value := range flatFields(obj) {
		if field, ok := strings.CutPrefix(path, "status."); ok {
			hasStatus = true
			for _, node := range slices.Concat(a.nodesIn(value), a.nodesIn(strings.ReplaceAll(field, ".", " "))) {
				inStatus[node], a.named[node] = true, true
			}
		} else if strings.HasPrefix(path, "spec.node") && !strings.Contains(path, "elector") {
			subjects = append(subjects, strings.TrimPrefix(value, "="))
		}
	}
	// If an object stands for one node, its whole status is about that node.
	for _, node := range subjects {
		a.named[node] = a.named[node] || hasStatus
	}
	a.truncated = a.truncated || len(inStatus) >= longList
}
