package nodehost

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// tick is the unit of times in /proc, on every architecture that Kubernetes runs on.
const tick = 10 * time.Millisecond

type processStat struct {
	stopped bool
	// started is when it was forked, counted from boot and rounded down.
	started time.Duration
}

func (h *host) stat(process string) (processStat, error) {
	path := filepath.Join(h.proc, process, "stat")
	data, err := os.ReadFile(path)
	if err != nil {
		return processStat{}, err
	}
	// The second field is the program's name, in brackets, and may hold anything.
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	const state, startTime = 0, 19
	if len(fields) <= startTime {
		return processStat{}, fmt.Errorf("%s has too few fields", path)
	}
	ticks, err := strconv.ParseInt(fields[startTime], 10, 64)
	if err != nil {
		return processStat{}, fmt.Errorf("reading %s: %w", path, err)
	}
	return processStat{stopped: fields[state] == "T", started: time.Duration(ticks) * tick}, nil
}

// processesOf lists a container's processes. It never lists the node's first process, or this one.
func (h *host) processesOf(container string) (pids []int) {
	entries, _ := os.ReadDir(h.proc)
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid > 1 && pid != os.Getpid() && h.inContainer(entry.Name(), container) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// inContainer reports whether a process is in the container's cgroup, or in one below it.
func (h *host) inContainer(process, id string) bool {
	// Every runtime's IDs have this length, and a shorter one might be part of any name.
	if len(id) != 64 {
		return false
	}
	cgroups, _ := os.ReadFile(filepath.Join(h.proc, process, "cgroup"))
	for name := range strings.FieldsFuncSeq(string(cgroups), func(r rune) bool { return r == '/' || r == ':' || r == '\n' }) {
		// CRI-O's monitor of the container is in crio-conmon-<id>, and is no part of it.
		switch strings.TrimSuffix(name, ".scope") {
		case id, "cri-containerd-" + id, "crio-" + id, "docker-" + id:
			return true
		}
	}
	return false
}
