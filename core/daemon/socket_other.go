//go:build !linux

package daemon

import "syscall"

// Elsewhere the operator runs only on a developer's machine.
func limitRetransmission(_, _ string, _ syscall.RawConn) error { return nil }
