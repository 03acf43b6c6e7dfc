package heap

import (
	"fmt"
	"math"
	"os"
	"syscall"
)

// allowed is how much more memory the process may take: the least of its container's cap and of `ulimit -v`.
func allowed() int64 {
	most := int64(math.MaxInt64)
	if capped, ok := firstNumber("/sys/fs/cgroup/memory.max"); ok {
		most = capped
	}
	var addresses syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &addresses) == nil && addresses.Cur < math.MaxInt64 {
		// The runtime reserves a great many addresses as it starts, and they count.
		pages, _ := firstNumber("/proc/self/statm")
		most = min(most, int64(addresses.Cur)-pages*int64(os.Getpagesize()))
	}
	return most
}

func firstNumber(path string) (n int64, ok bool) {
	text, _ := os.ReadFile(path)
	_, err := fmt.Sscan(string(text), &n)
	return n, err == nil
}
