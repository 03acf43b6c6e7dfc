// Package setting tells what a field of a custom resource is for, from its name.
package setting

import (
	"slices"
	"strings"
)

// NamesSize reports whether a field may say how many members something has.
func NamesSize(name string) bool {
	return slices.ContainsFunc([]string{"replicas", "size", "members", "instances", "count", "nodes", "servers"},
		func(word string) bool { return strings.HasSuffix(strings.ToLower(name), word) })
}

// NamesStop reports whether a field may say that all members are to stop.
func NamesStop(name string) bool {
	return slices.ContainsFunc([]string{"suspend", "stop", "hibernat", "shutdown"},
		func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
}

// Protects reports whether a field, with that value, may ask the operator to leave an object as it is.
func Protects(name, value string) bool {
	return strings.HasPrefix(value, "DoNot") || value == "true" && slices.ContainsFunc([]string{"protect", "prevent", "pause", "unmanaged"},
		func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
}
