// Package certmanager stands in for cert-manager: it issues Certificates and injects their authorities.
package certmanager

import "github.com/quorate-dev/quorate/sim/kube"

// Start runs the model on the cluster's loop.
func Start(_ kube.API, _ kube.Clock, fail func(error), _ func(string)) {
	fail(kube.NotModelled("cert-manager"))
}
