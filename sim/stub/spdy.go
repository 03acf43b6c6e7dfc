package stub

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/moby/spdystream/spdy"
	"golang.org/x/net/http/httpguts"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/remotecommand"
)

const (
	spdyProtocol  = "SPDY/3.1"
	versionHeader = "X-Stream-Protocol-Version"
	// maxPings is how many pings fit in the 30 s for which a kubelet waits for the client's streams.
	maxPings = 6
)

type spdySession struct {
	*command
	framer *spdy.Framer
	// missing lists the types of the streams that the client has yet to open.
	missing                []string
	streams                map[string]spdy.StreamId
	pings                  int
	printed, ended, exited bool
}

func (c *command) overSPDY() error {
	const version = remotecommand.StreamProtocolV4Name
	if !httpguts.HeaderValuesContainsToken(c.request.Header.Values(versionHeader), version) {
		c.refuse(apierrors.NewBadRequest("stubs speak only " + version + " over SPDY"))
		return nil
	}
	out := bufio.NewWriter(c.conn)
	framer, err := spdy.NewFramer(out, bufio.NewReader(c.conn))
	if err != nil {
		return err
	}
	s := &spdySession{command: c, framer: framer, streams: map[string]spdy.StreamId{}, missing: []string{corev1.StreamTypeError}, ended: !c.stdin}
	for stream, wanted := range map[string]bool{
		corev1.StreamTypeStdin: c.stdin, corev1.StreamTypeStdout: c.stdout, corev1.StreamTypeStderr: c.stderr, corev1.StreamTypeResize: c.tty,
	} {
		if wanted {
			s.missing = append(s.missing, stream)
		}
	}
	_, err = fmt.Fprintf(out, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n%s: %s\r\n\r\n", spdyProtocol, versionHeader, version)
	// The client closes first, since closing a socket with unread input can lose the output.
	for err == nil {
		if err = out.Flush(); err == nil {
			err = s.read()
		}
		if err == nil && len(s.missing) == 0 {
			err = s.advance()
		}
	}
	return err
}

func (s *spdySession) read() error {
	frame, err := s.framer.ReadFrame()
	switch frame := frame.(type) {
	case *spdy.SynStreamFrame:
		stream := frame.Headers.Get(corev1.StreamType)
		s.streams[stream] = frame.StreamId
		s.missing = slices.DeleteFunc(s.missing, func(m string) bool { return m == stream })
		return s.framer.WriteFrame(&spdy.SynReplyFrame{StreamId: frame.StreamId})
	case *spdy.DataFrame:
		s.ended = s.ended || frame.StreamId == s.streams[corev1.StreamTypeStdin] && frame.Flags&spdy.DataFlagFin != 0
	case *spdy.PingFrame:
		if s.pings, s.ended = s.pings+1, true; s.pings >= maxPings && len(s.missing) > 0 {
			return io.EOF
		}
		return s.framer.WriteFrame(frame)
	case *spdy.GoAwayFrame:
		return io.EOF
	}
	return err
}

func (s *spdySession) advance() error {
	if !s.printed {
		s.printed = true
		if err := s.print(s.send); err != nil {
			return err
		}
	}
	if !s.ended || s.exited {
		return nil
	}
	s.exited = true
	err := s.send(corev1.StreamTypeError, s.outcome())
	for _, id := range slices.Sorted(maps.Values(s.streams)) {
		if err == nil {
			err = s.framer.WriteFrame(&spdy.DataFrame{StreamId: id, Flags: spdy.DataFlagFin})
		}
	}
	return err
}

func (s *spdySession) send(stream string, data []byte) error {
	return s.framer.WriteFrame(&spdy.DataFrame{StreamId: s.streams[stream], Data: data})
}
