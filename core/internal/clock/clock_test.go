package clock

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

// server answers after a delay, with a clock that is ahead.
type server struct{ ahead, delay time.Duration }

func (s server) RoundTrip(*http.Request) (*http.Response, error) {
	date := time.Now().Add(s.ahead).UTC().Format(http.TimeFormat)
	time.Sleep(s.delay)
	return &http.Response{Header: http.Header{"Date": {date}}, Body: http.NoBody}, nil
}

func TestTheClockFollowsOnlyARealDifference(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		defer known.Store(nil)
		offsetAfter := func(s server) time.Duration {
			response, err := Follow(s).RoundTrip(&http.Request{})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(response.Body.Close()).To(Succeed())
			return time.Until(Now())
		}
		time.Sleep(900 * time.Millisecond)
		g.Expect(offsetAfter(server{})).To(BeZero())
		g.Expect(offsetAfter(server{delay: time.Minute})).To(BeZero(), "a slow answer says nothing of the time")
		g.Expect(offsetAfter(server{ahead: time.Hour})).To(BeNumerically("~", time.Hour, time.Second))
		g.Expect(offsetAfter(server{ahead: -time.Hour})).To(BeNumerically("~", -time.Hour, time.Second))
		g.Expect(offsetAfter(server{ahead: -2 * time.Hour})).To(BeNumerically("<=", -2*time.Hour), "a clock that is put back is not left ahead")
	})
}
