package mutate

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// alias is the name under which a rewritten file imports the switches.
const alias = "mutant_"

// edit replaces the text between two offsets, which are mostly equal.
type edit struct {
	from, to int
	text     string
}

// rewriter rewrites one file. It adds no line, so a stack trace still points at the source.
type rewriter struct {
	name   string
	source []byte
	file   *token.File
	info   *types.Info
	// mutants begins with those of earlier files.
	mutants []Mutant

	function string
	edits    []edit
}

func (r *rewriter) rewrite(file *ast.File, switches string) []byte {
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Body != nil {
			if r.function = f.Name.Name; f.Recv != nil {
				r.function = strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*") + "." + r.function
			}
			r.visit(f.Body, []ast.Node{f})
		}
	}
	if len(r.edits) > 0 {
		r.insert(file.Name.End(), fmt.Sprintf("; import %s %q", alias, switches))
	}
	// Edits at one offset were made in the order in which they nest.
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var out []byte
	done := 0
	for _, e := range r.edits {
		out, done = append(append(out, r.source[done:e.from]...), e.text...), e.to
	}
	return append(out, r.source[done:]...)
}

// visit wraps a node, then what is inside it. Parents are its ancestors, starting at the function.
func (r *rewriter) visit(node ast.Node, parents []ast.Node) {
	var closing string
	switch n := node.(type) {
	case ast.Stmt:
		if droppable(n, parents) {
			r.insert(n.Pos(), fmt.Sprintf("if %s.Keep(%d) { ", alias, r.add(Drop, n.Pos(), "drop "+r.quote(n))))
			closing = " }"
		}
	case ast.Expr:
		if r.info.Types[n].Value != nil {
			// A constant may be needed as one, as the length of an array is.
			return
		}
		if r.isBool(n) {
			closing = r.mutateCondition(n, parents)
		}
	}
	parents = append(parents, node)
	ast.Inspect(node, func(child ast.Node) bool {
		if child != nil && child != node {
			r.visit(child, parents)
		}
		return child == node
	})
	if closing != "" {
		r.insert(node.End(), closing)
	}
}

func (r *rewriter) mutateCondition(e ast.Expr, parents []ast.Node) (closing string) {
	b, isBinary := e.(*ast.BinaryExpr)
	at := e.Pos()
	if isBinary {
		at = b.OpPos
	}
	if negatable(e, parents) {
		r.insert(e.Pos(), fmt.Sprintf("%s.Negate(%d, ", alias, r.add(Negate, at, "negate "+r.quote(e))))
		closing = ")"
	}
	if !isBinary {
		return closing
	}
	other := map[token.Token]token.Token{
		token.LSS: token.LEQ, token.LEQ: token.LSS, token.GTR: token.GEQ, token.GEQ: token.GTR, token.LAND: token.LOR, token.LOR: token.LAND,
	}[b.Op]
	change := fmt.Sprintf("%s for %s in %s", other, b.Op, r.quote(e))
	operator := edit{from: r.file.Offset(at), to: r.file.Offset(at) + len(b.Op.String())}
	switch other {
	case token.ILLEGAL:
		return closing
	case token.LAND, token.LOR:
		r.insert(e.Pos(), fmt.Sprintf("%s.Swap(%d, %q, %t, ", alias, r.add(Swap, at, change), b.Op, r.isPure(b.Y)))
		operator.text, closing = ", func() bool { return (", ") })"+closing
	default:
		r.insert(e.Pos(), fmt.Sprintf("%s.Shift(%d, %q, ", alias, r.add(Shift, at, change), b.Op))
		operator.text, closing = ",", ")"+closing
	}
	r.edits = append(r.edits, operator)
	return closing
}

func (r *rewriter) insert(at token.Pos, text string) {
	r.edits = append(r.edits, edit{r.file.Offset(at), r.file.Offset(at), text})
}

func (r *rewriter) add(kind Kind, at token.Pos, change string) (number int) {
	p := r.file.Position(at)
	number = len(r.mutants) + 1
	r.mutants = append(r.mutants, Mutant{number, fmt.Sprintf("%s:%d:%d:%s", r.name, p.Line, p.Column, kind), r.function, change})
	return number
}

func (r *rewriter) quote(n ast.Node) string {
	return strings.Join(strings.Fields(string(r.source[r.file.Offset(n.Pos()):r.file.Offset(n.End())])), " ")
}
