package pki

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
)

// Issuer is the cluster's name in tokens, and the audience of those that are meant for its API server.
const Issuer = "https://kubernetes.default.svc.cluster.local"

// Claims are what a token from the TokenRequest API says. Times are Unix seconds.
type Claims struct {
	Audiences Audiences   `json:"aud,omitempty"`
	Expires   json.Number `json:"exp,omitempty"`
	IssuedAt  json.Number `json:"iat,omitempty"`
	Issuer    string      `json:"iss"`
	Bound     Bound       `json:"kubernetes.io"`
	Subject   string      `json:"sub"`
}

// Bound names the objects whose deletion invalidates a token.
type Bound struct {
	Namespace string `json:"namespace"`
	Account   Ref    `json:"serviceaccount"`
	Pod       Ref    `json:"pod,omitzero"`
	Secret    Ref    `json:"secret,omitzero"`
	Node      Ref    `json:"node,omitzero"`
}

// Ref names an object by its name and UID.
type Ref struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
}

// Audiences may be written as a list or as one string.
type Audiences []string

// UnmarshalJSON implements json.Unmarshaler.
func (a *Audiences) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*a = Audiences{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(a))
}

// Token encodes the claims as a token that Subject accepts.
func (c *Claims) Token() (string, error) {
	body, err := json.Marshal(c)
	return seal(body), err
}

// ClaimsOf returns nil for any text that Subject does not accept.
func ClaimsOf(token string) *Claims {
	claims := &Claims{}
	if !unseal(token, claims) || claims.Subject == "" {
		return nil
	}
	return claims
}
