package mutate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/quorate-dev/quorate/scenarios/internal/mutants/toggle"
)

// The operator may not import an internal package of scenarios, so the overlay
// adds one that it may, which passes each call on.
const (
	relayDir  = "scenarios/mutantswitch"
	relayPath = "github.com/quorate-dev/quorate/" + relayDir
	relay     = `package mutantswitch

import (
	"cmp"

	"github.com/quorate-dev/quorate/scenarios/internal/mutants/toggle"
)

var Keep, Negate, Swap = toggle.Keep, toggle.Negate, toggle.Swap

func Shift[T cmp.Ordered](id int, op string, a, b T) bool { return toggle.Shift(id, op, a, b) }
`
)

// listed is a package as `go list` describes it.
type listed struct {
	ImportPath, Dir, Export string
	GoFiles                 []string
	DepOnly                 bool
}

// Build compiles the main package into binary, with the mutants of some files,
// and lists those. Paths are relative to the module's root, which is the working directory.
func Build(ctx context.Context, files []string, main, binary string) ([]Mutant, error) {
	mutants, rewritten, err := rewriteAll(ctx, files)
	if err != nil {
		return nil, err
	}
	if len(mutants) == 0 || len(mutants) > toggle.Most {
		return nil, fmt.Errorf("the files have %d mutants, and must have from 1 to %d", len(mutants), toggle.Most)
	}
	rewritten[filepath.Join(relayDir, "relay.go")] = []byte(relay)
	dir, err := os.MkdirTemp("", "quorate-mutants")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for file, content := range rewritten {
		overlay.Replace[file] = filepath.Join(dir, strconv.Itoa(len(overlay.Replace))+".go")
		err = errors.Join(err, os.WriteFile(overlay.Replace[file], content, 0o600))
	}
	text, encodeErr := json.Marshal(overlay)
	if err := errors.Join(err, encodeErr, os.WriteFile(filepath.Join(dir, "overlay.json"), text, 0o600)); err != nil {
		return nil, fmt.Errorf("writing the overlay: %w", err)
	}
	// Without the commit in it, the binary changes only when the code does.
	_, err = runGo(ctx, "build", "-buildvcs=false", "-ldflags=-s -w", "-overlay", filepath.Join(dir, "overlay.json"), "-o", binary, main)
	return mutants, err
}

func rewriteAll(ctx context.Context, files []string) (mutants []Mutant, rewritten map[string][]byte, err error) {
	wanted, args := map[string]string{}, []string{"list", "-export", "-deps", "-json=ImportPath,Dir,Export,GoFiles,DepOnly"}
	for _, file := range slices.Sorted(slices.Values(files)) {
		absolute, err := filepath.Abs(file)
		if err != nil {
			return nil, nil, err
		}
		wanted[absolute], args = filepath.ToSlash(filepath.Clean(file)), append(args, filepath.Dir(absolute))
	}
	output, err := runGo(ctx, args...)
	if err != nil {
		return nil, nil, err
	}
	fset, exports, rewritten := token.NewFileSet(), map[string]string{}, map[string][]byte{}
	imports := importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	// A package is listed after those that it imports.
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var pkg listed
		if err := decoder.Decode(&pkg); err != nil {
			return nil, nil, fmt.Errorf("reading the list of packages: %w", err)
		}
		if exports[pkg.ImportPath] = pkg.Export; pkg.DepOnly {
			continue
		}
		parsed, info, err := check(fset, imports, &pkg)
		if err != nil {
			return nil, nil, fmt.Errorf("checking %s: %w", pkg.ImportPath, err)
		}
		for _, syntax := range parsed {
			r := rewriter{file: fset.File(syntax.Pos()), info: info, mutants: mutants}
			if r.name = wanted[r.file.Name()]; r.name == "" {
				continue
			}
			if r.source, err = os.ReadFile(r.name); err != nil {
				return nil, nil, err
			}
			rewritten[r.name] = r.rewrite(syntax, relayPath)
			mutants = r.mutants
		}
	}
	for _, name := range wanted {
		if rewritten[name] == nil {
			return nil, nil, fmt.Errorf("%s is not a file that its package is built from", name)
		}
	}
	return mutants, rewritten, nil
}

func check(fset *token.FileSet, imports types.Importer, pkg *listed) ([]*ast.File, *types.Info, error) {
	var parsed []*ast.File
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(fset, filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, nil, err
		}
		parsed = append(parsed, file)
	}
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	_, err := (&types.Config{Importer: imports}).Check(pkg.ImportPath, fset, parsed, info)
	return parsed, info, err
}

func runGo(ctx context.Context, args ...string) ([]byte, error) {
	output, err := exec.CommandContext(ctx, "go", args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("go %s: %w\n%s", args[0], err, exit.Stderr)
	}
	return output, err
}
