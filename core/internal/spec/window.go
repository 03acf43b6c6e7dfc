package spec

import (
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
)

const minutesPerDay = 24 * 60

// Windows are the times at which a node may be started, drained or interrupted. With none, any time is.
type Windows []window

type window struct {
	days []time.Weekday
	// start and end are minutes after midnight.
	start, end int
	zone       *time.Location
}

func parseWindow(in v1alpha1.Window) (w window, err error) {
	if in.TimeZone == "Local" {
		return w, fmt.Errorf("the time zone %q depends on where the operator runs; name one", in.TimeZone)
	}
	if w.zone, err = time.LoadLocation(in.TimeZone); err != nil {
		return w, err
	}
	if w.start, err = parseClock(in.Start); err != nil {
		return w, err
	}
	if w.end, err = parseClock(in.End); err != nil {
		return w, err
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		named := func(d v1alpha1.Day) bool { return strings.HasPrefix(day.String(), string(d)) }
		if len(in.Days) == 0 || slices.ContainsFunc(in.Days, named) {
			w.days = append(w.days, day)
		}
	}
	return w, nil
}

func parseClock(text string) (int, error) {
	if text == "24:00" {
		return minutesPerDay, nil
	}
	t, err := time.Parse("15:04", text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a time of day such as 22:30", text)
	}
	return t.Hour()*60 + t.Minute(), nil
}

// open goes by what the clock on the wall reads, so an hour that daylight
// saving skips is never open, and one that it repeats is open twice.
func (w window) open(t time.Time) bool {
	if len(w.days) == 0 {
		// It could not be parsed.
		return false
	}
	t = t.In(w.zone)
	minute := t.Hour()*60 + t.Minute()
	today := slices.Contains(w.days, t.Weekday())
	if w.start < w.end {
		return today && w.start <= minute && minute < w.end
	}
	yesterday := slices.Contains(w.days, (t.Weekday()+6)%7)
	return (today && minute >= w.start) || (yesterday && minute < w.end)
}

// Open reports whether t is within one of them.
func (ws Windows) Open(t time.Time) bool {
	return len(ws) == 0 || slices.ContainsFunc(ws, func(w window) bool { return w.open(t) })
}

// OpensWithin returns the time from now until a window opens, or zero if none does within the horizon.
func (ws Windows) OpensWithin(now time.Time, horizon time.Duration) time.Duration {
	for t := now.Truncate(time.Minute).Add(time.Minute); t.Sub(now) <= horizon; t = t.Add(time.Minute) {
		if ws.Open(t) {
			return t.Sub(now)
		}
	}
	return 0
}
