package scenario

import "reflect"

// Action is what a step does. Each action is a field of Step, from Apply on.
type Action interface {
	// Outline describes the action to validation, the judge, the backends and the shrinker.
	Outline() Outline
}

// Outline holds the properties that all actions have. The zero value describes an action that names no object and ends by itself.
type Outline struct {
	// Kind and Namespace say which objects the action affects. Name picks one object, which must exist at some time in the run.
	Kind, Namespace, Name string
	// Node points at the field that may name a node, so that the shrinker can move the action.
	Node *string
	// Mode is the variant of the action. A backend may support only some variants.
	Mode string
	// Permanent is true for a fault that never heals.
	Permanent bool
	// OnController is true for a fault that affects only the controller. A correct controller reaches the same end state
	// with or without it.
	OnController bool
	// NeedsReplicas is true for a fault that needs an operator that runs from binaries.
	NeedsReplicas bool
	// NeedsPrograms is true for a fault on programs that really run in pods, whether the operator's or its workloads'.
	NeedsPrograms bool
	// Simpler holds the edits with which the shrinker can simplify the action. An edit that would change nothing is nil.
	// No edit makes a fault permanent, since the controller would then no longer have to make progress.
	Simpler []func()
}

// ModeStaleBy is the Mode of a crashController that restarts on an older view.
const ModeStaleBy = "staleBy"

// without returns an edit that leaves a field out, or nil if it is left out already.
func without[T comparable](field *T) func() {
	var zero T
	if *field == zero {
		return nil
	}
	return func() { *field = zero }
}

// actions yields each action field with its name in files. The action is nil if the field is not set.
func (s *Step) actions(yield func(string, Action) bool) {
	for field, value := range reflect.ValueOf(s).Elem().Fields() {
		if field.Type.Kind() != reflect.Pointer {
			continue
		}
		action, is := reflect.TypeAssert[Action](value)
		if value.IsNil() {
			action = nil
		}
		if is && !yield(field.Tag.Get("yaml"), action) {
			return
		}
	}
}

func (s *Step) action() (string, Action) {
	for name, action := range s.actions {
		if action != nil {
			return name, action
		}
	}
	return "", nil
}

// Action returns the name that the step's action has in files, or "" if the step has no action.
func (s *Step) Action() string {
	name, _ := s.action()
	return name
}

// ActionSpec returns the step's action, or nil if it has none.
func (s *Step) ActionSpec() Action {
	_, action := s.action()
	return action
}

// Outline returns the outline of the step's action.
func (s *Step) Outline() Outline {
	if action := s.ActionSpec(); action != nil {
		return action.Outline()
	}
	return Outline{}
}

// Heals is false if the step injects a permanent fault.
func (s *Step) Heals() bool { return !s.Outline().Permanent }
