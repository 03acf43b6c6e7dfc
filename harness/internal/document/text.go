package document

import (
	"bytes"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// text returns data as UTF-8 with Unix line endings. It never edits data.
func (r *reader) text(data []byte) ([]byte, bool) {
	if len(data) > maxFileBytes {
		r.problem(0, "%v", errTooLarge)
		return nil, false
	}
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) || bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		r.problem(0, "the file is compressed; unpack it first")
		return nil, false
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		r.problem(0, "%v; save the file as UTF-8", err)
		return nil, false
	}
	// Joining files with cat leaves their byte-order marks at the start of lines.
	for _, ending := range []string{"\r\r\n", "\r\n", "\r", "\n\uFEFF"} {
		if bytes.Contains(data, []byte(ending)) {
			data = bytes.ReplaceAll(data, []byte(ending), []byte("\n"))
		}
	}
	if at := bytes.IndexByte(data, 0); at >= 0 {
		r.problem(lineAt(data, at), "found a NUL byte: this is not text, or it is UTF-32, or UTF-16 with no byte-order mark; save it as UTF-8")
		return nil, false
	}
	if !utf8.Valid(data) {
		at := firstInvalid(data)
		r.problem(lineAt(data, at), "byte 0x%02X is not valid UTF-8; save the file as UTF-8", data[at])
		return nil, false
	}
	return data, r.kubectlLines(data)
}

var (
	kubectlWarning = regexp.MustCompile(`^(Warning: |No resources found|[IWE]\d{4} \d\d:\d\d:\d\d)`)
	kubectlError   = regexp.MustCompile(`^(Error from server|error: |Unable to connect to the server|The connection to the server)`)
	manifestKey    = regexp.MustCompile(`\b(metadata|apiVersion)"?\s*:`)
)

// WasManifest reports whether a file that cannot be read is a damaged manifest, or kubectl's error in place of one.
func WasManifest(data []byte) bool {
	// Dropping the byte-order mark and the NULs turns ASCII in UTF-16 or UTF-32 into plain ASCII.
	text := bytes.TrimLeft(bytes.ReplaceAll(data, []byte{0}, nil), "\uFEFF\uFFFD")
	return manifestKey.Match(text) || kubectlError.Match(text)
}

// kubectlLines deals with what 2>&1 mixes into a dump. Warnings are blanked, in place.
// An error means that something is missing, so it is a problem.
func (r *reader) kubectlLines(text []byte) (ok bool) {
	ok, number := true, 0
	for line := range bytes.Lines(text) {
		number++
		switch line = bytes.TrimSuffix(line, []byte("\n")); {
		case len(line) == 0 || line[0] == ' ' || line[0] == '-':
		case kubectlWarning.Match(line):
			copy(line, bytes.Repeat([]byte(" "), len(line)))
		case kubectlError.Match(line):
			r.problem(number, "kubectl failed while it wrote this file, so something is missing: %.300q", line)
			ok = false
		}
	}
	return ok
}

func firstInvalid(data []byte) int {
	for at := 0; ; {
		c, size := utf8.DecodeRune(data[at:])
		if c == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
