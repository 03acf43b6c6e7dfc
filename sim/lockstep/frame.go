package lockstep

import (
	"encoding/binary"
	"net/netip"
	"strings"
	"syscall"
	"time"
)

// Each side's turn is one message, with numbers in little-endian order:
//
//	from the program: size (4 bytes), time of its next timer (8), frames
//	from the host:    size (4), time (8), skew of the wall clock (8), limits on running ahead (16), frames
//	a frame:          kind (1), ID (4), size (4), data
//
// Each time that the program runs ahead, it overwrites a file with its new time (8) and how often it has done so (8).
// The limits are on the same two numbers.
const upHeader, downHeader, frameHeader, progressSize = 12, 36, 9, 16

// Kind is what a frame says. The order is that of guest/bridge.go.txt.
type Kind byte

// The kinds. The program sends Dial to Close, and the host Data to Signal.
const (
	// Dial and Listen have an address, and Lookup a host name.
	Dial Kind = iota
	Listen
	Lookup
	// Unmodelled says what the program was refused, as in "starts the program helm".
	Unmodelled
	// AckTimeout sets the TCP_USER_TIMEOUT of a connection, which may not have been dialled yet. See Frame.Duration.
	AckTimeout
	// Recovered says that controller-runtime or client-go has caught a Panic.
	Recovered
	logged
	Data
	// End says that no more data follows, and Close that none is read either.
	End
	Close
	accept
	answer
	reset
	signal
	collect
)

// Frame is one thing that a side did in its turn. ID names a connection, a listener or a lookup.
type Frame struct {
	Kind Kind
	ID   uint32
	Data []byte
}

// Duration reads a frame of kind AckTimeout.
func (f Frame) Duration() time.Duration {
	return time.Duration(binary.LittleEndian.Uint32(f.Data)) * time.Millisecond
}

// Panic reads a frame of kind Recovered.
func (f Frame) Panic() (value, stack string) {
	stack, value, _ = strings.Cut(string(f.Data), "\x00")
	return value, stack
}

// FirstHostID is the lowest ID of the connections that the host opens.
const FirstHostID = 1 << 31

// Accept hands a listener a new connection.
func Accept(id, listener uint32, from netip.AddrPort) Frame {
	return Frame{accept, id, from.AppendTo(binary.LittleEndian.AppendUint32(nil, listener))}
}

// Answer ends a Lookup with the addresses found, or a Dial with the program's own.
func Answer(id uint32, addresses ...netip.Addr) Frame {
	addresses = addresses[:min(len(addresses), 255)]
	data := []byte{byte(len(addresses))}
	for _, a := range addresses {
		data = append(data, a.AsSlice()...)
	}
	return Frame{answer, id, data}
}

// Reset refuses a Dial, or breaks a connection.
func Reset(id uint32, why syscall.Errno) Frame {
	return Frame{reset, id, binary.LittleEndian.AppendUint32(nil, uint32(why))}
}

// Signal sends a signal that a program can catch. A program that does not catch it exits with status 2.
func Signal(sig syscall.Signal) Frame { return Frame{Kind: signal, ID: uint32(sig)} }

func (f Frame) appendTo(b []byte) []byte {
	b = binary.LittleEndian.AppendUint32(append(b, byte(f.Kind)), f.ID)
	return append(binary.LittleEndian.AppendUint32(b, uint32(len(f.Data))), f.Data...)
}

func parseFrames(b []byte) (frames []Frame) {
	for len(b) > 0 {
		end := frameHeader + binary.LittleEndian.Uint32(b[5:])
		frames, b = append(frames, Frame{Kind(b[0]), binary.LittleEndian.Uint32(b[1:]), b[frameHeader:end:end]}), b[end:]
	}
	return frames
}
