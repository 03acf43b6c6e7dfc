package control

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/pki"
)

// tokenDelay gives a new namespace time to get its default account, before a Secret is deleted for lacking one.
const tokenDelay = 5 * model.Latency

// tokens fills the Secrets that ask for a service account's token, and deletes those whose account is missing.
type tokens struct{ model.Actor }

func startTokens(env *model.Env) {
	t := tokens{env.As("token-controller")}
	queue := model.NewQueue(t.Actor, t.sync)
	enqueue := func(secret *corev1.Secret) {
		if accountOf(secret) != "" {
			queue.After(model.NameOf(secret), tokenDelay)
		}
	}
	model.Watch(env, model.Secret, func(_, secret *corev1.Secret) { enqueue(secret) })
	model.Watch(env, model.ServiceAccount, func(before, account *corev1.ServiceAccount) {
		if account == nil {
			for _, obj := range env.List(kube.SecretKind, before.Namespace, nil) {
				enqueue(obj.(*corev1.Secret))
			}
		}
	})
}

// accountOf names the account of a token Secret. It is "" for other Secrets,
// and for those from a dump, which have lost their annotations.
func accountOf(secret *corev1.Secret) string {
	if secret == nil || secret.Type != corev1.SecretTypeServiceAccountToken {
		return ""
	}
	return secret.Annotations[corev1.ServiceAccountNameKey]
}

func (t tokens) sync(name model.Name) error {
	secret := model.Get[*corev1.Secret](t.Env, model.Secret, name.Namespace, name.Name)
	if accountOf(secret) == "" {
		return nil
	}
	account := model.Get[*corev1.ServiceAccount](t.Env, model.ServiceAccount, name.Namespace, accountOf(secret))
	if uid := secret.Annotations[corev1.ServiceAccountUIDKey]; account == nil || uid != "" && uid != string(account.UID) {
		return t.Delete(secret)
	}
	if len(secret.Data[corev1.ServiceAccountTokenKey]) > 0 && len(secret.Data[corev1.ServiceAccountNamespaceKey]) > 0 &&
		string(secret.Data[corev1.ServiceAccountRootCAKey]) == pki.Root() {
		return nil
	}
	_, err := model.Edit(t.Actor, secret, func(s *corev1.Secret) {
		if s.Data == nil {
			s.Data = map[string][]byte{}
		}
		if len(s.Data[corev1.ServiceAccountTokenKey]) == 0 {
			s.Data[corev1.ServiceAccountTokenKey] = tokenFor(account, s)
		}
		if len(s.Data[corev1.ServiceAccountNamespaceKey]) == 0 {
			s.Data[corev1.ServiceAccountNamespaceKey] = []byte(s.Namespace)
		}
		s.Data[corev1.ServiceAccountRootCAKey], s.Annotations[corev1.ServiceAccountUIDKey] = []byte(pki.Root()), string(account.UID)
	})
	return err
}

func tokenFor(account *corev1.ServiceAccount, secret *corev1.Secret) []byte {
	const claim = "kubernetes.io/serviceaccount/"
	return []byte(pki.Token(map[string]string{
		"iss": "kubernetes/serviceaccount", "sub": kube.UserOf(account.Namespace, account.Name),
		claim + "namespace": account.Namespace, claim + "secret.name": secret.Name,
		claim + "service-account.name": account.Name, claim + "service-account.uid": string(account.UID),
	}))
}
