package document

import (
	"bytes"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// searchLimit is the size up to which a syntax error's true line is searched for.
const searchLimit = 512 << 10

var parserError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

func (r *reader) syntaxError(doc span, err error) {
	parts := parserError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	line, cause := max(line, 1), parts[2]
	if strings.HasPrefix(cause, "unknown anchor") {
		// The name may be a password that starts with a star.
		cause = "this alias has no anchor; put a value that starts with * in quotes"
	}
	if strings.Contains(cause, "exceeded max depth") {
		r.tooDeep(doc.line + line - 1)
		return
	}
	if len(doc.text) <= searchLimit {
		lines := slices.Collect(bytes.Lines(doc.text))
		line = firstFailing(lines, min(line, len(lines)), err)
		for near := line; near >= max(line-1, 1); near-- {
			if bytes.ContainsAny(lines[near-1], "\u00A0\u202F\u3000") {
				r.problem(doc.line+near-1, "invalid YAML: %s; this line has a no-break or wide space, which YAML does not take for a space", cause)
				return
			}
		}
		if indentedWithTab(lines[line-1]) {
			for ; line <= len(lines); line++ {
				if indentedWithTab(lines[line-1]) {
					r.problem(doc.line+line-1, "this line is indented with a tab; YAML allows only spaces")
				}
			}
			return
		}
	}
	r.problem(doc.line+line-1, "invalid YAML: %s%s", cause, advice(cause))
}

// firstFailing finds the line that causes err. The parser names the start of the
// enclosing block, which may be far above it.
func firstFailing(lines [][]byte, from int, err error) int {
	return from + sort.Search(len(lines)-from, func(i int) bool {
		_, got := parseYAML(bytes.Join(lines[:from+i], nil))
		return got != nil && got.Error() == err.Error()
	})
}

func indentedWithTab(line []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t"))
}

func advice(cause string) string {
	switch {
	case strings.Contains(cause, "mapping values are not allowed"):
		return `; check the indentation, and quote a value that contains ": "`
	case strings.Contains(cause, "did not find expected key"), strings.Contains(cause, "expected '-' indicator"):
		return "; check the indentation and the quotes"
	case strings.Contains(cause, "unexpected end of stream"):
		return "; a quote is not closed"
	case strings.Contains(cause, "cannot start any token"):
		return "; quote a value that starts with @, % or `"
	}
	return ""
}
