// Package plan rehearses rollouts on a dump of a cluster, and says what they would run into.
package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// version is the version of the format of plan.json.
const version = 1

// JSONMark and HTMLMark are near the start of a plan's files, and show that a later plan may replace them.
const (
	JSONMark = `"generator": "quorate"`
	HTMLMark = `<meta name="generator" content="Quorate">`
)

// Plan is what a rehearsal showed.
type Plan struct {
	Version   int    `json:"version"`
	Generator string `json:"generator"`
	Finishes  bool   `json:"finishes"`
	// Passed is true if the rollouts finish and no invariant is violated, as exit status 0 says.
	Passed bool `json:"passed"`
	// Missing says what the dump may lack. It is set only if the rollouts would otherwise pass, and Finishes is then false.
	Missing []string `json:"missing,omitempty"`
	// Error says why there is no plan.
	Error string    `json:"error,omitempty"`
	Start time.Time `json:"start"`
	// Seconds is how long the rollouts took, or how long they ran before they got stuck.
	Seconds  float64   `json:"seconds"`
	Nodes    int       `json:"nodes"`
	Pods     int       `json:"pods"`
	Rollouts []Rollout `json:"rollouts"`
	// Order has a visit for each time that a node was worked on.
	Order   []Visit  `json:"order"`
	Hazards []Hazard `json:"hazards"`
	// Remedies says what to do about each kind of hazard that was found.
	Remedies map[string]string `json:"remedies,omitempty"`
	// Protections is the YAML of objects that would protect the StatefulSets which nothing does.
	Protections  string   `json:"protections,omitempty"`
	Assumptions  []string `json:"assumptions"`
	IgnoredKinds []string `json:"ignoredKinds"`
	// PassedOver names the files that were not read, since they hold no manifests.
	PassedOver []string `json:"passedOver,omitempty"`
}

// None returns the document that is written when no plan could be made.
func None(reason string) *Plan {
	return &Plan{
		Version: version, Generator: "quorate", Error: reason,
		Rollouts: []Rollout{}, Order: []Visit{}, Hazards: []Hazard{}, Assumptions: []string{}, IgnoredKinds: []string{},
	}
}

// Rollout is how one rollout ended.
type Rollout struct {
	Name     string   `json:"name"`
	Done     bool     `json:"done"`
	Finished int      `json:"finished"`
	Nodes    int      `json:"nodes"`
	Waiting  []string `json:"waiting,omitempty"`
}

// Visit is the work on one node.
type Visit struct {
	// Rollout is empty if the operator does not say whose work it was.
	Rollout      string  `json:"rollout,omitempty"`
	Node         string  `json:"node"`
	StartSeconds float64 `json:"startSeconds"`
	Seconds      float64 `json:"seconds"`
	// StuckIn is the stage that the node never got past, if any.
	StuckIn string `json:"stuckIn,omitempty"`
}

// Hazard is one thing that the user should know about.
type Hazard struct {
	// Kind is the heading that it is listed under.
	Kind    string   `json:"kind"`
	Message string   `json:"message"`
	Objects []string `json:"objects"`
}

// The kinds of hazard that the harness finds. An operator's Review adds its own.
const (
	BlockingBudget   = "Budgets that will block"
	BlockingPod      = "Pods that will block a drain"
	UnreadyNode      = "Nodes that are not Ready"
	CordonedNode     = "Nodes that are cordoned already"
	BypassedBudget   = "Budgets that will not be asked"
	NotAdmitted      = "Pods that would not be admitted again"
	LeftPending      = "Pods that would stay pending"
	Stranded         = "Pods that will have nowhere to go"
	MissedDeadline   = "Deadlines that would be missed"
	LostData         = "emptyDir data that would be lost"
	LostPod          = "Bare pods that would be lost"
	Unprotected      = "StatefulSets that nothing protects"
	UnprotectedOther = "Other stateful pods that nothing protects"
	Violation        = "Invariants violated in the rehearsal"
)

// hazards keeps the first hazard of each kind about each object.
type hazards struct {
	list []Hazard
	seen map[[2]string]bool
}

func (h *hazards) add(kind, message string, objects ...kube.Key) {
	hazard := Hazard{Kind: kind, Message: message, Objects: []string{}}
	for _, key := range objects {
		hazard.Objects = append(hazard.Objects, key.String())
	}
	id := [2]string{kind, message}
	if len(objects) > 0 {
		id[1] = hazard.Objects[0]
	}
	if h.seen == nil {
		h.seen = map[[2]string]bool{}
	}
	if !h.seen[id] {
		h.seen[id], h.list = true, append(h.list, hazard)
	}
}

func (h *hazards) addAll(findings []plugin.Finding) {
	for _, f := range findings {
		h.add(f.Cause, f.Message, f.Objects...)
	}
}

// sorted puts what stops a rollout before what it would cost, and the longest lists last.
func (h *hazards) sorted() []Hazard {
	rank := map[string]int{
		Violation: -5, NotAdmitted: -4, BlockingBudget: -3, BlockingPod: -2, UnreadyNode: -1,
		Unprotected: 1, UnprotectedOther: 2, BypassedBudget: 3, LeftPending: 4, CordonedNode: 5, Stranded: 6, LostPod: 7, LostData: 8,
	}
	list := append([]Hazard{}, h.list...)
	slices.SortStableFunc(list, func(a, b Hazard) int { return cmp.Or(rank[a.Kind]-rank[b.Kind], cmp.Compare(a.Kind, b.Kind)) })
	return list
}
