package trace

import (
	"cmp"
	"fmt"
	"slices"
)

// Code is how much of the operator's source a campaign reached. It is sorted by file.
type Code []SourceFile

// SourceFile counts a file's branches. A branch is a line on which one of Go's coverage blocks begins.
type SourceFile struct {
	// Name is an import path and a file name.
	Name     string `json:"name"`
	Branches int    `json:"branches"`
	// Unreached lists the lines of the branches that no run entered, in order.
	Unreached []int `json:"unreached,omitempty"`
}

// With combines the coverage of two campaigns. Two versions of one file are kept separate.
func (c Code) With(other Code) Code {
	both := slices.Clone(c)
	for _, f := range other {
		i, found := slices.BinarySearchFunc(both, f, func(a, b SourceFile) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Branches, b.Branches))
		})
		if !found {
			both = slices.Insert(both, i, f)
			continue
		}
		both[i].Unreached = slices.DeleteFunc(slices.Clone(both[i].Unreached), func(line int) bool { return !slices.Contains(f.Unreached, line) })
	}
	return both
}

// Summary says how many branches no run reached. It is empty if nothing was measured.
func (c Code) Summary() string {
	if len(c) == 0 {
		return ""
	}
	unreached, all := 0, 0
	for _, f := range c {
		unreached, all = unreached+len(f.Unreached), all+f.Branches
	}
	return fmt.Sprintf("Of the operator's %d branches, %d were never reached.", all, unreached)
}

// Gaps lists the files with unreached branches. Files with the most reached branches come first, since a file that was
// hardly entered is usually a feature that no scenario uses.
func (c Code) Gaps() []SourceFile {
	gaps := slices.DeleteFunc(slices.Clone(c), func(f SourceFile) bool { return len(f.Unreached) == 0 })
	slices.SortStableFunc(gaps, func(a, b SourceFile) int {
		return cmp.Compare(b.Branches-len(b.Unreached), a.Branches-len(a.Unreached))
	})
	return gaps
}
