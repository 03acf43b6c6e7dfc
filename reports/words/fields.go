package words

import (
	"encoding/json"
	"regexp"
)

// Hidden is the rank of a field whose change is not worth showing.
const Hidden = -1

// ranks orders the fields that differ between two states. The first row that matches a field's path and its new value applies.
var ranks = []struct {
	Path  *regexp.Regexp `json:"path,omitempty"`
	Value *regexp.Regexp `json:"value,omitempty"`
	Rank  int            `json:"rank"`
}{
	{Rank: Hidden, Path: regexp.MustCompile(`^metadata\.(resourceVersion|generation)$`)},
	{Rank: 0, Path: regexp.MustCompile(`^(spec\.unschedulable|status\.phase|metadata\.deletionTimestamp|status\.conditions\[Ready]\.status)$|\.stage$`)},
	{Rank: 5, Path: regexp.MustCompile(`(Time|Timestamp|At|\.uid|eneration|ID|IPs?)$`)},
	{Rank: 5, Value: regexp.MustCompile(`^\d{4}-\d\d-\d\dT[\d:.]+Z$`)},
	{Rank: 1, Path: regexp.MustCompile(`^(spec|data)|]\.status$`)},
	{Rank: 2, Path: regexp.MustCompile(`^status`)},
	// A whole label or annotation says more than a field inside one.
	{Rank: 3, Path: regexp.MustCompile(`^metadata\.(labels|annotations)\[[^\]]*]$`)},
	{Rank: 4},
}

// Ranks returns the table in JSON, for the page's script.
func Ranks() string {
	text, _ := json.Marshal(ranks) // Patterns and integers can always be encoded.
	return string(text)
}

// Rank is lowest for the most informative field. value is the field's new value if that is a string, and otherwise empty.
func Rank(path, value string) int {
	for _, row := range ranks {
		if (row.Path == nil || row.Path.MatchString(path)) && (row.Value == nil || row.Value.MatchString(value)) {
			return row.Rank
		}
	}
	return Hidden
}
