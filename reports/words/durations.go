package words

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Duration writes a duration exactly, and as people do: "1h", not "1h0m0s".
func Duration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	return strings.Replace(s, "h0m", "h", 1)
}

// Span rounds seconds to a few digits: "0.25ms", "40ms", "5.02s", "2m14s" or "1h". The function span in
// reports/assets/words.js does the same.
func Span(seconds float64) string {
	const year = 365 * 24 * 3600
	d := time.Duration(math.Round(seconds*1e6)) * time.Microsecond
	switch {
	case seconds >= year:
		return fmt.Sprintf("%.1f years", seconds/year)
	case seconds >= 60:
		return Duration(d.Round(time.Second))
	case seconds >= 1:
		return Duration(d.Round(10 * time.Millisecond))
	case seconds >= 0.01 || d < 5*time.Microsecond:
		return Duration(d.Round(time.Millisecond))
	}
	return fmt.Sprintf("%gms", float64(d.Round(10*time.Microsecond))/1e6)
}
