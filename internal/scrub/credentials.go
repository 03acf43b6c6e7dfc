package scrub

import (
	"regexp"
	"strings"
)

const (
	// likelyName matches more names than credential does. It only keeps an
	// unrelated setting from consuming the text of the next one.
	likelyName = `(?i:([\w.-]*(?:pass|pwd|token|secret|credential|auth|key)[\w.-]*))`
	valueText  = `(?:"([^"\n]+)"|'([^'\n]+)'|(?i:bearer |basic )?([^\s"',;&]+))`
)

var (
	credential = regexp.MustCompile(`(?i)passw(or)?d|passphrase|token|secret|credential|authorization|(api|access|private|licen[cs]e).?key|` +
		`(^|[_.-]|require)(pass|pwd)$|(?-i:[a-z](Pass|Pwd))$|[_.-](key|auth)$|masterauth`)
	reference = regexp.MustCompile(`(?i)(name|ref|file|path|dir|secrets|seconds)$`)

	// login is a user and password before a host, in a URL or as database drivers write them.
	login = regexp.MustCompile(`://[^/\s:@]*:([^\s"']+)@|(?:^|[\s="'])[\w.-]+:([^\s"'/][^\s"']*)@`)
	// settings match a name and its value: joined by = or :, as a flag and its argument, or alone on a line.
	settings = []*regexp.Regexp{
		regexp.MustCompile(likelyName + `["']?[ \t]*[=:][ \t]*` + valueText),
		regexp.MustCompile(`(?:^|\s)-` + likelyName + `[ \t]+` + valueText),
		regexp.MustCompile(`(?m)^[ \t]*` + likelyName + `[ \t]+` + valueText + `[ \t\r]*$`),
	}
)

// NamesCredential guesses from a name whether its value is a credential. It is for text that cannot simply be left out.
func NamesCredential(name string) bool {
	return credential.MatchString(name) && !reference.MatchString(name)
}

// CredentialsIn guesses at the passwords within a connection string, a command line or a file of settings.
func CredentialsIn(text string) []string {
	found := passwordsOfLogins(text)
	for _, setting := range settings {
		for _, match := range setting.FindAllStringSubmatch(text, -1) {
			if value := strings.Join(match[2:], ""); NamesCredential(match[1]) && !strings.HasPrefix(value, "--") {
				found = append(found, value)
			}
		}
	}
	return found
}

func passwordsOfLogins(text string) (found []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	// An image with a tag and a digest has the same shape.
	for _, match := range login.FindAllStringSubmatch(strings.ReplaceAll(text, "@sha256:", " "), -1) {
		found = append(found, match[1]+match[2])
	}
	return found
}
