package endstate

import (
	"regexp"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// suffixLength is how many random characters the API server adds to a generateName.
const suffixLength = 5

func (h *History) key(obj client.Object) kube.Key {
	key := kube.KeyOf(obj)
	key.Namespace, key.Name = h.normalise(key.Namespace), h.normalise(key.Name)
	return key
}

var (
	uid       = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[+-]\d\d:?\d\d( UTC)?)?( m=[+-][\d.]+)?`)
	address   = regexp.MustCompile(`\b(10|172|192)(\.\d{1,3}){3}\b`)
	word      = regexp.MustCompile(`[a-z0-9][a-z0-9-]{5,}`)
)

const tokenVolume = "kube-api-access-"

// normalise replaces UIDs, times, addresses and generated names, wherever in text they are.
func (h *History) normalise(text string) string {
	if prefix, ok := h.generated[text]; ok {
		return h.normalise(prefix) + "*"
	}
	if len(text) <= suffixLength {
		return text
	}
	// A real server gives each pod's token volume a random name.
	if strings.HasPrefix(text, tokenVolume) {
		return tokenVolume + "*"
	}
	text = uid.ReplaceAllLiteralString(text, "<uid>")
	text = timestamp.ReplaceAllLiteralString(text, "<time>")
	text = address.ReplaceAllLiteralString(text, "<address>")
	if len(h.generated) == 0 {
		return text
	}
	return word.ReplaceAllStringFunc(text, func(name string) string {
		// Other names are often made by adding to a generated one.
		for end := len(name); end > suffixLength; end-- {
			if prefix, ok := h.generated[name[:end]]; ok {
				return h.normalise(prefix) + "*" + name[end:]
			}
		}
		return name
	})
}
