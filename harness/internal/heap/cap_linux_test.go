package heap

import (
	"os"
	"syscall"
	"testing"
)

func TestAllowedHeedsTheLimitOnAddresses(t *testing.T) {
	const more = 1 << 30
	var before syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &before); err != nil {
		t.Fatal(err)
	}
	pages, _ := firstNumber("/proc/self/statm")
	want := min(allowed(), more)
	capped := syscall.Rlimit{Cur: min(before.Cur, uint64(pages)*uint64(os.Getpagesize())+more), Max: before.Max}
	if err := syscall.Setrlimit(syscall.RLIMIT_AS, &capped); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Setrlimit(syscall.RLIMIT_AS, &before) })
	if got := allowed(); got > want || got < want/2 {
		t.Errorf("%d bytes are allowed, and about %d should be", got, want)
	}
}
