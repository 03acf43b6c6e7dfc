package stub

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/remotecommand"
)

func (c *command) overWebSocket() error {
	versions := []string{remotecommand.StreamProtocolV5Name, remotecommand.StreamProtocolV4Name}
	if !slices.ContainsFunc(websocket.Subprotocols(c.request), func(v string) bool { return slices.Contains(versions, v) }) {
		c.refuse(apierrors.NewBadRequest("stubs speak only " + versions[0] + " and " + versions[1] + " over WebSocket"))
		return nil
	}
	upgrader := websocket.Upgrader{
		Subprotocols: versions, CheckOrigin: func(*http.Request) bool { return true },
		Error: func(_ http.ResponseWriter, _ *http.Request, _ int, reason error) {
			c.refuse(apierrors.NewBadRequest(reason.Error()))
		},
	}
	socket, err := upgrader.Upgrade(hijacker{conn: borrowedConn{ReadWriter: c.conn}}, c.request, nil)
	if err != nil {
		return err
	}
	send := func(stream string, data []byte) error {
		channel := map[string]byte{
			corev1.StreamTypeStdout: remotecommand.StreamStdOut, corev1.StreamTypeStderr: remotecommand.StreamStdErr, corev1.StreamTypeError: remotecommand.StreamErr,
		}[stream]
		return socket.WriteMessage(websocket.BinaryMessage, append([]byte{channel}, data...))
	}
	exit := sync.OnceValue(func() error {
		return errors.Join(send(corev1.StreamTypeError, c.outcome()),
			socket.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")))
	})
	// The default handlers read the clock.
	socket.SetPingHandler(func(string) error { return exit() })
	socket.SetCloseHandler(func(int, string) error { return nil })

	if err = c.print(send); err == nil && !c.stdin {
		err = exit()
	}
	// The client closes first, since closing a socket with unread input can lose the output.
	for err == nil {
		var message []byte
		if _, message, err = socket.ReadMessage(); bytes.Equal(message, []byte{remotecommand.StreamClose, remotecommand.StreamStdIn}) {
			err = exit()
		}
	}
	return err
}

// hijacker hands the WebSocket library a connection, which it accepts only from a ResponseWriter.
type hijacker struct {
	http.ResponseWriter
	conn net.Conn
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return h.conn, bufio.NewReadWriter(bufio.NewReader(h.conn), bufio.NewWriter(h.conn)), nil
}

// borrowedConn is a connection that its owner closes, and that has no deadlines.
type borrowedConn struct{ io.ReadWriter }

func (borrowedConn) Close() error                     { return nil }
func (borrowedConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (borrowedConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (borrowedConn) SetDeadline(time.Time) error      { return nil }
func (borrowedConn) SetReadDeadline(time.Time) error  { return nil }
func (borrowedConn) SetWriteDeadline(time.Time) error { return nil }
