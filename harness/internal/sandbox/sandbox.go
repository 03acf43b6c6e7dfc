// Package sandbox runs a static binary as a container would, with no privileges: in user, mount,
// network, UTS and PID namespaces of its own. Its network has no way out. Each TCP connection
// that it makes over IPv4 is passed to the caller, who serves it or refuses it.
//
// Any program that imports this package can act as the namespaces' first process.
package sandbox

import (
	"net"
	"net/netip"
)

// Config says what to run, and what it sees.
type Config struct {
	Binary        string
	Argv, Environ []string
	Hostname      string
	// Root is the folder that it sees as /, and Dir its working directory there.
	Root, Dir string
	// Storage maps paths under its root to the folders that appear there.
	Storage map[string]string
	// Writable says of paths under its root whether it may write there. The innermost counts.
	Writable map[string]bool
	// Address is the program's own, and queries to Nameserver reach Process.DNS. Both are IPv4.
	Address, Nameserver netip.Addr
}

// Router decides on a connection. It returns nil to refuse it, or else a
// function that serves it on a new goroutine and must close it.
type Router func(to netip.AddrPort) (serve func(net.Conn))
