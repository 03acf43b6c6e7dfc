package daemon

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

func limitRetransmission(_, _ string, socket syscall.RawConn) error {
	var refused error
	err := socket.Control(func(fd uintptr) {
		refused = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(sendTimeout.Milliseconds()))
	})
	return errors.Join(err, refused)
}
