package heap

import (
	"reflect"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// The heap grows upwards from about heapStart. It has huge pages as far as hugeBytes from there.
var heapStart, hugeBytes uintptr

// preferHugePages asks for huge pages for the addresses that a small heap will use, without touching them. Under a
// hypervisor, TLB misses on small pages cost a sixth of a run's time. Many systems give huge pages only on request, and Go's
// runtime does not request them.
func preferHugePages() {
	room := make([]byte, leastRoom*3/2)
	_ = syscall.Madvise(room, syscall.MADV_HUGEPAGE)
	heapStart, hugeBytes = reflect.ValueOf(room).Pointer(), uintptr(len(room))
	runtime.GC()
}

// growHugePages moves the memory that the heap has gained onto huge pages, which changes no contents. Linux before 6.1 refuses.
// Each address is moved only once, so that memory which the runtime has given back is not taken again.
func growHugePages() {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	if size := uintptr(stats.HeapSys); size > hugeBytes+leastRoom/2 {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, heapStart+hugeBytes, size-hugeBytes, unix.MADV_COLLAPSE)
		hugeBytes = size
	}
}
