package explain

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Moment gives seconds from time zero as "1m15.012s". It rounds up, so
// that an event has happened by the time that is printed beside it.
func Moment(seconds float64) string {
	if seconds < 0 {
		return "set-up"
	}
	ms := int64(math.Ceil(min(seconds, 1e12)*1000 - 1e-4))
	text := fmt.Sprintf("%d.%03ds", ms/1000%60, ms%1000)
	if ms >= 60_000 {
		text = fmt.Sprintf("%dm%s", ms/60_000%60, text)
	}
	if ms >= 3_600_000 {
		text = fmt.Sprintf("%dh%s", ms/3_600_000, text)
	}
	return text
}

func when(seconds float64) string {
	if seconds < 0 {
		return "during set-up"
	}
	return "at " + Moment(seconds)
}

// ParseMoment reads a time after time zero: a duration, or a number of seconds.
func ParseMoment(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, errors.New("want a time after the end of set-up, such as 75s or 1m15.5s")
	}
	return d, nil
}

// Line formats a row of a timeline or a log. Continuation lines are indented, so that they cannot be mistaken for rows.
func Line(seconds float64, tag, text string) string {
	const indent = "\n                          "
	return fmt.Sprintf("%12s  %-10s  %s", Moment(seconds), flat(tag), strings.ReplaceAll(Printable(strings.TrimRight(text, "\r\n")), "\n", indent))
}

// Printable replaces control characters, so that users' text cannot affect a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func flat(text string) string { return strings.ReplaceAll(Printable(text), "\n", `\n`) }

func clip(text string, length int) string {
	if short := fmt.Sprintf("%.*s", length, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
