package core_test

import (
	"encoding/json"
	"reflect"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// These values were computed by release a9184bf, and are on its users' nodes. A change to one would interrupt them all.
var _ = Describe("the digest of a revision", func() {
	DescribeTable("is what it has always been for an installer",
		func(want, installer string) {
			var program v1alpha1.Program
			Expect(json.Unmarshal([]byte(installer), &program)).To(Succeed())
			Expect(nodestate.ContentOf(program, nil).Installer).To(Equal(want))
		},
		Entry(nil, "1466cf82a0d6339e", `{"image":"example.test/installer:v1"}`),
		Entry(nil, "159c48e777a469da", `{"image":"i:1","command":["sh","-c"],"args":["a <b> & é"],"env":[{"name":"A","value":"1"},{"name":"EMPTY"}]}`),
		Entry(nil, "9088a90db03c1e43", `{"image":"i:1","env":[{"name":"N","valueFrom":{"fieldRef":{"apiVersion":"v1","fieldPath":"spec.nodeName"}}}]}`),
		Entry(nil, "7063828e5b7992ce", `{"image":"i:1","env":[{"name":"M","valueFrom":{"resourceFieldRef":{"resource":"limits.memory"}}}]}`),
		Entry(nil, "a8128fbf866d977a", `{"image":"i:1","env":[{"name":"M","valueFrom":{"resourceFieldRef":{"containerName":"c","resource":"limits.memory","divisor":"1024Ki"}}}]}`),
		Entry(nil, "65cd7ac434887560", `{"image":"i:1","env":[{"name":"C","valueFrom":{"configMapKeyRef":{"name":"c","key":"k","optional":false}}},{"name":"S","valueFrom":{"secretKeyRef":{"key":"k"}}}]}`),
		Entry(nil, "4542b2eaa931ffa0", `{"image":"i:1","env":[{"name":"F","valueFrom":{"fileKeyRef":{"volumeName":"v","path":"p","key":"k","optional":true}}},{"name":"X","valueFrom":{}}]}`),
	)

	It("is what it has always been for a config key", func() {
		Expect(nodestate.ContentOf(v1alpha1.Program{}, map[string]string{"k": "workers=4"}).Config).To(HaveKeyWithValue("k", "baf74bbe9cf7f410"))
	})

	DescribeTable("covers each field that it should; a new one belongs in nodestate/digest.go",
		func(kind reflect.Type, fields int) { Expect(kind.NumField()).To(Equal(fields)) },
		Entry(nil, reflect.TypeFor[v1alpha1.Program](), 4),
		Entry(nil, reflect.TypeFor[corev1.EnvVar](), 3),
		Entry(nil, reflect.TypeFor[corev1.EnvVarSource](), 5),
	)
})
