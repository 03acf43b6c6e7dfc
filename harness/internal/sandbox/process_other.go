//go:build !linux

package sandbox

import (
	"errors"
	"io"
	"net"
	"net/netip"
)

// Process exists only on Linux.
type Process struct {
	Output io.ReadCloser
	DNS    net.PacketConn
}

var errNotLinux = errors.New("an operator's binaries run in Linux namespaces, which this system does not have: use a Linux machine or virtual machine")

// Start always fails.
func Start(*Config) (*Process, error) { return nil, errNotLinux }

func (*Process) Route(Router) error                    { return errNotLinux }
func (*Process) Dial(netip.AddrPort) (net.Conn, error) { return nil, errNotLinux }
func (*Process) Wait() int                             { return 0 }
func (*Process) Terminate()                            {}
func (*Process) Pause(bool)                            {}
func (*Process) Kill()                                 {}
