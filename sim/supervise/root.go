package supervise

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/pki"
	"github.com/quorate-dev/quorate/sim/podnet"
)

// Nameserver is the address in a replica's resolv.conf.
const Nameserver = "10.96.0.10"

// makeRoot lays out what a minimal image holds, and the container's mounts.
func (r *Replica) makeRoot(image *Image) (err error) {
	p := r.pods
	if p.folder == "" {
		if p.folder, err = os.MkdirTemp(cmp.Or(p.host.TempDir, p.binaries.TempDir), "quorate-pods-"); err != nil {
			return err
		}
	}
	r.Root, r.Storage = p.newFolder(), map[string]string{}
	readOnly := r.Container.SecurityContext != nil && ptr.Deref(r.Container.SecurityContext.ReadOnlyRootFilesystem, false)
	r.Writable = map[string]bool{"/": !readOnly, r.Container.TerminationMessagePath: true}
	search := fmt.Sprintf("%s.svc.%[2]s svc.%[2]s %[2]s", r.Pod.Namespace, podnet.Domain)
	err = errors.Join(
		os.MkdirAll(r.InRoot("/tmp"), 0o700), os.MkdirAll(r.InRoot(r.Dir), 0o700),
		r.writeFile(r.InRoot("/etc/resolv.conf"), "search "+search+"\nnameserver "+Nameserver+"\noptions ndots:5\n"),
		r.writeFile(r.InRoot("/etc/hosts"), "127.0.0.1\tlocalhost\n"+r.IP+"\t"+r.Hostname+"\n"),
		// Stubs that speak TLS are then trusted, as public hosts are.
		r.writeFile(r.InRoot("/etc/ssl/certs/ca-certificates.crt"), pki.Root()),
		r.writeFile(r.InRoot(r.Container.TerminationMessagePath), ""),
	)
	for _, name := range slices.Sorted(maps.Keys(image.Files)) {
		err = errors.Join(err, r.copyIn(name, image.Files[name]))
	}
	mounts := slices.SortedStableFunc(slices.Values(r.Mounts), func(a, b kube.Mount) int { return strings.Compare(a.Path, b.Path) })
	for _, m := range mounts {
		err = errors.Join(err, r.mount(m))
	}
	if err != nil {
		return fmt.Errorf("making its files: %w", err)
	}
	return nil
}

func (p *Pods) newFolder() string {
	p.starts++
	return filepath.Join(p.folder, strconv.Itoa(p.starts))
}

// InRoot translates a path in the container to a path on this machine. It follows
// the mounts of storage, so that one volume can be inside another.
func (r *Replica) InRoot(name string) string {
	name = path.Join("/", name)
	for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) {
		if folder, found := r.Storage[dir]; found {
			return filepath.Join(folder, name[len(dir):])
		}
	}
	return filepath.Join(r.Root, name)
}

// writeFile dates a file by the cluster's clock, since programs look at that to notice a change.
func (r *Replica) writeFile(name, content string) error {
	now := r.pods.host.Clock.Now()
	return errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600), os.Chtimes(name, now, now))
}

func (r *Replica) readFile(name string) string {
	content, _ := os.ReadFile(r.InRoot(name))
	return string(content)
}

func (r *Replica) copyIn(name, source string) error {
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		return os.CopyFS(r.InRoot(name), os.DirFS(source))
	}
	content, err := os.ReadFile(source)
	return errors.Join(err, r.writeFile(r.InRoot(name), string(content)))
}

func (r *Replica) mount(m kube.Mount) error {
	p, at := r.pods, r.InRoot(m.Path)
	if path.Join("/", m.Path) == "/" {
		return kube.NotModelled("a volume that is mounted at /")
	}
	r.Writable[m.Path] = m.Storage != "" && !m.ReadOnly
	if m.Storage != "" {
		if p.storage[m.Storage] == "" {
			p.storage[m.Storage] = p.newFolder()
		}
		folder := filepath.Join(p.storage[m.Storage], path.Join("/", m.SubPath))
		r.Storage[path.Join("/", m.Path)] = folder
		return errors.Join(os.MkdirAll(folder, 0o700), os.MkdirAll(filepath.Dir(at), 0o700))
	}
	// A mount hides what the image has there.
	if err := os.RemoveAll(at); err != nil {
		return err
	}
	if m.SubPath == "" {
		r.files[m.Path] = &mounted{dir: at}
		return r.project(r.files[m.Path], m.Files)
	}
	// A subPath is never updated.
	var err error
	for name, content := range m.Files {
		if rest, within := strings.CutPrefix(name+"/", path.Clean(m.SubPath)+"/"); within {
			err = errors.Join(err, r.writeFile(filepath.Join(at, rest), content))
		}
	}
	return err
}

// mounted is a volume whose files the kubelet keeps up to date.
type mounted struct {
	dir     string
	files   map[string]string
	version int
}

// project replaces all of a volume's files at once by moving one link, as a
// kubelet does. Programs that watch files depend on that.
func (r *Replica) project(v *mounted, files map[string]string) error {
	in := func(names ...string) string { return filepath.Join(v.dir, filepath.Join(names...)) }
	old, current := fmt.Sprint("..v", v.version), fmt.Sprint("..v", v.version+1)
	err := os.MkdirAll(in(current), 0o700)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		err = errors.Join(err, r.writeFile(in(current, path.Join("/", name)), files[name]))
	}
	err = errors.Join(err, os.Symlink(current, in("..data_tmp")), os.Rename(in("..data_tmp"), in("..data")))
	before, after := topLevelNames(v.files), topLevelNames(files)
	for _, name := range after {
		if !slices.Contains(before, name) {
			err = errors.Join(err, os.Symlink("..data/"+name, in(name)))
		}
	}
	for _, name := range before {
		if !slices.Contains(after, name) {
			err = errors.Join(err, os.Remove(in(name)))
		}
	}
	v.files, v.version = files, v.version+1
	return errors.Join(err, os.RemoveAll(in(old)))
}

func topLevelNames(files map[string]string) (names []string) {
	for name := range files {
		top, _, _ := strings.Cut(path.Join("/", name)[1:], "/")
		names = append(names, top)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c container) Remount(mounts []kube.Mount) {
	for _, m := range mounts {
		if v := c.files[m.Path]; v != nil && !maps.Equal(v.files, m.Files) && !c.ended && c.process != nil {
			if err := c.project(v, m.Files); err != nil {
				c.Fail(fmt.Errorf("updating the files at %s: %w", m.Path, err))
			}
			c.process.FilesChanged()
		}
	}
}

// RemoveFiles removes a folder of pods' files, though a program may have made parts of it read-only.
func RemoveFiles(folder string) error {
	if os.RemoveAll(folder) == nil {
		return nil
	}
	unsealing := filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return os.Chmod(name, 0o700)
		}
		return err
	})
	return errors.Join(unsealing, os.RemoveAll(folder))
}
