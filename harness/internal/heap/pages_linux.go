package heap

import (
	"runtime"
	"syscall"
)

// preferHugePages asks for huge pages for the addresses that a small heap will use, without touching them. Under a
// hypervisor, TLB misses on small pages cost a sixth of a run's time. Many systems give huge pages only on request, and Go's
// runtime does not request them.
func preferHugePages() {
	_ = syscall.Madvise(make([]byte, leastRoom*3/2), syscall.MADV_HUGEPAGE)
	runtime.GC()
}
