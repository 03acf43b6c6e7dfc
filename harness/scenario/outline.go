package scenario

import "reflect"

// Action is what a step does: one of the fields of Step from Apply on.
type Action interface {
	// Outline tells validation, the judge, the backends and the shrinker what they need to know of it.
	Outline() Outline
}

// Outline is what all actions have in common. The zero value is an action that names nothing and ends by itself.
type Outline struct {
	// Kind and Namespace say what it is about, and Name picks one object, which must exist at some time.
	Kind, Namespace, Name string
	// Node points at the field that may name a node, so that the shrinker can move the action.
	Node *string
	// Mode is the variety of the action, since a backend may carry out only some.
	Mode string
	// Permanent is true for a fault that never heals.
	Permanent bool
	// OnController is true for a fault that acts on the controller alone. A right controller ends the same without it.
	OnController bool
	// NeedsReplicas is true for one that only an operator that runs from binaries can undergo.
	NeedsReplicas bool
	// NeedsPrograms is true for one that acts on programs that really run, the operator's or its workloads'.
	NeedsPrograms bool
	// Simpler holds edits that make the action plainer, and nil for each that it does not need.
	// None takes a fault's end away, since that would excuse the controller from liveness.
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

// actions yields each action field by its name in files, and nil for one that is not set.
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

// Action names the step's action as files do, or is empty if it has none.
func (s *Step) Action() string {
	name, _ := s.action()
	return name
}

// Does returns the step's action, or nil if it has none.
func (s *Step) Does() Action {
	_, action := s.action()
	return action
}

// Outline is that of the step's action.
func (s *Step) Outline() Outline {
	if action := s.Does(); action != nil {
		return action.Outline()
	}
	return Outline{}
}

// Heals is false if the step injects a fault that lasts for good.
func (s *Step) Heals() bool { return !s.Outline().Permanent }
