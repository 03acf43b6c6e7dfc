package supervise

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestSupervise(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Supervision")
}

var _ = DescribeTable("A reconcile's error is read from a log", func(entry string) {
	f := failureIn(entry)
	Expect([]string{f.Controller, f.Request.String(), f.Error}).To(HaveExactElements("widget", "shop/demo", `secrets "login" already exists`))
},
	Entry("in JSON", `{"level":"error","msg":"Reconciler error","controller":"widget","controllerKind":"Widget","Widget":{"name":"demo","namespace":"shop"},`+
		`"namespace":"shop","name":"demo","error":"secrets \"login\" already exists"}`),
	Entry("in zap's console format", "2000-01-01T00:00:00Z\tERROR\tReconciler error\t"+
		`{"controller": "widget", "namespace": "shop", "name": "demo", "error": "secrets \"login\" already exists"}`+"\nmain.main\n\tmain.go:1"),
	Entry("in klog's", `E0101 00:00:00.000000       1 controller.go:316] "Reconciler error" err="secrets \"login\" already exists" controller="widget" namespace="shop" name="demo"`),
)
