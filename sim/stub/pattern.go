package stub

import "strings"

// Matches reports whether text fits a pattern in which * matches anything, slashes too.
func Matches(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == text
	}
	text, fits := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if fits {
			_, text, fits = strings.Cut(text, part)
		}
	}
	return fits && strings.HasSuffix(text, parts[len(parts)-1])
}
