package description

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// moduleRoot is the nearest folder at or above dir that has a go.mod, or "".
func moduleRoot(dir string) string {
	for dir, _ = filepath.Abs(dir); !exists(filepath.Join(dir, "go.mod")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// findLocal looks for a path in dir, and then at the root of dir's Go module.
func findLocal(dir, path string) (found string, ok bool) {
	if filepath.IsAbs(path) {
		return path, exists(path)
	}
	if found = filepath.Join(dir, path); exists(found) {
		return found, true
	}
	if root := moduleRoot(dir); root != "" && filepath.IsLocal(path) && exists(filepath.Join(root, path)) {
		return filepath.Join(root, path), true
	}
	return found, false
}

// isImportPath recognises an import path by the dot in its first element.
func isImportPath(path string) bool {
	first, _, nested := strings.Cut(path, "/")
	return nested && strings.Index(first, ".") > 0
}

// find returns where a path or an import path is on this machine.
func find(ctx context.Context, dir, path string) (string, error) {
	found, ok := findLocal(dir, path)
	switch {
	case path == "":
		return "", errors.New("the path is empty")
	case ok:
		return found, nil
	case strings.Contains(path, "://"):
		return "", fmt.Errorf("%s is a URL, and nothing is fetched; save it as a file", path)
	case !isImportPath(path) || moduleRoot(dir) == "":
		return "", fmt.Errorf("there is no file or folder %s", found)
	}
	var file struct{ Require []struct{ Path string } }
	if err := goJSON(ctx, dir, &file, "mod", "edit", "-json"); err != nil {
		return "", err
	}
	module := ""
	for _, r := range file.Require {
		if strings.HasPrefix(path+"/", r.Path+"/") && len(r.Path) > len(module) {
			module = r.Path
		}
	}
	if module == "" {
		return "", fmt.Errorf("there is no file or folder %s, nor is it in a module that %s requires", found, filepath.Join(moduleRoot(dir), "go.mod"))
	}
	// A vendor folder holds no manifests, so the module cache is asked.
	var at struct{ Dir string }
	err := goJSON(ctx, dir, &at, "list", "-mod=readonly", "-m", "-json", "--", module)
	if err == nil && at.Dir == "" {
		err = goJSON(ctx, dir, &at, "mod", "download", "-json", "--", module)
	}
	if found = filepath.Join(at.Dir, path[len(module):]); err == nil && !exists(found) {
		err = fmt.Errorf("the module %s has no %s", module, strings.TrimPrefix(path[len(module):], "/"))
	}
	return found, err
}

func goJSON(ctx context.Context, dir string, answer any, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		// With -json, go mod download gives its reason there.
		var failure struct{ Error string }
		_ = json.Unmarshal(out, &failure)
		return fmt.Errorf("go %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(failure.Error+stderr.String()))
	}
	return json.Unmarshal(out, answer)
}
