package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// programPath is where the binary appears. No image or volume has a use for that name.
const programPath = "/.program"

// enterRoot opens the sources of all mounts, and attaches them only after the chroot, where no symbolic link can lead out.
func enterRoot(cfg *Config) error {
	sources := map[string]string{programPath: cfg.Binary}
	for _, device := range []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"} {
		sources[device] = device
	}
	maps.Copy(sources, cfg.Storage)
	writable := map[string]bool{programPath: false}
	for name, may := range cfg.Writable {
		writable[path.Join("/", name)] = may
	}

	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making its mounts private: %w", err)
	}
	trees := map[string]int{}
	for name, source := range sources {
		var err error
		if trees[name], err = clone(source); err != nil {
			return fmt.Errorf("mounting %s: %w", source, err)
		}
	}
	if err := chroot(cfg.Root); err != nil {
		return fmt.Errorf("entering %s: %w", cfg.Root, err)
	}
	// Sorting puts a folder before what is in it.
	names := slices.AppendSeq(slices.Collect(maps.Keys(sources)), maps.Keys(writable))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		tree, held := trees[name]
		var err error
		if !held && name != "/" {
			// The path needs a mount of its own to be more or less writable than its parent.
			if tree, err = clone(name); errors.Is(err, os.ErrNotExist) {
				delete(writable, name)
				continue
			}
		}
		if err == nil && name != "/" {
			err = attach(tree, name)
		}
		if err != nil {
			return fmt.Errorf("mounting %s: %w", name, err)
		}
	}
	for name, may := range writable {
		if may {
			continue
		}
		if err := unix.MountSetattr(unix.AT_FDCWD, name, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return fmt.Errorf("making %s read-only: %w", name, err)
		}
	}
	return nil
}

func chroot(root string) error {
	if err := unix.Mount(root, root, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	if err := unix.Chroot(root); err != nil {
		return err
	}
	if err := errors.Join(unix.Chdir("/"), os.MkdirAll("/proc", 0o700), os.MkdirAll("/dev", 0o700)); err != nil {
		return err
	}
	// Few programs need these, and the kernel refuses the mount inside a container that masks parts of its own.
	_ = unix.Mount("proc", "/proc", "proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	_, _ = os.Symlink("/proc/self/fd/1", "/dev/stdout"), os.Symlink("/proc/self/fd/2", "/dev/stderr")
	return nil
}

func clone(source string) (tree int, err error) {
	return unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
}

// attach mounts a tree, on a new folder or file if there is none.
func attach(tree int, name string) error {
	var source unix.Stat_t
	err := unix.Fstat(tree, &source)
	if _, missing := os.Stat(name); err == nil && missing != nil {
		if source.Mode&unix.S_IFMT == unix.S_IFDIR {
			err = os.MkdirAll(name, 0o700)
		} else {
			err = os.WriteFile(name, nil, 0o600)
		}
	}
	if err != nil {
		return err
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, name, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_SYMLINKS)
}
