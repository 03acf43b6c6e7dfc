// Package crontab reads the schedules of CronJobs, with the parser that Kubernetes uses.
package crontab

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // A run must not depend on the machine's zone files.

	"github.com/robfig/cron/v3"
)

// Schedule is when a CronJob is due.
type Schedule struct {
	ticks cron.Schedule
	zone  *time.Location
}

// Zone reads a CronJob's timeZone. The default is the controller manager's zone, which is UTC.
func Zone(name *string) (*time.Location, error) {
	switch {
	case name == nil:
		return time.UTC, nil
	case *name == "" || strings.EqualFold(*name, "Local"):
		return nil, errors.New("timeZone must name a zone of the IANA database")
	}
	return time.LoadLocation(*name)
}

// Parse reads a schedule.
func Parse(text string, zone *time.Location) (Schedule, error) {
	// The parser panics on a zone with nothing after it.
	if strings.Contains(text, "TZ=") && !strings.Contains(text, " ") {
		return Schedule{}, errors.New("the schedule has only a time zone")
	}
	ticks, err := cron.ParseStandard(text)
	return Schedule{ticks, zone}, err
}

// Next returns the first tick after a time, or zero if there is none.
func (s Schedule) Next(after time.Time) time.Time { return s.ticks.Next(after.In(s.zone)) }

// Latest returns the last tick after since that is due by now, or zero if there is none.
func (s Schedule) Latest(since, now time.Time) (tick time.Time) {
	due := func(t time.Time) bool { return !t.IsZero() && !t.After(now) }
	if first := s.Next(since); due(first) && due(s.Next(first)) {
		// Years of ticks may have been missed, so the search begins near the end.
		for back := time.Minute; back > 0 && now.Add(-back).After(since); back *= 2 {
			if due(s.Next(now.Add(-back))) {
				since = now.Add(-back)
			}
		}
	}
	for next := s.Next(since); due(next); next = s.Next(next) {
		tick = next
	}
	return tick
}
