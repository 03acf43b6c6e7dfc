package record

import (
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/reports/trace"
)

// A mismatch keeps maxValue bytes of each value, of which leadIn come before the first that differs.
const (
	maxValue = 300
	leadIn   = 40
)

// mismatches redacts before it cuts, since half a value would no longer match.
func (s *secrets) mismatches(list []trace.Mismatch) []trace.Mismatch {
	list = slices.Clone(list)
	for i := range list {
		m := &list[i]
		found, wanted := s.text(m.Found), s.text(m.Wanted)
		same := 0
		for same < min(len(found), len(wanted)) && found[same] == wanted[same] {
			same++
		}
		if max(len(found), len(wanted)) > maxValue && same > 2*leadIn {
			found, wanted = "…"+found[same-leadIn:], "…"+wanted[same-leadIn:]
		}
		m.Field, m.Found, m.Wanted = s.text(m.Field), shorten(found), shorten(wanted)
	}
	return list
}

func shorten(value string) string {
	if len(value) > maxValue {
		value = value[:maxValue-len("…")] + "…"
	}
	return strings.ToValidUTF8(value, "")
}
