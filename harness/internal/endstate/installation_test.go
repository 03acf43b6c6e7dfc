package endstate_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/endstate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

var _ = DescribeTable("The endings of a packaged operator",
	func(differing func(variant string) client.Object, same bool) {
		op := &plugin.Operator{Packaged: &plugin.Packaged{Binaries: supervise.Binaries{Parts: []supervise.Part{
			{Key: kube.Key{Namespace: "system", Name: "operator"}, Selector: labels.SelectorFromSet(labels.Set{"app": "operator"})},
		}}}}
		end := func(variant string) *endstate.Ending {
			var world kube.Store
			history := endstate.NewHistory(op, endstate.Steps{})
			for _, obj := range []client.Object{podOf("operator", "operator-"+variant), differing(variant)} {
				world.Put(kube.KeyOf(obj), obj)
				history.Observe(&kube.Change{Key: kube.KeyOf(obj), New: obj})
			}
			return history.End(&world, nil)
		}
		Expect(endstate.NewBaseline(end("one")).Compare(end("two")) == nil).To(Equal(same))
	},
	Entry("may differ in its certificate", func(v string) client.Object { return secretOf("certs", "-----BEGIN "+v) }, true),
	Entry("but not in other values of that Secret", func(v string) client.Object { return secretOf("certs", v) }, false),
	Entry("nor in another certificate", func(v string) client.Object { return secretOf("other", "-----BEGIN "+v) }, false),
	Entry("nor in another pod of its namespace", func(v string) client.Object { return podOf("agent", v) }, false),
)

func podOf(app, name string) *corev1.Pod {
	return &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: name, Labels: labels.Set{"app": app}},
		Spec: corev1.PodSpec{Volumes: []corev1.Volume{{VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "certs"}}}}},
	}
}

func secretOf(name, value string) *corev1.Secret {
	return &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: name},
		Data: map[string][]byte{"tls.crt": []byte(value)},
	}
}
