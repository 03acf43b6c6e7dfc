package differential_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/quorate-dev/quorate/harness/internal/controlplane"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/pki"
)

const defaultsFile = "../../../sim/internal/apiserver/rbac/defaults.json"

// defaultPolicy spells out a fresh server's roles and bindings as the simulator's file does.
func defaultPolicy(ctx context.Context, config *rest.Config) string {
	type rule = json.RawMessage
	var lines []string
	for _, kind := range []string{"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"} {
		var list struct {
			Items []struct {
				Metadata                 metav1.ObjectMeta
				Rules, Subjects          []rule
				AggregationRule, RoleRef rule
			}
		}
		check(json.Unmarshal(must(kubernetes.NewForConfigOrDie(config).RbacV1().RESTClient().Get().Resource(kind+"s").
			SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)), &list))
		for _, item := range list.Items {
			if item.AggregationRule != nil {
				item.Rules = nil
			}
			if kind != "ClusterRole" {
				item.Metadata.Labels = nil
			}
			lines = append(lines, string(must(json.Marshal(struct {
				Kind        string            `json:"kind"`
				Namespace   string            `json:"namespace,omitempty"`
				Name        string            `json:"name"`
				Labels      map[string]string `json:"labels,omitempty"`
				Rules       []rule            `json:"rules,omitempty"`
				Aggregation rule              `json:"aggregationRule,omitempty"`
				Role        rule              `json:"roleRef,omitempty"`
				Subjects    []rule            `json:"subjects,omitempty"`
			}{kind, item.Metadata.Namespace, item.Metadata.Name, item.Metadata.Labels, item.Rules, item.AggregationRule, item.RoleRef, item.Subjects}))))
		}
	}
	return "[\n" + strings.Join(lines, ",\n") + "\n]\n"
}

func requestFor(verb kube.Verb, obj client.Object) *kube.Request {
	obj = obj.DeepCopyObject().(client.Object)
	kind := must(apiutil.GVKForObject(obj, clientscheme.Scheme))
	obj.GetObjectKind().SetGroupVersionKind(kind)
	return &kube.Request{Verb: verb, Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName(), Object: obj}
}

func (w *policyWrite) request() *kube.Request {
	req := requestFor(kube.Verb(w.Verb), w.Object)
	req.User, req.DryRun = w.User, true
	switch w.Verb {
	case "patch":
		req.PatchType, req.Patch, req.Object, req.FieldManager, req.Force = types.ApplyPatchType, must(json.Marshal(req.Object)), nil, "tester", true
	case "finalize":
		req.Verb, req.PatchType, req.Patch, req.Object = kube.Patch, types.MergePatchType, jsonf(`{"metadata":{"finalizers":["example.com/held"]}}`), nil
	}
	return req
}

// doer is either server. It makes a request as its User, or as an administrator.
type doer func(*kube.Request) (kube.Response, error)

func (do doer) review(a kube.Access) authorizationv1.SubjectAccessReviewStatus {
	spec := authorizationv1.SubjectAccessReviewSpec{User: a.User, Groups: kube.GroupsOf(a.User)}
	if a.Path != "" {
		spec.NonResourceAttributes = &authorizationv1.NonResourceAttributes{Verb: a.Verb, Path: a.Path}
	} else {
		spec.ResourceAttributes = &authorizationv1.ResourceAttributes{Verb: a.Verb, Group: a.Group, Resource: a.Resource, Subresource: a.Subresource, Namespace: a.Namespace, Name: a.Name}
	}
	return must(do(requestFor(kube.Create, &authorizationv1.SubjectAccessReview{Spec: spec}))).Object.(*authorizationv1.SubjectAccessReview).Status
}

func (do doer) all(verb kube.Verb, objects ...client.Object) {
	for _, obj := range objects {
		must(do(requestFor(verb, obj)))
	}
}

// missingRole is sorted out of messages, since a real server finds bindings in no fixed order.
var missingRole = regexp.MustCompile(`[a-z]*\.rbac\.authorization\.k8s\.io "[^"]*" not found`)

func answerOf(err error) string {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return fmt.Sprint(err)
	}
	s := refusal.ErrStatus
	if s.Code == http.StatusUnprocessableEntity {
		s.Message = ""
	}
	missing := slices.Sorted(slices.Values(missingRole.FindAllString(s.Message, -1)))
	if s.Details == nil {
		s.Details = &metav1.StatusDetails{}
	}
	return fmt.Sprintf("%d %s %q %q %q %s %q", s.Code, s.Reason, s.Details.Group, s.Details.Kind, s.Details.Name, missingRole.ReplaceAllString(s.Message, "..."), missing)
}

// answers has a line for each access, for its review, and for each write.
func (c *policyCase) answers(do doer, authorize func(kube.Access) error) (lines []string) {
	for _, a := range c.Accesses {
		lines = append(lines, fmt.Sprintf("%+v: reviewed %t: %s", a, do.review(a).Allowed, answerOf(authorize(a))))
	}
	for i := range c.Writes {
		_, err := do(c.Writes[i].request())
		lines = append(lines, fmt.Sprintf("%s: %s", must(json.Marshal(c.Writes[i])), answerOf(err)))
	}
	return lines
}

// policyRig is a real API server with the controller that aggregates roles.
type policyRig struct {
	config  *rest.Config
	catalog *sim.Catalog
	users   map[string]*remote
	markers int
}

func (r *policyRig) as(user string) *remote {
	if r.users[user] == nil {
		config := rest.CopyConfig(r.config)
		config.Impersonate.UserName = user
		r.users[user] = newRemote(context.Background(), config, r.catalog, runtime.ContentTypeJSON)
	}
	return r.users[user]
}

func (r *policyRig) do(req *kube.Request) (kube.Response, error) { return r.as(req.User).Do(req) }

// authorize makes a request that can change nothing, and keeps only a refusal by RBAC.
func (r *policyRig) authorize(a kube.Access) error {
	url := a.Path
	if url == "" {
		if url = path.Join("/apis", a.Group, "v1"); a.Group == "" {
			url = "/api/v1"
		}
		if a.Namespace != "" {
			url = path.Join(url, "namespaces", a.Namespace)
		}
		url = path.Join(url, a.Resource, a.Name, a.Subresource)
	}
	methods := map[string]string{"create": http.MethodPost, "update": http.MethodPut, "list": http.MethodGet, "watch": http.MethodGet, "deletecollection": http.MethodDelete}
	method, found := methods[a.Verb]
	if !found {
		method = strings.ToUpper(a.Verb)
	}
	req := r.as(a.User).client.Verb(method).AbsPath(url).MaxRetries(0).Param("dryRun", "invalid")
	if a.Verb == "watch" {
		req.Param("watch", "true").Param("resourceVersionMatch", "invalid")
	}
	if err := req.Do(context.Background()).Error(); apierrors.IsForbidden(err) {
		return err
	}
	return nil
}

// settle waits until the authorizer's caches of all four kinds show what has been written.
func (r *policyRig) settle() {
	GinkgoHelper()
	r.markers++
	name := fmt.Sprint("marker", r.markers)
	global, local, subjects := metav1.ObjectMeta{Name: name}, metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault}, []rbacv1.Subject{{Kind: "User", Name: name}}
	may := func(verb string) []rbacv1.PolicyRule {
		return []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{name}, Verbs: []string{verb}}}
	}
	doer(r.do).all(kube.Create,
		&rbacv1.Role{ObjectMeta: local, Rules: may("get")}, &rbacv1.RoleBinding{ObjectMeta: local, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}},
		&rbacv1.ClusterRole{ObjectMeta: global, Rules: may("list")}, &rbacv1.ClusterRoleBinding{ObjectMeta: global, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}})
	for _, verb := range []string{"get", "list"} {
		Eventually(doer(r.do).review).WithArguments(kube.Access{User: name, Verb: verb, Resource: name, Namespace: local.Namespace}).
			WithTimeout(time.Minute).Should(HaveField("Allowed", true))
	}
}

func groundwork() []client.Object {
	return append(standingPolicy(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: home}}, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: away}})
}

// onSim authorizes each user's call first, as the simulator does for a binary.
func (r *policyRig) onSim(f func(doer, sim.Cluster)) {
	GinkgoHelper()
	Expect(sim.Run(context.Background(), sim.Config{Catalog: r.catalog, NoModels: true}, func(c sim.Cluster) error {
		do := doer(func(req *kube.Request) (kube.Response, error) {
			resource := must(c.Mapper().RESTMapping(req.Kind.GroupKind())).Resource
			a := kube.Access{User: req.User, Verb: string(req.Verb), Group: resource.Group, Resource: resource.Resource, Namespace: req.Namespace}
			if req.Verb != kube.Create {
				a.Name = req.Name
			}
			if err := c.Authorize(a); req.User != "" && err != nil {
				return kube.Response{}, err
			}
			return c.Do(req)
		})
		do.all(kube.Create, groundwork()...)
		f(do, c)
		return nil
	})).To(Succeed())
}

var _ = Describe("RBAC", Ordered, ContinueOnFailure, Label("api"), func() {
	var r *policyRig
	var defaults string
	BeforeAll(func(ctx context.Context) {
		plane, err := controlplane.Start(ctx, controlplane.Options{
			APIServerFlags:    map[string]string{"service-account-issuer": pki.Issuer},
			ControllerManager: true, ControllerManagerFlags: map[string]string{"controllers": "clusterrole-aggregation,garbagecollector"},
		})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(plane.Stop)
		defaults = defaultPolicy(ctx, plane.Config)
		r = &policyRig{config: plane.Config, catalog: must(sim.NewCatalog(apiScheme(), nil)), users: map[string]*remote{}}
		doer(r.do).all(kube.Create, groundwork()...)
		for _, name := range []string{"admin", "gathered"} {
			Eventually(r.as("").Get).WithArguments(kube.Key{Kind: rbacv1.SchemeGroupVersion.WithKind("ClusterRole").GroupKind(), Name: name}).
				WithTimeout(time.Minute).Should(HaveField("Rules", ContainElement(HaveField("Resources", ConsistOf("extras")))))
		}
	})

	It("has the default roles and bindings of a real server", func() {
		if os.Getenv("QUORATE_REWRITE_DEFAULTS") != "" {
			Expect(os.WriteFile(defaultsFile, []byte(defaults), 0o600)).To(Succeed())
		}
		Expect(cmp.Diff(defaults, string(must(os.ReadFile(defaultsFile))))).To(BeEmpty(), "set $QUORATE_REWRITE_DEFAULTS to take the real server's")
	})

	It("decides drawn accesses and writes of policy as a real server does", func() {
		var all []string
		for seed := 1; seed <= max(20, setting("QUORATE_SEQUENCES", 0)/10); seed++ {
			c := policyCases().Example(seed)
			doer(r.do).all(kube.Create, c.Objects...)
			r.settle()
			real := c.answers(r.do, r.authorize)
			doer(r.do).all(kube.Delete, c.Objects...)
			var simulated []string
			r.onSim(func(do doer, cluster sim.Cluster) {
				// Asking first shows that an earlier decision is not kept.
				c.answers(do, cluster.Authorize)
				do.all(kube.Create, c.Objects...)
				simulated = c.answers(do, cluster.Authorize)
			})
			for i := range real {
				if real[i] != simulated[i] {
					Fail(fmt.Sprintf("case %d, with %s\nreal:      %s\nsimulated: %s", seed, must(json.Marshal(c.Objects)), real[i], simulated[i]))
				}
			}
			all = append(all, real...)
		}
		counts := map[string]int{}
		for _, pattern := range []string{
			`reviewed true`, `reviewed false`, `cannot get path`, `: RBAC: `, `}: <nil>`, `attempting to grant RBAC permissions`, `resolution errors`,
			`must have cluster-admin`, `"Verb":"(update|patch)".*cannot create`, `"finalize".*<nil>`, `: 404 NotFound`,
		} {
			matches := regexp.MustCompile(pattern).MatchString
			counts[pattern] = len(slices.DeleteFunc(slices.Clone(all), func(line string) bool { return !matches(line) }))
		}
		AddReportEntry("answers", fmt.Sprint(len(all), counts))
		Expect(counts).To(HaveEach(BeNumerically(">", 0)), "every sort of answer must come up")
	})

	It("answers reviews and requests for tokens as a real server does", func() {
		var simulated []string
		r.onSim(func(do doer, _ sim.Cluster) { simulated = reviewAnswers(do, func() {}) })
		real := reviewAnswers(r.do, r.settle)
		Expect(real).To(ContainElements(ContainSubstring(`"authenticated":true`), ContainSubstring("allowed by RoleBinding")))
		Expect(without(simulated, real)).To(BeEmpty(), "the real server said:\n%s", strings.Join(without(real, simulated), "\n"))
	})
})
