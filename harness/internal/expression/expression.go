// Package expression compiles and evaluates the CEL of checks.
package expression

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"
)

// The limits on an expression.
const (
	maxLength = 10_000
	// MaxCost bounds one evaluation, in CEL's units of about one operation.
	MaxCost = 1_000_000
	// maxRange bounds lists.range. The time that CEL takes to count costs grows with the square of a loop's length.
	maxRange = 1000
)

// Subject is the variable that an expression sees.
type Subject string

// A check with a name sees one object, and one without sees a list.
const (
	Object  Subject = "object"
	Objects Subject = "objects"
)

// SubjectOf returns what a check with this name, or none, sees.
func SubjectOf(name string) Subject {
	if name == "" {
		return Objects
	}
	return Object
}

// ErrTooCostly is the error of an evaluation that was cut short.
var ErrTooCostly = errors.New("the expression costs too much")

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	subject Subject
	program cel.Program
	// env and tree are kept so that Mismatches can evaluate parts of the expression.
	env  *cel.Env
	tree *cel.Ast
}

type source struct {
	text    string
	subject Subject
}

// Compiling takes longer than a whole run may, and a campaign asks for the same
// few expressions in every run. The cache changes no result.
var (
	compiled    = lru.New(2048)
	environment = sync.OnceValues(func() (*cel.Env, error) {
		return cel.NewEnv(cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true), cel.EnableMacroCallTracking(),
			cel.ParserExpressionSizeLimit(maxLength), cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
			ext.Strings(), ext.Sets(), ext.Lists(ext.ListsMaxRangeSize(maxRange)), ext.Math(), ext.Bindings(), ext.Encoders(), ext.TwoVarComprehensions())
	})
)

// Compile checks an expression. Its errors are one line long.
func Compile(text string, subject Subject) (*Program, error) {
	if p, ok := compiled.Get(source{text, subject}); ok {
		return p.(*Program), nil
	}
	if len(text) > maxLength {
		return nil, fmt.Errorf("the expression is longer than the limit of %d bytes", maxLength)
	}
	variable := cel.MapType(cel.StringType, cel.DynType)
	if subject == Objects {
		variable = cel.ListType(variable)
	}
	env, err := environment()
	if err == nil {
		env, err = env.Extend(cel.Variable(string(subject), variable))
	}
	if err != nil {
		return nil, fmt.Errorf("setting up CEL: %w", err)
	}
	ast, issues := env.Compile(text)
	if issues.Err() != nil {
		return nil, explain(issues.Errors()[0])
	}
	if out := ast.OutputType(); !out.IsExactType(cel.BoolType) && !out.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("the expression must be true or false, but its type is %s", out)
	}
	program, err := env.Program(ast, cel.CostLimit(MaxCost), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, err
	}
	p := &Program{subject, program, env, ast}
	compiled.Add(source{text, subject}, p)
	return p, nil
}

var quotedString = regexp.MustCompile(`'[bBrR]*["'].*?'( expecting .*)?$`)

func explain(issue *cel.Error) error {
	message := strings.Join(strings.Fields(strings.TrimSuffix(issue.Message, " (in container '')")), " ")
	// The parser quotes the token at which it stopped, and a string may be a password.
	message = quotedString.ReplaceAllString(message, "a string$1")
	switch {
	case strings.HasSuffix(message, "reference to 'object'"):
		return errors.New("a check without a name sees the list `objects`, not `object`")
	case strings.HasSuffix(message, "reference to 'objects'"):
		return errors.New("a check with a name sees `object`, not the list `objects`")
	case issue.Location.Line() < 1:
		return errors.New(message)
	}
	return fmt.Errorf("%s (at %d:%d of the expression)", message, issue.Location.Line(), issue.Location.Column()+1)
}

// Eval evaluates the program on a map, or on a slice of maps, and says what that cost.
func (p *Program) Eval(subject any) (holds bool, cost uint64, err error) {
	out, details, err := p.program.Eval(map[string]any{string(p.subject): subject})
	cost = ptr.Deref(details.ActualCost(), 0)
	if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled {
		return false, cost, fmt.Errorf("%w: the limit is %d operations", ErrTooCostly, MaxCost)
	} else if err != nil && strings.HasPrefix(err.Error(), "lists.range: size ") && strings.Contains(err.Error(), "exceeds") {
		return false, cost, fmt.Errorf("%w: %w", ErrTooCostly, err)
	} else if err != nil {
		return false, cost, err
	}
	answer, ok := out.(types.Bool)
	if !ok {
		return false, cost, fmt.Errorf("the expression must be true or false, but gave a %s", out.Type().TypeName())
	}
	return bool(answer), cost, nil
}
