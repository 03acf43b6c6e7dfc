package supervise

import (
	"regexp"
	"strconv"

	"github.com/quorate-dev/quorate/sim/kube"
)

// reconcileFailed is the message with which controller-runtime logs a reconcile's error.
const reconcileFailed = "Reconciler error"

// loggedField matches a field in JSON and in klog's format.
var loggedField = regexp.MustCompile(`[\s{,]"?(controller|namespace|name|error|err)(?:": ?|=)("(?:[^"\\]|\\.)*")`)

func failureIn(entry string) *kube.LoggedFailure {
	f := &kube.LoggedFailure{}
	into := map[string]*string{"controller": &f.Controller, "namespace": &f.Request.Namespace, "name": &f.Request.Name, "error": &f.Error, "err": &f.Error}
	for _, m := range loggedField.FindAllStringSubmatch(entry, -1) {
		*into[m[1]], _ = strconv.Unquote(m[2])
	}
	return f
}
