package stub

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
)

// location is a URL, or a pattern for one, in parts. They are matched one by one, so that a * in the host cannot swallow the path.
type location struct {
	scheme, host, port string
	// path includes the query.
	path string
}

// parseURL reads a pattern, which net/url would refuse.
func parseURL(pattern string) (location, error) {
	scheme, rest, found := strings.Cut(pattern, "://")
	l := location{scheme: strings.ToLower(scheme), path: "*"}
	if !found || !Matches(l.scheme, "http") && !Matches(l.scheme, "https") {
		return l, errors.New("must begin with http://, https:// or *://")
	}
	if i := strings.IndexAny(rest, "/?"); i >= 0 {
		rest, l.path = rest[:i], "/"+strings.TrimPrefix(rest[i:], "/")
	}
	host, port, hasPort := strings.Cut(rest, ":")
	l.host, l.port = hostName(host), port
	number, err := strconv.ParseUint(strings.ReplaceAll(port, "*", ""), 10, 16)
	switch {
	case strings.ContainsAny(rest, "@[ ") || l.host == "":
		return l, errors.New("must have a host: a name or an IPv4 address, with no user")
	case strings.ContainsAny(l.path, "# "):
		return l, errors.New("has a space or a #, which no request has; write %20 or %23")
	case hasPort && port != "*" && (err != nil || number == 0 && !strings.Contains(port, "*")):
		return l, errors.New("must have a port from 1 to 65535, or * for any")
	}
	return l, nil
}

func hostName(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

func defaultPort(scheme string) string {
	if scheme == "https" {
		return "443"
	}
	return "80"
}

func (l location) listens(scheme, port string) bool {
	return Matches(l.scheme, scheme) && Matches(cmp.Or(l.port, defaultPort(scheme)), port)
}

// fits lets a pattern without a query fit every query.
func (l location) fits(url location) bool {
	if !strings.Contains(l.path, "?") {
		url.path, _, _ = strings.Cut(url.path, "?")
	}
	return l.listens(url.scheme, url.port) && Matches(l.host, url.host) && Matches(l.path, url.path)
}

func (l location) String() string { return l.scheme + "://" + l.host + ":" + l.port + l.path }
