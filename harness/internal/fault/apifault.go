package fault

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) apiFault(spec *scenario.APIFault) error {
	kind, err := a.kind(spec.Kind)
	if err != nil {
		return err
	}
	f := a.begin(kube.Fault{Kind: kind, HindersController: true}, "%s", describeAPIFault(spec))
	a.callDelay += spec.Delay
	var (
		seen      int
		intercept func()
		ended     bool
	)
	end := func() {
		if !ended {
			ended = true
			intercept()
			// Calls that it delayed are still under way, and other faults may have delayed them too.
			var underWay time.Duration
			if spec.Delay > 0 {
				underWay = a.callDelay
			}
			a.later(underWay, func() {
				a.callDelay -= spec.Delay
				f.heal()
			})
		}
	}
	intercept = a.cluster.Intercept(func(req *kube.Request) kube.Injection {
		if !matches(req, spec.Verb, kind, spec.Subresource) {
			return kube.Injection{}
		}
		if seen++; seen <= spec.Skip {
			return kube.Injection{}
		}
		f.takeEffect()
		if seen == spec.Skip+spec.Count {
			end()
		}
		return kube.Injection{Delay: spec.Delay, Err: injectedError(spec.Error, req), LostReply: spec.Error == scenario.LostReply}
	})
	if spec.For > 0 {
		a.later(spec.For, end)
	}
	return nil
}

// matches treats an empty verb, kind or subresource as a wildcard. Events and Leases match only if their kind is named.
func matches(req *kube.Request, verb kube.Verb, kind schema.GroupKind, subresource string) bool {
	got := req.Kind.GroupKind()
	return (verb == "" || req.Verb == verb) && (subresource == "" || req.Subresource == subresource) &&
		(got == kind || kind.Empty() && !kube.IsEventOrLease(got))
}

// injectedError makes the error for a call. It never sets Retry-After, so client-go passes the error on to the controller.
func injectedError(kind scenario.APIError, req *kube.Request) error {
	switch kind {
	case scenario.ServerError:
		return apierrors.NewInternalError(errors.New("injected fault"))
	case scenario.TooManyRequests:
		return apierrors.NewTooManyRequests("too many requests (injected fault)", 0)
	case scenario.Conflict:
		resource, _ := meta.UnsafeGuessKindToResource(req.Kind)
		return apierrors.NewConflict(resource.GroupResource(), req.Name, errors.New("injected fault"))
	case scenario.Forbidden:
		resource, _ := meta.UnsafeGuessKindToResource(req.Kind)
		return apierrors.NewForbidden(resource.GroupResource(), req.Name, errors.New("injected fault"))
	case scenario.LostReply:
		return apierrors.NewTimeoutError("the reply was lost (injected fault)", 0)
	}
	return nil
}

func describeAPIFault(spec *scenario.APIFault) string {
	words := []string{"the controller's", string(cmp.Or(spec.Verb, "API")), "calls"}
	if target := strings.Trim(spec.Kind+"/"+spec.Subresource, "/"); target != "" {
		words = append(words, "on", target)
	}
	var effects []string
	if spec.Delay > 0 {
		effects = append(effects, "take "+formatDuration(spec.Delay)+" longer")
	}
	if spec.Error == scenario.LostReply {
		effects = append(effects, "lose their replies")
	} else if spec.Error != "" {
		effects = append(effects, "fail with "+string(spec.Error))
	}
	words = append(words, strings.Join(effects, " and "))
	switch {
	case spec.Count == 1:
		words = append(words, "once")
	case spec.Count > 1:
		words = append(words, fmt.Sprintf("%d times", spec.Count))
	}
	if spec.For > 0 || spec.Count == 0 {
		words = append(words, lasting(spec.For))
	}
	if spec.Skip > 0 {
		words = append(words, fmt.Sprintf("after the first %d", spec.Skip))
	}
	return strings.Join(words, " ")
}
