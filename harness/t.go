package harness

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
)

// T is the part of a *testing.T that the harness needs. Ginkgo's GinkgoT() has it too.
type T interface {
	Name() string
	Context() context.Context
	Helper()
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

func subtest(t T, name string, f func(T)) {
	t.Helper()
	if native, ok := t.(*testing.T); ok {
		native.Run(name, func(t *testing.T) {
			t.Helper()
			f(t)
		})
		return
	}
	f(t)
}

// errorBuffer holds errors back. Ginkgo ends a spec at the first error, which would hide the others.
type errorBuffer struct {
	T
	errors []string
}

func (g *errorBuffer) Errorf(format string, args ...any) {
	g.errors = append(g.errors, fmt.Sprintf(format, args...))
}

// bufferErrors returns a T whose Errorf does not end the test before report is called. Given an error, report ends the test
// with it.
func bufferErrors(t T) (_ T, report func(fatal error)) {
	g := &errorBuffer{T: t}
	report = func(fatal error) {
		if t.Helper(); fatal != nil {
			t.Fatalf("%s", strings.Join(append(g.errors, fatal.Error()), "\n\n"))
		} else if len(g.errors) > 0 {
			t.Errorf("%s", strings.Join(g.errors, "\n\n"))
		}
	}
	if _, native := t.(*testing.T); native {
		return t, report
	}
	return g, report
}

// goTestCommand returns the command that runs only this test, from its package's folder.
func goTestCommand(t T) string {
	if _, native := t.(*testing.T); !native {
		return shellescape.QuoteCommand([]string{"go", "test", ".", "-count=1", "-ginkgo.focus", regexp.QuoteMeta(t.Name())})
	}
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	return shellescape.QuoteCommand([]string{"go", "test", ".", "-count=1", "-run", strings.Join(parts, "/")})
}
