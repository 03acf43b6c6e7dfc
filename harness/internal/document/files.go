package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Files is where files are read from. The zero value reads the operating system's.
type Files struct {
	// FS, if set, is read instead.
	FS fs.FS
}

// Beside returns the path of name, taken relative to the file from.
func (f Files) Beside(from, name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	switch {
	case f.FS != nil:
		return path.Join(path.Dir(from), name)
	case filepath.IsAbs(name):
		return name
	}
	return filepath.Join(filepath.Dir(from), name)
}

// Find returns root if it is a file, and otherwise the YAML and JSON files under
// it in order of name, leaving out what starts with a dot.
func (f Files) Find(root string) (names []string, folder bool, err error) {
	fsys, base, join := f.FS, path.Clean(root), func(name string) string { return name }
	var info fs.FileInfo
	if fsys == nil {
		fsys, base, join = os.DirFS(root), ".", func(name string) string { return filepath.Join(root, name) }
		info, err = os.Stat(root)
	} else {
		info, err = fs.Stat(fsys, base)
	}
	if err != nil {
		return nil, false, withoutPath(err)
	}
	if !info.IsDir() {
		return []string{root}, false, nil
	}
	err = fs.WalkDir(fsys, base, func(name string, entry fs.DirEntry, err error) error {
		switch hidden := err == nil && name != base && strings.HasPrefix(entry.Name(), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && entry.Type()&^fs.ModeSymlink == 0 && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name))):
			names = append(names, join(name))
		}
		return nil
	})
	return names, true, err
}

// ReadEach reads the files that Find returns for root, and records a problem for each that cannot be read.
func (f Files) ReadEach(root string, problems *Problems, visit func(name string, data []byte, inFolder bool)) {
	names, folder, err := f.Find(root)
	if err != nil {
		problems.Add(Pos{File: root}, "%v", err)
	} else if len(names) == 0 {
		problems.Add(Pos{File: root}, "the folder holds no .yaml, .yml or .json file")
	}
	for _, name := range names {
		if data, err := f.Read(name); err != nil {
			problems.Add(Pos{File: name}, "%v", err)
		} else {
			visit(name, data, folder)
		}
	}
}

// Read returns a file's contents. Its errors do not repeat the name.
func (f Files) Read(name string) ([]byte, error) {
	var file fs.File
	var err error
	if f.FS != nil {
		file, err = f.FS.Open(path.Clean(name))
	} else {
		file, err = os.Open(name)
	}
	if err != nil {
		return nil, withoutPath(err)
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, withoutPath(err)
	}
	if info.Size() > maxFileBytes {
		return nil, errTooLarge
	}
	return read(file, int(info.Size())+bytes.MinRead)
}

var errTooLarge = fmt.Errorf("the file is larger than the limit of %d MiB", maxFileBytes>>20)

// ReadAll is Read for a stream.
func ReadAll(stream io.Reader) ([]byte, error) { return read(stream, bytes.MinRead) }

// read joins its pieces only at the end. A stream may be endless, and a buffer that kept
// doubling would take three times the limit before that was noticed.
func read(stream io.Reader, size int) ([]byte, error) {
	const largestPiece = 8 << 20
	var pieces [][]byte
	for total := 0; total <= maxFileBytes; size = min(2*size, largestPiece) {
		piece := make([]byte, size)
		n, err := io.ReadFull(stream, piece)
		pieces, total = append(pieces, piece[:n]), total+n
		switch {
		case err == nil || total > maxFileBytes:
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, withoutPath(err)
		case len(pieces) == 1:
			return pieces[0], nil
		default:
			return slices.Concat(pieces...), nil
		}
	}
	return nil, errTooLarge
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
