package pki

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"
)

// Token returns a token in the form of a service account's, with a signature that only Subject accepts.
func Token(claims map[string]string) string {
	body, _ := json.Marshal(claims) // Strings always encode.
	return seal(body)
}

func seal(claims []byte) string {
	signature, encode := sha256.Sum256(claims), base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"RS256"}`)) + "." + encode(claims) + "." + encode(signature[:])
}

// unseal decodes a token's claims, and reports whether seal made the token.
func unseal[T any](token string, claims *T) bool {
	_, rest, _ := strings.Cut(token, ".")
	middle, _, _ := strings.Cut(rest, ".")
	body, err := base64.RawURLEncoding.DecodeString(middle)
	return err == nil && seal(body) == token && json.Unmarshal(body, claims) == nil
}

// Subject returns the user that a Token names, or "" for any other text.
func Subject(token string) string {
	var claims struct{ Sub string }
	if !unseal(token, &claims) {
		return ""
	}
	return claims.Sub
}
