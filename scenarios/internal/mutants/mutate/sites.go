package mutate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// isBool leaves out named types, which the switches could not return.
func (r *rewriter) isBool(e ast.Expr) bool {
	basic, ok := r.info.TypeOf(e).(*types.Basic)
	return ok && basic.Info()&types.IsBoolean != 0 && r.info.Types[e].IsValue()
}

// isPure reports whether evaluating an expression can do nothing but give its value or panic.
func (r *rewriter) isPure(e ast.Expr) bool {
	for node := range ast.Preorder(e) {
		switch n := node.(type) {
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return false
			}
		case *ast.CallExpr:
			if callee := r.info.Types[n.Fun]; !callee.IsType() && (!callee.IsBuiltin() || types.ExprString(n.Fun) != "len") {
				return false
			}
		}
	}
	return true
}

// negatable picks, among booleans, the tests for equality and those that decide something.
func negatable(e ast.Expr, parents []ast.Node) bool {
	if b, ok := e.(*ast.BinaryExpr); ok && (b.Op == token.EQL || b.Op == token.NEQ) {
		return true
	}
	if _, ok := e.(*ast.ParenExpr); ok {
		return false
	}
	for i, parent := range slices.Backward(parents) {
		switch p := parent.(type) {
		case *ast.ParenExpr:
			continue
		case *ast.IfStmt, *ast.ForStmt, *ast.ReturnStmt:
			return true
		case *ast.BinaryExpr:
			return p.Op == token.LAND || p.Op == token.LOR
		case *ast.CaseClause:
			s, ok := parents[i-2].(*ast.SwitchStmt)
			return ok && s.Tag == nil
		}
		break
	}
	return false
}

// droppable picks the statements that a function still compiles without.
func droppable(s ast.Stmt, parents []ast.Node) bool {
	parent := parents[len(parents)-1]
	switch p := parent.(type) {
	case *ast.BlockStmt, *ast.CaseClause:
	case *ast.CommClause:
		if p.Comm == s {
			return false
		}
	default:
		return false
	}
	switch s := s.(type) {
	case *ast.IncDecStmt, *ast.DeferStmt:
		return true
	case *ast.AssignStmt:
		return s.Tok != token.DEFINE
	case *ast.ExprStmt:
		call, ok := s.X.(*ast.CallExpr)
		return ok && types.ExprString(call.Fun) != "panic"
	case *ast.BranchStmt:
		return s.Tok == token.BREAK || s.Tok == token.CONTINUE
	case *ast.ReturnStmt:
		// Any other may be the one that ends its function.
		guard, ok := parents[len(parents)-2].(*ast.IfStmt)
		return ok && guard.Else == nil
	}
	return false
}
