package differential_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// discovered has a line for each group and each resource.
func discovered(config *rest.Config) (lines []string) {
	c := must(discovery.NewDiscoveryClientForConfig(config))
	groups, lists, err := c.ServerGroupsAndResources()
	check(err)
	for _, g := range groups {
		lines = append(lines, fmt.Sprint("group ", g.Name, " ", g.Versions, " preferring ", g.PreferredVersion))
	}
	for _, list := range lists {
		for _, r := range list.APIResources {
			if _, part, found := strings.Cut(r.Name, "/"); found {
				// The simulator does not list the subresources that it cannot serve.
				if r.SingularName = ""; !slices.Contains([]string{"status", "scale", "eviction", "binding", "finalize", "token"}, part) {
					continue
				}
			}
			lines = append(lines, fmt.Sprint(list.GroupVersion, " ", r.Name, " ", r.SingularName, " ", r.Kind, " ", r.Namespaced, " ", slices.Sorted(slices.Values(r.Verbs))))
		}
	}
	v := must(c.ServerVersion())
	return append(lines, fmt.Sprint("version ", v.Major, " ", v.Minor, " ", v.GitVersion))
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

// oddRequest is a method and a URL, with what else it needs.
type oddRequest struct{ line, body, content, accept string }

const configMaps = "/api/v1/namespaces/default/configmaps"

func oddRequests() []oddRequest {
	const named, partial = `{"metadata":{"name":"odd"}}`, ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
	return []oddRequest{
		{line: "GET /healthz"},
		{line: "GET /api/v1/nothings"},
		{line: "GET /api/v2"},
		{line: "GET /apis/apps"},
		{line: "GET /apis/absent.example.com"},
		{line: "GET /apis/absent.example.com/v1"},
		{line: "GET /apis/absent.example.com/v1/things"},
		{line: "GET /apis/apps/v1beta1/deployments"},
		{line: "GET /apis/example.com/v9"},
		{line: "GET /api/v1/namespaces/default/nodes"},
		{line: "GET /api/v1/configmaps/odd"},
		{line: "POST " + configMaps, body: named},
		{line: "POST " + configMaps + "?dryRun=All", body: "metadata: {name: yaml}", content: "application/yaml"},
		{line: "POST " + configMaps + "?dryRun=Some", body: named},
		{line: "POST " + configMaps + "?fieldValidation=Loose", body: named},
		{line: "POST " + configMaps, body: named, content: "text/plain"},
		{line: "POST " + configMaps, body: "{"},
		{line: "POST " + configMaps},
		{line: "POST " + configMaps, body: `{"kind":"Secret","apiVersion":"v1","metadata":{"name":"b"}}`},
		{line: "POST " + configMaps, body: `{"metadata":{"name":"b","namespace":"other"}}`},
		{line: "POST " + configMaps, body: `{"data":{"a":"` + strings.Repeat("a", 3<<20) + `"}}`},
		{line: "POST " + configMaps + "/odd", body: named},
		{line: "POST /api/v1/configmaps", body: named},
		{line: "PUT " + configMaps, body: named},
		{line: "PUT " + configMaps + "/other", body: named},
		{line: "PATCH " + configMaps + "/odd", body: "{}"},
		{line: "PATCH " + configMaps, body: "{}", content: "application/merge-patch+json"},
		{line: "GET " + configMaps + "/odd", accept: "application/json" + partial},
		{line: "GET " + configMaps + "/odd", accept: runtime.ContentTypeProtobuf + partial},
		{line: "GET " + configMaps, accept: "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"},
		{line: "GET " + configMaps + "/absent", accept: runtime.ContentTypeProtobuf + ",application/json"},
		{line: "GET " + configMaps + "/odd/status"},
		{line: "GET " + configMaps + "?labelSelector=a%20b"},
		{line: "GET " + configMaps + "?fieldSelector=data.a=b"},
		{line: "GET " + configMaps + "?limit=many"},
		{line: "GET " + configMaps + "?continue=nonsense"},
		{line: "GET " + configMaps + "?resourceVersionMatch=NotOlderThan"},
		{line: "GET " + configMaps + "?watch=true&sendInitialEvents=true"},
		{line: "GET " + configMaps + "?watch=true&fieldSelector=data.a=b"},
		{line: "GET /apis/example.com/v1/gadgets", accept: runtime.ContentTypeProtobuf + ",application/json"},
		{line: "GET /apis/authorization.k8s.io/v1/subjectaccessreviews"},
		{line: "GET /apis/authorization.k8s.io/v1/subjectaccessreviews?watch=true"},
		{line: "GET /apis/authorization.k8s.io/v1/subjectaccessreviews/a"},
		{line: "GET /api/v1/namespaces/default/serviceaccounts/a/token"},
		{line: "DELETE /api/v1/namespaces?dryRun=All&labelSelector=none"},
		{line: "DELETE /api/v1/configmaps?dryRun=All"},
		{line: "DELETE " + configMaps + "/odd?propagationPolicy=Sideways"},
		{line: "DELETE " + configMaps + "/odd"},
	}
}

func (r *rig) oddAnswers(ctx context.Context, config *rest.Config) (lines []string) {
	api, n := newRemote(ctx, config, r.config.Catalog, ""), newNormaliser("unused")
	base, _, err := rest.DefaultServerUrlFor(config)
	check(err)
	for i, odd := range oddRequests() {
		method, url, _ := strings.Cut(odd.line, " ")
		req := must(http.NewRequestWithContext(ctx, method, strings.TrimSuffix(base.String(), "/")+url, strings.NewReader(odd.body)))
		req.Header.Set("Content-Type", cmp.Or(odd.content, runtime.ContentTypeJSON))
		req.Header.Set("Accept", cmp.Or(odd.accept, runtime.ContentTypeJSON))
		api.envelope = "a stream"
		res, err := api.client.Client.Do(req)
		check(err)
		check(res.Body.Close())
		lines = append(lines, fmt.Sprintf("%d, %s: %s", i, odd.line, n.text(api.envelope)))
	}
	return lines
}

// agreesOverHTTP holds the specs about what only an HTTP client sees.
func agreesOverHTTP(r func() *rig) {
	same := func(ask func(*rest.Config) []string) {
		GinkgoHelper()
		var simulated []string
		real := ask(r().plane.Config)
		Expect(asOperator(r().config, func(config *rest.Config) { simulated = ask(config) })).To(Succeed())
		Expect(real).NotTo(BeEmpty())
		if lacks, adds := without(real, simulated), without(simulated, real); len(lacks)+len(adds) > 0 {
			Fail("only the real server:\n" + strings.Join(lacks, "\n") + "\nonly the simulator:\n" + strings.Join(adds, "\n"))
		}
	}
	It("is discovered as a real one is", func() { same(discovered) })
	It("answers odd requests as a real one does", func() {
		same(func(config *rest.Config) []string { return r().oddAnswers(context.Background(), config) })
	})

	DescribeTable("is caught when its HTTP is made to",
		func(spoil func(*http.Request, *http.Response)) {
			sound := route{media: runtime.ContentTypeJSON}
			spoilt := route{sound.media, func(next http.RoundTripper) http.RoundTripper { return spoiler{next, spoil} }}
			for seed := 1; seed <= 20; seed++ {
				s := sequences(r().material).Example(seed)
				real := r().realOver(sound, s)
				before, _ := firstDifference(real, r().simOver(sound, s))
				if after, _ := firstDifference(real, r().simOver(spoilt, s)); before < 0 && after >= 0 {
					return
				}
			}
			Fail("no sequence showed the difference")
		},
		Entry("ask for a pause", func(_ *http.Request, res *http.Response) {
			if res != nil {
				res.Header.Set("Retry-After", "1")
			}
		}),
		Entry("ignore the selectors of watches", func(req *http.Request, _ *http.Response) {
			if query := req.URL.Query(); query.Has("watch") {
				query.Del("labelSelector")
				req.URL.RawQuery = query.Encode()
			}
		}),
	)
}

// spoiler calls spoil before a request goes, with no response, and again when that has come.
type spoiler struct {
	next  http.RoundTripper
	spoil func(*http.Request, *http.Response)
}

func (s spoiler) RoundTrip(req *http.Request) (*http.Response, error) {
	s.spoil(req, nil)
	res, err := s.next.RoundTrip(req)
	s.spoil(req, res)
	return res, err
}
