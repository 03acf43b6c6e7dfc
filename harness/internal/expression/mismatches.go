package expression

import (
	"maps"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/parser"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/reports/trace"
)

const maxMismatches = 8

// Mismatches lists the first few parts of the expression that keep it from giving the wanted answer.
func (p *Program) Mismatches(subject any, wanted bool) []trace.Mismatch {
	s := search{Program: p, parts: map[int64]cel.Program{}}
	top := scope{variables: map[string]any{string(p.subject): subject}}
	top.object = nameOf(types.DefaultTypeAdapter.NativeToValue(subject))
	s.visit(p.tree.NativeRep().Expr(), top, wanted)
	return s.found
}

// search walks an expression. All its evaluations together may cost no more than MaxCost.
type search struct {
	*Program
	parts map[int64]cel.Program
	spent uint64
	found []trace.Mismatch
}

// scope holds the variables of a part, and names the object that the innermost loop has reached.
type scope struct {
	variables map[string]any
	object    string
}

func (s *search) eval(e ast.Expr, in scope) ref.Val {
	if s.parts[e.ID()] == nil {
		whole := s.tree.NativeRep()
		part, err := s.env.PlanProgram(ast.NewCheckedAST(ast.NewAST(e, whole.SourceInfo()), whole.TypeMap(), whole.ReferenceMap()), cel.CostLimit(MaxCost))
		if err != nil {
			return types.WrapErr(err)
		}
		s.parts[e.ID()] = part
	}
	value, details, err := s.parts[e.ID()].Eval(in.variables)
	if s.spent += 1 + ptr.Deref(details.ActualCost(), 0); err != nil {
		return types.WrapErr(err)
	}
	return value
}

func (s *search) done() bool { return len(s.found) >= maxMismatches || s.spent > MaxCost }

func (s *search) visit(e ast.Expr, in scope, wanted bool) {
	if s.done() {
		return
	}
	value := s.eval(e, in)
	if value == types.Bool(wanted) || s.loop(e, in, wanted) {
		return
	}
	// For an expression that is not a call, the function's name and the arguments are empty.
	function, args := e.AsCall().FunctionName(), e.AsCall().Args()
	switch bound, compares := boundOf(function, wanted); {
	case function == operators.LogicalAnd || function == operators.LogicalOr:
		for _, arg := range args {
			s.visit(arg, in, wanted)
		}
	case function == operators.LogicalNot:
		s.visit(args[0], in, !wanted)
	case compares && args[0].Kind() != ast.LiteralKind:
		s.note(args[0], in, show(s.eval(args[0], in)), bound+show(s.eval(args[1], in)))
	case compares && function != operators.In:
		bound, _ = boundOf(mirrored(function), wanted)
		s.note(args[1], in, show(s.eval(args[1], in)), bound+show(s.eval(args[0], in)))
	default:
		s.note(e, in, show(value), show(types.Bool(wanted)))
	}
}

// loop visits the elements of an all or an exists, and reports whether e is one.
func (s *search) loop(e ast.Expr, in scope, wanted bool) bool {
	if e.Kind() != ast.ComprehensionKind {
		return false
	}
	loop := e.AsComprehension()
	step := loop.LoopStep().AsCall()
	if name := step.FunctionName(); loop.HasIterVar2() || name != operators.LogicalAnd && name != operators.LogicalOr {
		return false
	}
	list, ok := s.eval(loop.IterRange(), in).(traits.Lister)
	if !ok {
		return false
	}
	if list.Size() == types.IntZero {
		s.note(loop.IterRange(), in, "[]", "at least one element")
	}
	for it := list.Iterator(); it.HasNext() == types.True && !s.done(); {
		element, inner := it.Next(), scope{maps.Clone(in.variables), in.object}
		inner.variables[loop.IterVar()] = element
		if name := nameOf(element); name != "" {
			inner.object = name
		}
		s.visit(step.Args()[1], inner, wanted)
	}
	return true
}

func (s *search) note(e ast.Expr, in scope, found, wanted string) {
	// The message of the violation holds the whole expression anyway.
	if text, err := parser.Unparse(e, s.tree.NativeRep().SourceInfo()); err == nil {
		s.found = append(s.found, trace.Mismatch{Object: in.object, Field: strings.Join(strings.Fields(text), " "), Found: found, Wanted: wanted})
	}
}

// boundOf gives the words that describe the wanted value of a comparison, such
// as "at least". Compares is false for any other function.
func boundOf(function string, holds bool) (words string, compares bool) {
	both, compares := map[string][2]string{
		operators.Equals: {"", "not "}, operators.NotEquals: {"not ", ""},
		operators.Less: {"under ", "at least "}, operators.GreaterEquals: {"at least ", "under "},
		operators.Greater: {"over ", "at most "}, operators.LessEquals: {"at most ", "over "},
		operators.In: {"one of ", "none of "},
	}[function]
	if holds {
		return both[0], compares
	}
	return both[1], compares
}

// mirrored gives the comparison that means the same with its sides swapped.
func mirrored(function string) string {
	return strings.NewReplacer("<", ">", ">", "<").Replace(function)
}
