package reports

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
)

// Each file that Quorate may replace has one of these marks near its start. No other record is needed, so the marks still
// work after a crash, or after the folder is copied or downloaded.
const (
	htmlMark     = `<meta name="generator" content="Quorate">`
	traceMark    = "quorate-trace\x00"
	resultsMark  = `"generator": "quorate"`
	junitMark    = `<testsuites name="quorate"`
	markdownMark = "<!-- Written by Quorate. -->"
	markWithin   = 256
)

// folder is an output folder. Nothing done through it, not even following a
// symbolic link, leads outside.
type folder string

func (f folder) open() (*os.Root, error) {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, fmt.Errorf("opening the output folder: %w", err)
	}
	return root, nil
}

func (f folder) path(rel string) string { return filepath.Join(string(f), filepath.FromSlash(rel)) }

// relative gives a path as seen from the folder, and whether it is inside.
func (f folder) relative(path string) (string, bool) {
	resolve := func(p string) string {
		if resolved, err := filepath.EvalSymlinks(p); err == nil {
			p = resolved
		}
		absolute, _ := filepath.Abs(p) // without a working directory, nothing is inside
		return absolute
	}
	rel, err := filepath.Rel(resolve(string(f)), resolve(path))
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

func (f folder) read(rel string) ([]byte, error) {
	root, err := f.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	content, err := root.ReadFile(rel)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.path(rel), causeOf(err))
	}
	return content, nil
}

func (f folder) has(rel string) bool {
	_, err := os.Lstat(f.path(rel))
	return err == nil
}

// mayWrite reports whether rel does not exist, or is a file whose first bytes pass the test `ours`.
func (f folder) mayWrite(rel string, first int, ours func([]byte) bool) (bool, error) {
	root, err := f.open()
	if err != nil {
		return false, err
	}
	defer func() { _ = root.Close() }()
	info, err := root.Lstat(rel)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	if err != nil {
		return false, f.cannotWrite(rel, err)
	}
	if !info.Mode().IsRegular() {
		return false, nil
	}
	file, err := root.Open(rel)
	if err != nil {
		return false, f.cannotWrite(rel, err)
	}
	defer func() { _ = file.Close() }()
	head, err := io.ReadAll(io.LimitReader(file, int64(first)))
	if err != nil {
		return false, f.cannotWrite(rel, err)
	}
	return ours(head), nil
}

func (f folder) mayReplace(rel, mark string) (bool, error) {
	return f.mayWrite(rel, markWithin, func(head []byte) bool { return bytes.Contains(head, []byte(mark)) })
}

// setAside renames an outdated file that could not be replaced, so that nobody takes it for current. Renaming needs no
// space, so it works on a full disk.
func (f folder) setAside(rel, mark string) {
	root, err := f.open()
	if err != nil {
		return
	}
	defer func() { _ = root.Close() }()
	for n := 1; ; n++ {
		aside := numbered(rel, n) + ".old"
		if free, err := f.mayReplace(aside, mark); free || err != nil {
			_ = root.Rename(rel, aside) // The caller reports the write that failed.
			return
		}
	}
}

// write replaces a file atomically.
func (f folder) write(rel string, content []byte) error {
	root, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.MkdirAll(path.Dir(rel), 0o777); err != nil {
		return f.cannotWrite(rel, err)
	}
	temporary := path.Join(path.Dir(rel), ".quorate-"+rand.Text()+".tmp")
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return f.cannotWrite(rel, err)
	}
	if _, err = file.Write(content); err == nil {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = root.Rename(temporary, rel)
	}
	if err != nil {
		_ = root.Remove(temporary)
		return f.cannotWrite(rel, err)
	}
	return nil
}

// cannotWrite returns an error that names the destination instead of the temporary file.
func (f folder) cannotWrite(rel string, err error) error {
	return fmt.Errorf("writing %s: %w", f.path(rel), causeOf(err))
}

func causeOf(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}

// fileName turns any text into one harmless path element. Text that had to be
// changed gets a hash, so that different names stay apart.
func fileName(text string) string {
	const longest = 100
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '_' {
			return r
		}
		return '-'
	}, text)
	name = strings.Trim(strings.ToValidUTF8(name[:min(len(name), longest)], ""), ".-")
	if name == text && name != "" && !isSummaryFile(name) {
		return name
	}
	sum := sha256.Sum256([]byte(text))
	return strings.TrimPrefix(fmt.Sprintf("%s-%x", name, sum[:4]), "-")
}

// numbered gives the n-th name to try when a name is taken.
func numbered(stem string, n int) string {
	if n == 1 {
		return stem
	}
	return fmt.Sprintf("%s.%d", stem, n)
}
