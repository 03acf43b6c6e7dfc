// Package clock tells the API server's time. The operator compares the present with what the
// server has stamped, and it runs on a node, whose clock may be wrong.
package clock

import (
	"net/http"
	"sync/atomic"
	"time"
)

// tolerance is how far from the server's time the clock may be before it is set.
const tolerance = time.Second

// anchor is the server's time at one reading of the monotonic clock.
type anchor struct{ server, local time.Time }

var known atomic.Pointer[anchor]

// Now is this machine's time until Follow has seen an answer.
func Now() time.Time {
	if a := known.Load(); a != nil {
		return a.server.Add(time.Since(a.local))
	}
	return time.Now()
}

// Since is time.Since by this clock.
func Since(t time.Time) time.Duration { return Now().Sub(t) }

// Until is time.Until by this clock.
func Until(t time.Time) time.Duration { return t.Sub(Now()) }

// Follow sets the process's clock by the Date of each answer, so it suits a process that talks to one cluster.
func Follow(next http.RoundTripper) http.RoundTripper { return follower{next} }

type follower struct{ next http.RoundTripper }

func (f follower) RoundTrip(req *http.Request) (*http.Response, error) {
	sent := time.Now()
	response, err := f.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	date, unreadable := http.ParseTime(response.Header.Get("Date"))
	if unreadable != nil {
		return response, nil
	}
	// The date is cut to the second, and was written at some time during the call.
	now := Now().Round(0)
	switch earliest, latest := date, date.Add(time.Second+time.Since(sent)); {
	case now.Before(earliest.Add(-tolerance)):
		now = earliest
	case now.After(latest.Add(tolerance)):
		// It errs on the slow side, so that no soak ends and no window opens early.
		now = latest.Add(-time.Second)
	case known.Load() != nil:
		return response, nil
	}
	known.Store(&anchor{now, time.Now()})
	return response, nil
}

// WrappedRoundTripper lets client-go reach the connections beneath.
func (f follower) WrappedRoundTripper() http.RoundTripper { return f.next }
