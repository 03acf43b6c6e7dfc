package admin

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
)

// String lays the report out for a terminal.
func (s Status) String() string {
	if len(s.Rollouts) == 0 {
		return "No rollouts found.\n"
	}
	parts := make([]string, len(s.Rollouts))
	for i := range s.Rollouts {
		parts[i] = s.Rollouts[i].heading() + s.Rollouts[i].table()
	}
	return strings.Join(parts, "\n")
}

func (r *RolloutStatus) heading() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s, revision %d, %d of %d nodes updated",
		r.Name, cmp.Or(r.Phase, "New"), r.Revision, r.UpdatedNodes, r.SelectedNodes)
	if r.FailedNodes > 0 {
		fmt.Fprintf(&text, ", %d failed", r.FailedNodes)
	}
	text.WriteString("\n")
	if !r.Observed {
		text.WriteString("  The operator has yet to see the latest spec.\n")
	}
	for _, c := range r.Conditions {
		progress := c.Type == v1alpha1.ConditionProgressing && r.Phase != v1alpha1.PhaseComplete
		if progress || c.Type == v1alpha1.ConditionConfigSynced && c.Status != metav1.ConditionTrue {
			fmt.Fprintf(&text, "  %s: %s\n", printable(c.Reason), printable(c.Message))
		}
	}
	if len(r.Pace) > 0 {
		fmt.Fprintf(&text, "  Pace: %s\n", printable(strings.Join(r.Pace, "; ")))
	}
	return text.String()
}

func (r *RolloutStatus) table() string {
	if len(r.Nodes) == 0 {
		return "  It selects no node.\n"
	}
	rows := []string{"  NODE\tSTAGE\tREVISION\tCORDONED\tWAITING FOR\n"}
	for _, n := range r.Nodes {
		stage, revision, cordoned := n.Stage, "-", "no"
		if n.Failed {
			stage += " (failed)"
		}
		if n.Revision > 0 {
			revision = strconv.FormatInt(n.Revision, 10)
		}
		if n.Cordoned {
			cordoned = "yes"
		}
		rows = append(rows, fmt.Sprintf("  %s\t%s\t%s\t%s\t%s\n", n.Name, printable(stage), revision, cordoned, cmp.Or(printable(n.Message), "-")))
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	// Writing to memory cannot fail.
	_, _ = table.Write([]byte(strings.Join(rows, "")))
	_ = table.Flush()
	return text.String()
}

// printable keeps text that a pod wrote from breaking a table or steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, strings.TrimSpace(text))
}
