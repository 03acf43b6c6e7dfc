package lockstep

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

//go:embed guest
var guest embed.FS

// derive returns the files of the standard library under goroot that change or are new, by their path in src.
func derive(goroot string) (map[string]string, error) {
	files := map[string]string{}
	for _, e := range edits {
		if files[e.file] == "" {
			source, err := os.ReadFile(filepath.Join(goroot, "src", e.file))
			if err != nil {
				return nil, err
			}
			files[e.file] = string(source)
		}
		var err error
		if files[e.file], err = e.apply(files[e.file]); err != nil {
			return nil, err
		}
	}
	for name, own := range added {
		source, err := guest.ReadFile("guest/" + own + ".go.txt")
		if err != nil {
			return nil, err
		}
		files[name] = string(source)
	}
	return files, nil
}

// overlay is a folder in the cache. It holds the changed files, the list that go build takes, and a
// link to GOROOT. The link is needed because Go refuses to overlay a file under the module cache,
// where downloaded toolchains live, and checks that only by the file's path.
type overlay string

func (o overlay) list() string   { return filepath.Join(string(o), "overlay.json") }
func (o overlay) goroot() string { return filepath.Join(string(o), "goroot") }

func writeOverlay(cache, goroot string, files map[string]string) (overlay, error) {
	names := slices.Sorted(maps.Keys(files))
	parts := []string{goroot}
	for _, name := range names {
		parts = append(parts, name, files[name])
	}
	o := overlay(filepath.Join(cache, "overlay-"+fingerprint(parts...)))
	if _, err := os.Stat(o.list()); err == nil {
		return o, nil
	}
	// Another process may be writing the same folder, so it appears all at once.
	temp, err := os.MkdirTemp(cache, "partial-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	replace := map[string]string{}
	for i, name := range names {
		flat := fmt.Sprintf("%d-%s.txt", i, filepath.Base(name))
		replace[filepath.Join(o.goroot(), "src", name)] = filepath.Join(string(o), flat)
		err = errors.Join(err, os.WriteFile(filepath.Join(temp, flat), []byte(files[name]), 0o600))
	}
	list, _ := json.Marshal(struct{ Replace map[string]string }{replace}) // Strings always encode.
	if err = errors.Join(err, os.WriteFile(overlay(temp).list(), list, 0o600), os.Symlink(goroot, overlay(temp).goroot())); err != nil {
		return "", err
	}
	if err := os.Rename(temp, string(o)); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	return o, nil
}

func fingerprint(parts ...string) string {
	sum := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}
