package supervise

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CopyVolumes is as in kube.Fabric.
func (p *Pods) CopyVolumes(namespace, pod string) (restore func() error, err error) {
	var folders []string
	for _, r := range p.running {
		if r.Pod.Namespace == namespace && r.Name() == pod {
			folders = slices.AppendSeq(folders, maps.Values(r.Storage))
		}
	}
	if len(folders) == 0 {
		return nil, nil
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	copies := make([]string, len(folders))
	for i, folder := range folders {
		copies[i] = p.newFolder()
		if err := copyTree(copies[i], folder); err != nil {
			return nil, fmt.Errorf("copying the volumes of %s: %w", pod, err)
		}
	}
	return func() (err error) {
		for _, r := range slices.Clone(p.running) {
			if slices.ContainsFunc(folders, r.uses) {
				r.Kill()
			}
		}
		for i, folder := range folders {
			err = errors.Join(err, RemoveFiles(folder), os.MkdirAll(filepath.Dir(folder), 0o700), os.Rename(copies[i], folder))
		}
		return err
	}, nil
}

// uses reports whether the replica has mounted a folder, or something within it.
func (r *Replica) uses(folder string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.Storage)), func(own string) bool { return strings.HasPrefix(own+"/", folder+"/") })
}

// copyTree keeps permissions, unlike os.CopyFS, since databases refuse a folder that others may read.
func copyTree(to, from string) error {
	return filepath.Walk(from, func(name string, info fs.FileInfo, err error) error {
		target := filepath.Join(to, name[len(from):])
		switch {
		case err != nil:
			return err
		case info.IsDir():
			return os.Mkdir(target, info.Mode().Perm()|0o700)
		case info.Mode().IsRegular():
			return copyFile(target, name, info.Mode().Perm())
		}
		link, err := os.Readlink(name)
		return errors.Join(err, os.Symlink(link, target))
	})
}

func copyFile(to, from string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
