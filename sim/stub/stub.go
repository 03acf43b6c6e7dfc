// Package stub answers an operator's calls to its workload, whose images do not run.
// Nothing here starts a goroutine or reads a clock, so the same bytes always get the same answer.
package stub

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Stub is one entry of the stubs in an operator's description. Exactly one field is set.
type Stub struct {
	// HTTP answers requests.
	HTTP *HTTP `yaml:"http"`
	// Exec answers commands that are run in pods.
	Exec *Exec `yaml:"exec"`
}

// HTTP is an answer to the requests that fit a pattern.
type HTTP struct {
	// URL is matched by parts: scheme, host, port, and path with query. Without a path it fits every path.
	URL string `yaml:"url" scenario:"required"`
	// Method is a pattern. The default is every method.
	Method string `yaml:"method"`
	// Status is 200 by default.
	Status int `yaml:"status"`
	// Headers are sent with the answer.
	Headers map[string]string `yaml:"headers"`
	// Body is sent as it is.
	Body string `yaml:"body"`
}

// Exec is an answer to the commands that fit its patterns. A pattern that is left out fits everything.
type Exec struct {
	// Pod is a pattern for the pod's name.
	Pod string `yaml:"pod"`
	// Namespace is a pattern for the pod's namespace.
	Namespace string `yaml:"namespace"`
	// Container is a pattern for the container's name.
	Container string `yaml:"container"`
	// Command is a pattern for the command and its arguments, joined by spaces. It is required.
	Command string `yaml:"command" scenario:"required"`
	// Stdout is what the command prints.
	Stdout string `yaml:"stdout"`
	// Stderr is what it prints as errors.
	Stderr string `yaml:"stderr"`
	// ExitCode is 0 by default.
	ExitCode int `yaml:"exitCode"`
}

// Validate returns the first thing that is wrong with the stub. It begins with the field's path, if one field is at fault.
func (s Stub) Validate() error {
	switch {
	case (s.HTTP == nil) == (s.Exec == nil):
		return errors.New("a stub needs exactly one of http and exec")
	case s.HTTP != nil:
		return s.HTTP.validate()
	case s.Exec.Command == "":
		return errors.New(`exec.command is required; "*" fits every command`)
	case s.Exec.ExitCode < 0 || s.Exec.ExitCode > 255:
		return fmt.Errorf("exec.exitCode must be from 0 to 255, not %d", s.Exec.ExitCode)
	}
	return nil
}

func (h *HTTP) validate() error {
	if _, err := parseURL(h.URL); err != nil {
		return fmt.Errorf("http.url %q %w", h.URL, err)
	}
	switch {
	case h.Method != "" && !httpguts.ValidHeaderFieldName(h.Method):
		return fmt.Errorf("http.method must be one word, such as GET, not %q", h.Method)
	case h.Status != 0 && (h.Status < 200 || h.Status > 599):
		return fmt.Errorf("http.status must be from 200 to 599, not %d", h.Status)
	case h.Body != "" && (h.Status == http.StatusNoContent || h.Status == http.StatusNotModified):
		return fmt.Errorf("http.body cannot be sent with status %d", h.Status)
	}
	seen := http.Header{}
	for _, name := range slices.Sorted(maps.Keys(h.Headers)) {
		seen.Add(name, "")
		switch {
		case len(seen.Values(name)) > 1:
			return fmt.Errorf("http.headers: %q is given twice", name)
		case !httpguts.ValidHeaderFieldName(name):
			return fmt.Errorf("http.headers: %q is not a header's name", name)
		case !httpguts.ValidHeaderFieldValue(h.Headers[name]):
			return fmt.Errorf("http.headers: the value of %s has a line break or another control character", name)
		case strings.EqualFold(name, "Content-Length") || strings.EqualFold(name, "Transfer-Encoding"):
			return fmt.Errorf("http.headers: leave out %s, which follows from the body", name)
		}
	}
	return nil
}

// Set is an operator's stubs. The first that matches a call answers it.
type Set []Stub

// Knows reports whether a stub's URL fits a host outside the cluster.
func (s Set) Knows(host string) bool {
	return s.find(func(_ *HTTP, pattern location) bool { return Matches(pattern.host, hostName(host)) }) != nil
}

// Listens reports whether a stub's URL fits a port.
func (s Set) Listens(port uint16) bool {
	number := strconv.Itoa(int(port))
	return s.find(func(_ *HTTP, pattern location) bool {
		return pattern.listens("http", number) || pattern.listens("https", number)
	}) != nil
}

func (s Set) find(fits func(*HTTP, location) bool) *HTTP {
	for _, stub := range s {
		if stub.HTTP != nil {
			if pattern, err := parseURL(stub.HTTP.URL); err == nil && fits(stub.HTTP, pattern) {
				return stub.HTTP
			}
		}
	}
	return nil
}

// shorten keeps a script or a long query from filling a note.
func shorten(text string) string {
	const most = 200
	if text = strings.Join(strings.Fields(text), " "); len(text) > most {
		text = text[:most] + "..."
	}
	return strings.ToValidUTF8(text, "")
}
