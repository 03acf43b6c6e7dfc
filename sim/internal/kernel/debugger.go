package kernel

import (
	"os"
	"regexp"
)

var tracer = regexp.MustCompile(`(?m)^TracerPid:\s*[1-9]`)

// underDebugger reports whether a debugger holds the process. Only Linux says so.
func underDebugger() bool {
	status, _ := os.ReadFile("/proc/self/status")
	return tracer.Match(status)
}
