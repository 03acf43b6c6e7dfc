package wire

import (
	"fmt"
	"io"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
)

// sizeLimit is the largest body that a real server reads.
const sizeLimit = 3 << 20

// parse sets the exchange's call. The options matter only to lists and watches.
func (x *exchange) parse(info *request.RequestInfo) (options *internalversion.ListOptions, err error) {
	if x.call, options, err = kubehttp.Parse(x.http, info, x.traits.Kind); err != nil || x.call.Verb == kube.Get {
		return options, err
	}
	var body []byte
	if x.http.Body != nil {
		if body, err = io.ReadAll(io.LimitReader(x.http.Body, sizeLimit+1)); err != nil {
			return nil, fmt.Errorf("reading the body of %s: %w", x.call, err)
		}
	}
	if len(body) > sizeLimit {
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", sizeLimit))
	}
	// Custom resources and strict validation need the fields exactly as they were sent.
	typed := !x.traits.Custom && x.call.FieldValidation != metav1.FieldValidationStrict
	return options, x.bodies.Parse(x.call, x.http, body, typed)
}
