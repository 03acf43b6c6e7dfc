package live

import (
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/quorate-dev/quorate/sim/supervise"
)

var nameserver = netip.AddrPortFrom(netip.MustParseAddr(supervise.Nameserver), 53)

// These are the longest answers over UDP and over TCP.
const datagramLimit, streamLimit = 512, 1<<16 - 1

func (c *container) answerDatagrams() {
	for query := make([]byte, 4096); ; {
		n, from, err := c.box.DNS.ReadFrom(query)
		if err != nil {
			return
		}
		if answer := c.resolve(query[:n], datagramLimit); answer != nil {
			_, _ = c.box.DNS.WriteTo(answer, from)
		}
	}
}

func (c *container) answerStream(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	for size := uint16(0); binary.Read(conn, binary.BigEndian, &size) == nil; {
		query, _ := io.ReadAll(io.LimitReader(conn, int64(size)))
		answer := c.resolve(query, streamLimit)
		if answer == nil {
			return
		}
		_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...))
	}
}

// resolve returns nil for a malformed query, or if the process has died.
func (c *container) resolve(query []byte, limit int) []byte {
	var m dnsmessage.Message
	if m.Unpack(query) != nil || len(m.Questions) != 1 {
		return nil
	}
	q := m.Questions[0]
	var found []netip.Addr
	// The name is absolute, since the program walks its own search path.
	if !c.ask(func() {
		switch name := q.Name.String(); q.Type {
		case dnsmessage.TypeA, dnsmessage.TypeAAAA, dnsmessage.TypeCNAME:
			found = c.pods.network.Lookup(c.replica.Pod.Namespace, name)
		default:
			c.replica.Unmodelled("asks for DNS records of type " + strings.TrimPrefix(q.Type.String(), "Type"))
		}
	}) {
		return nil
	}
	m = dnsmessage.Message{Header: dnsmessage.Header{ID: m.ID, Response: true, Authoritative: true, RecursionAvailable: true}, Questions: m.Questions}
	if len(found) == 0 {
		m.RCode = dnsmessage.RCodeNameError
	}
	for _, address := range found {
		if q.Type == dnsmessage.TypeA {
			m.Answers = append(m.Answers, dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: address.As4()}})
		}
	}
	answer, err := m.Pack()
	if err != nil || len(answer) > limit {
		m.Truncated, m.Answers = true, nil
		answer, _ = m.Pack()
	}
	return answer
}
