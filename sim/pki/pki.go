// Package pki holds the simulated cluster's certificate authority and tokens. Its keys are not
// secret: they are the same in every run, and nothing outside a run trusts them.
package pki

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"strings"
	"sync"
	"time"
)

// keyOf derives a key from a name. Ed25519 needs no randomness to sign, and all its signatures have the same length.
func keyOf(name string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

const rootName = "simulated-cluster"

func template(name string) *x509.Certificate {
	return &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature,
		NotBefore: time.Date(1990, time.January, 1, 0, 0, 0, 0, time.UTC), NotAfter: time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC),
	}
}

func rootTemplate() *x509.Certificate {
	root := template(rootName)
	root.IsCA, root.KeyUsage = true, x509.KeyUsageCertSign
	return root
}

func sign(certificate *x509.Certificate, key ed25519.PrivateKey) []byte {
	der, err := x509.CreateCertificate(nil, certificate, rootTemplate(), key.Public(), keyOf(rootName))
	if err != nil {
		panic(err) // The templates are valid.
	}
	return der
}

// Root returns the authority's certificate as PEM. It is valid at any simulated time.
var Root = sync.OnceValue(func() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: sign(rootTemplate(), keyOf(rootName))}))
})

var issued sync.Map

// Curves are the key exchanges that the simulator offers. Go's default, a post-quantum one, takes longer.
func Curves() []tls.CurveID { return []tls.CurveID{tls.X25519, tls.CurveP256} }

// Serving returns a server's TLS configuration. Root signs its certificate,
// for the address and for whichever name the client asks for.
func Serving(address net.IP) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}, CurvePreferences: Curves(),
		SessionTicketsDisabled: true, DynamicRecordSizingDisabled: true,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			name := address.String() + " " + hello.ServerName
			if known, found := issued.Load(name); found {
				return known.(*tls.Certificate), nil
			}
			leaf, key := template(address.String()), keyOf(name)
			leaf.IPAddresses, leaf.ExtKeyUsage = []net.IP{address}, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
			if hello.ServerName != "" && !strings.ContainsFunc(hello.ServerName, func(r rune) bool { return r > '~' }) {
				leaf.DNSNames = []string{hello.ServerName}
			}
			certificate := &tls.Certificate{Certificate: [][]byte{sign(leaf, key)}, PrivateKey: key}
			issued.Store(name, certificate)
			return certificate, nil
		},
	}
}
