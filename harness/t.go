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

// gathering holds errors back. Ginkgo ends a spec at its first, which would hide the rest.
type gathering struct {
	T
	errors []string
}

func (g *gathering) Errorf(format string, args ...any) {
	g.errors = append(g.errors, fmt.Sprintf(format, args...))
}

// gather returns a T on which Errorf does not end the test before report is called.
// Given an error, report ends the test with it.
func gather(t T) (_ T, report func(fatal error)) {
	g := &gathering{T: t}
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

// goTestCommand runs this test alone, from its package's folder.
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
