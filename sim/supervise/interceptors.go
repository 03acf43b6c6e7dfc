package supervise

import (
	"slices"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Interceptors are the faults on the controller's calls. The zero value has none.
type Interceptors struct{ list []*decider }

type decider struct {
	decide func(*kube.Request) kube.Injection
}

// Add implements kube.Controller's Intercept.
func (s *Interceptors) Add(decide func(*kube.Request) kube.Injection) (heal func()) {
	d := &decider{decide}
	s.list = append(s.list, d)
	return func() {
		// An interceptor may heal itself while the list is being walked.
		s.list = slices.DeleteFunc(slices.Clone(s.list), func(o *decider) bool { return o == d })
	}
}

// Inject consults the interceptors about a call.
func (s *Interceptors) Inject(req *kube.Request) (sum kube.Injection) {
	for _, d := range s.list {
		in := d.decide(req)
		if sum.Delay += in.Delay; in.Err != nil {
			sum.Err, sum.LostReply = in.Err, in.LostReply
			break
		}
	}
	return sum
}
