package differential_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// reviewAnswers puts each kind of review to a server, sound and unsound.
func reviewAnswers(do doer, settle func()) (lines []string) {
	mine, robot, n := metav1.ObjectMeta{Namespace: home, Name: "reviewed"}, kube.UserOf(home, "reviewed"), newNormaliser("unused")
	do.all(kube.Create, &corev1.ServiceAccount{ObjectMeta: mine}, &corev1.Secret{ObjectMeta: mine},
		&corev1.Pod{ObjectMeta: mine, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "i"}}}},
		&rbacv1.RoleBinding{ObjectMeta: mine, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"}, Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: mine.Name}}})
	settle()
	note := func(req *kube.Request) (token string) {
		res, err := do(req)
		text := answerOf(err)
		if err == nil {
			token = withoutChance(res.Object)
			text = string(must(json.Marshal(n.object(res.Object, false))))
		}
		lines = append(lines, fmt.Sprintf("%d, %s: %s", len(lines), req, text))
		return token
	}
	ask := func(user string, review client.Object) {
		req := requestFor(kube.Create, review)
		req.User = user
		note(req)
	}
	issue := func(account string, spec authenticationv1.TokenRequestSpec) string {
		req := requestFor(kube.Create, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: account}})
		req.Subresource, req.Object = "token", &authenticationv1.TokenRequest{Spec: spec}
		return note(req)
	}
	boundTo := func(kind, name string) authenticationv1.TokenRequestSpec {
		return authenticationv1.TokenRequestSpec{BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: kind, Name: name}}
	}

	pods, url := &authorizationv1.ResourceAttributes{Verb: "list", Resource: "pods", Namespace: home}, &authorizationv1.NonResourceAttributes{Verb: "get", Path: "/api"}
	for _, spec := range []authorizationv1.SubjectAccessReviewSpec{
		{},
		{User: robot, ResourceAttributes: pods},
		{User: "alice", ResourceAttributes: pods},
		{User: "alice", NonResourceAttributes: url},
		{Groups: []string{"system:authenticated"}, NonResourceAttributes: url},
		{Groups: []string{"system:masters"}, ResourceAttributes: pods},
		{User: robot, ResourceAttributes: pods, NonResourceAttributes: url},
	} {
		ask("", &authorizationv1.SubjectAccessReview{Spec: spec})
		ask("", &authorizationv1.SubjectAccessReview{ObjectMeta: metav1.ObjectMeta{Name: "named"}, Spec: spec})
		for _, namespace := range []string{home, "absent"} {
			ask("", &authorizationv1.LocalSubjectAccessReview{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Spec: spec})
		}
		for _, user := range []string{"", robot, "alice"} {
			ask(user, &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
				ResourceAttributes: spec.ResourceAttributes, NonResourceAttributes: spec.NonResourceAttributes,
			}})
		}
	}
	ask(robot, &authorizationv1.SelfSubjectRulesReview{})
	ask(robot, &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: home}})
	ask("", &authenticationv1.SelfSubjectReview{})
	ask("alice", &authenticationv1.SelfSubjectReview{})

	issue("absent", authenticationv1.TokenRequestSpec{})
	issue(mine.Name, authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(599))})
	issue(mine.Name, boundTo("Pod", mine.Name))
	issue(mine.Name, boundTo("Node", "absent"))
	issue(mine.Name, boundTo("ConfigMap", mine.Name))
	stale := boundTo("Secret", mine.Name)
	stale.BoundObjectRef.UID = "another"
	issue(mine.Name, stale)
	for _, token := range []string{
		"", "nonsense", issue(mine.Name, authenticationv1.TokenRequestSpec{}), issue(mine.Name, boundTo("Secret", mine.Name)),
		issue(mine.Name, authenticationv1.TokenRequestSpec{Audiences: []string{"vault", "other"}, ExpirationSeconds: new(int64(600))}),
	} {
		for _, audiences := range [][]string{nil, {"vault", "unknown"}} {
			ask("", &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: audiences}})
		}
	}
	return lines
}

// withoutChance takes out of an answer what is each server's own, and returns its token.
func withoutChance(answer client.Object) (token string) {
	switch r := answer.(type) {
	case *authenticationv1.TokenRequest:
		token, r.Status.Token = r.Status.Token, r.Status.ExpirationTimestamp.Sub(r.CreationTimestamp.Time).Round(time.Minute).String()
	case *authenticationv1.TokenReview:
		r.Spec.Token, r.Status.User.Extra = "", nil
	case *authenticationv1.SelfSubjectReview:
		r.Status.UserInfo.Extra = nil
	case *authorizationv1.SelfSubjectRulesReview:
		slices.SortFunc(r.Status.ResourceRules, byText)
		slices.SortFunc(r.Status.NonResourceRules, byText)
	}
	return token
}

func byText[T any](a, b T) int { return slices.Compare(must(json.Marshal(a)), must(json.Marshal(b))) }
