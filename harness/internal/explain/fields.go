package explain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/reports/leadup"
	"github.com/quorate-dev/quorate/reports/words"
)

type document = map[string]any

// difference is a field with its old and new value. A value that is not set is nil.
type difference struct {
	path          string
	before, after any
	rank          int
}

// differences lists the fields that differ, the most informative first.
func differences(before, after document) []difference {
	found := slices.DeleteFunc(compare(before, after, ""), func(d difference) bool { return d.rank == words.Hidden })
	slices.SortStableFunc(found, func(a, b difference) int { return cmp.Compare(a.rank, b.rank) })
	return found
}

var (
	// When one of these fields is added or removed, its entries are listed separately.
	listedByEntry = regexp.MustCompile(`^\w*$|\.(annotations|labels|conditions)$`)
	plainName     = regexp.MustCompile(`^\w+$`)
)

func compare(before, after any, path string) (found []difference) {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	a, b := fieldsOf(before), fieldsOf(after)
	if a != nil && b != nil || (before == nil || after == nil) && listedByEntry.MatchString(path) {
		names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			found = append(found, compare(a[name], b[name], strings.TrimPrefix(path+name, "."))...)
		}
	}
	if len(found) == 0 {
		return []difference{{path, before, after, words.Rank(path, leadup.TextAt(after))}}
	}
	return found
}

// fieldsOf returns the fields of a map, a list of objects, or a string that holds JSON. Each key is the next segment of a
// path.
func fieldsOf(value any) document {
	fields := document{}
	switch v := value.(type) {
	case string:
		if !strings.HasPrefix(v, `{"`) || !json.Valid([]byte(v)) {
			return nil
		}
		// As floats, large numbers that differ could be equal.
		var inner document
		decoder := json.NewDecoder(strings.NewReader(v))
		if decoder.UseNumber(); decoder.Decode(&inner) != nil {
			return nil
		}
		return fieldsOf(inner)
	case document:
		for name, field := range v {
			if plainName.MatchString(name) {
				fields["."+name] = field
			} else {
				fields["["+name+"]"] = field
			}
		}
	case []any:
		for i, item := range v {
			entry, ok := item.(document)
			if !ok {
				return nil
			}
			name := cmp.Or(leadup.TextAt(entry, "name"), leadup.TextAt(entry, "type"), leadup.TextAt(entry, "key"))
			if name == "" || fields["["+name+"]"] != nil {
				name = fmt.Sprint(i)
			}
			fields["["+name+"]"] = entry
		}
	default:
		return nil
	}
	return fields
}

// values formats the old and new value. Long values are cut around their first difference, so that they do not look the
// same.
func (d difference) values(length int) (before, after string) {
	a, b := []rune(shown(d.before)), []rune(shown(d.after))
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if skip := same - length/3; skip > 0 && max(len(a), len(b)) > length {
		return "…" + clip(string(a[skip:]), length), "…" + clip(string(b[skip:]), length)
	}
	return clip(string(a), length), clip(string(b), length)
}

func (d difference) text(length int) string {
	before, after := d.values(length)
	return fmt.Sprintf("%s: %s → %s", flat(d.path), before, after)
}

func shown(value any) string {
	if value == nil {
		return "(unset)"
	}
	if text, ok := value.(string); ok && text != "" {
		return flat(text)
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // What was decoded can be encoded again.
	return flat(strings.TrimSpace(out.String()))
}
