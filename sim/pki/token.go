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

// Subject returns the user that a Token names, or "" for any other text.
func Subject(token string) string {
	_, rest, _ := strings.Cut(token, ".")
	middle, _, _ := strings.Cut(rest, ".")
	body, err := base64.RawURLEncoding.DecodeString(middle)
	var claims struct{ Sub string }
	if err != nil || seal(body) != token || json.Unmarshal(body, &claims) != nil {
		return ""
	}
	return claims.Sub
}
