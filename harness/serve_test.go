package harness_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/internal/cli"
	"github.com/quorate-dev/quorate/harness/internal/controlplane/assets"
)

// greeter logs a value before it puts that in a Secret, and reports an Event.
var greeter = harness.Operator{Name: "greeter", Setup: func(_ context.Context, mgr ctrl.Manager) error {
	events := mgr.GetEventRecorder("greeter")
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		var settings corev1.ConfigMap
		if err := mgr.GetClient().Get(ctx, req.NamespacedName, &settings); err != nil || req.Name != "a" {
			return ctrl.Result{}, nil //nolint:nilerr // It is gone.
		}
		logf.FromContext(ctx).Info("greeting", "with", "made-up-value")
		fmt.Println("printed \x1b[2J too")
		events.Eventf(&settings, nil, corev1.EventTypeNormal, "Greeted", "Greet", "hello")
		return ctrl.Result{}, mgr.GetClient().Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: "app", Name: "own"}, Data: map[string][]byte{"own": []byte("made-up-value"), "pin": []byte("x7z")},
		})
	}))
}}

// served is a replay that is being served.
type served struct {
	kubeconfig, home string
	output           *gbytes.Buffer
	// stop interrupts the command, and returns its status.
	stop func() cli.Status
}

func startServing(args ...string) *served {
	GinkgoHelper()
	ctx, interrupt := context.WithCancel(context.Background())
	s, ended := &served{home: GinkgoT().TempDir(), output: gbytes.NewBuffer()}, make(chan struct{})
	args = append([]string{"quorate", "replay", "--out", GinkgoT().TempDir()}, args...)
	var status cli.Status
	go func() {
		defer close(ended)
		status = cli.Execute(ctx, args, s.output, s.output, greeter)
		_ = s.output.Close()
	}()
	s.stop = func() cli.Status {
		interrupt()
		<-ended
		return status
	}
	DeferCleanup(func() { _ = s.stop() })
	Eventually(s.output).WithTimeout(15 * time.Minute).Should(gbytes.Say("Press Ctrl-C"))
	s.kubeconfig = regexp.MustCompile(`KUBECONFIG=(\S+)`).FindStringSubmatch(string(s.output.Contents()))[1]
	return s
}

// kubectl has a home of its own, and so no other cluster to fall back on.
func (s *served) kubectl(args string) (string, error) {
	GinkgoHelper()
	paths, err := assets.Find(assets.Kubectl)
	Expect(err).NotTo(HaveOccurred())
	cmd := exec.Command(paths[assets.Kubectl], append([]string{"--kubeconfig", s.kubeconfig}, strings.Fields(args)...)...)
	cmd.Env = []string{"HOME=" + s.home}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (s *served) shows(args string) string {
	GinkgoHelper()
	output, err := s.kubectl(args)
	Expect(err).NotTo(HaveOccurred(), output)
	return output
}

func (s *served) refuses(args string) string {
	GinkgoHelper()
	output, err := s.kubectl(args)
	Expect(err).To(HaveOccurred(), output)
	return output
}

func (s *served) keepsSecrets() {
	GinkgoHelper()
	everything := s.shows("get secrets,configmaps,gadgets,pods,statefulsets,controllerrevisions -n app -o yaml") + s.shows("logs the-operator")
	Expect(everything).To(And(MatchRegexp(`quote: it is \(redacted \d\)`), MatchRegexp(`address: db\?k=\(redacted \d\)`), ContainSubstring("pin: ")))
	for _, value := range []string{"hunter2-hunter2", "made-up-value", "x7z"} {
		Expect(everything).NotTo(Or(ContainSubstring(value), ContainSubstring("%s", base64.StdEncoding.EncodeToString([]byte(value)))))
	}
}

var _ = Describe("replay --serve", Ordered, ContinueOnFailure, func() {
	var s *served
	BeforeAll(func() { s = startServing("testdata/gadgets.yaml", "--until", "75s", "--serve") })

	It("gives kubectl tables, with a CRD's own columns and the ages of that moment", func() {
		Expect(s.shows("get gd -n app")).To(MatchRegexp(`^NAME +SIZE +AGE\ng +3 +7[56]s\n$`))
		Expect(s.shows("get gadget g -n app -o wide")).To(MatchRegexp(`SIZE +ADDRESS +AGE\ng +3 +db\?k=`))
		Expect(s.shows("get all -n app")).To(MatchRegexp(`pod/db-0 +1/1 +Running +0 +7[56]s\n(?s:.*)statefulset.apps/db +1/1 +7[56]s`))
		Expect(s.shows("get no")).To(MatchRegexp(`worker-0 +Ready,SchedulingDisabled +edge `))
		Expect(s.shows("get jobs -n app")).To(MatchRegexp(`queue +Suspended +0/1 of 3 `))
		Expect(s.shows("get events -n app --sort-by .metadata.name")).To(MatchRegexp(`7[456]s +Normal +Greeted +configmap/a +hello`))
		Expect(s.shows("get pods -A -l app=other")).To(ContainSubstring("No resources found"))
	})

	It("has a table for every kind that it lists", func() {
		kinds := strings.Fields(s.shows("api-resources --verbs watch -o name"))
		Expect(s.shows("get -A -o wide " + strings.Join(kinds, ","))).To(MatchRegexp(`service/kubernetes +ClusterIP +10.96.0.1 +<none> +443/TCP`))
	})

	It("answers describe and logs", func() {
		Expect(s.shows("describe configmap a -n app")).To(MatchRegexp(`Normal +Greeted +\d+[sm]\S* +greeter +hello`))
		Expect(s.shows("describe node worker-0")).To(MatchRegexp(`Unschedulable: +true(?s:.*) db-0 .* \d+[sm]\S*\n`))
		Expect(s.shows("logs the-operator --tail 2 --timestamps")).To(MatchRegexp(`^2000-01-01T\S+ greeting .*\n2000-01-01T\S+ printed [^\x1b]\[2J too\n$`))
		Expect(s.shows("logs the-operator --since 1m")).To(BeEmpty())
		Expect(s.refuses("logs db-0 -n app")).To(ContainSubstring("has no log, since Quorate only models it"))
	})

	It("hides what a trace hides", func() { s.keepsSecrets() })

	It("refuses writes", func() {
		for _, write := range []string{"delete gadget g", "label pod db-0 a=b", "create configmap b", "scale sts db --replicas 2", "exec db-0 -- ls"} {
			Expect(s.refuses("-n app " + write)).To(MatchRegexp("forbidden: this is a read-only copy"))
		}
		Expect(s.shows("get gadget/g pod/db-0 -n app --show-labels")).NotTo(ContainSubstring("a=b"))
	})

	It("listens on loopback, and refuses callers without the token", func() {
		Expect(s.refuses("get pods --token guess")).To(ContainSubstring("Unauthorized"))
		config, err := clientcmd.BuildConfigFromFlags("", s.kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		Expect(config.Host).To(HavePrefix("https://127.0.0.1:"))
		Expect(string(s.output.Contents())).NotTo(ContainSubstring(config.BearerToken))
		anonymous, err := rest.HTTPClientFor(rest.AnonymousClientConfig(config))
		Expect(err).NotTo(HaveOccurred())
		for _, path := range []string{"/version", "/api/v1/secrets"} {
			Expect(anonymous.Get(config.Host + path)).To(HaveHTTPStatus(http.StatusUnauthorized)) //nolint:bodyclose // The server is about to close.
		}
	})

	It("keeps the kubeconfig private, and removes it when interrupted", func() {
		Expect(os.Stat(s.kubeconfig)).To(HaveField("Mode()", os.FileMode(0o600)))
		Expect(s.stop()).To(Equal(cli.NoVerdict))
		Expect(s.kubeconfig).NotTo(BeAnExistingFile())
	})
})

var _ = It("replay --hold serves a run on envtest in the same way", func() {
	s := startServing("testdata/gadgets.yaml", "--until", "2s", "--hold", "--logs")
	Expect(string(s.output.Contents())).To(MatchRegexp(`(?s)log +#\d+ greeting.*--backend envtest`))
	Expect(s.shows("get gd -n app")).To(MatchRegexp(`^NAME +SIZE +AGE\ng +3 +\d+s\n$`))
	// Only a real server stores its default roles.
	Expect(s.shows("get clusterroles")).To(ContainSubstring("cluster-admin"))
	Expect(s.refuses("delete gadget g -n app")).To(ContainSubstring("read-only"))
	s.keepsSecrets()
})
