package certmanager

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"math/big"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
)

const caKey = "ca.crt"

// newKey makes an Ed25519 key from the stream, in microseconds. Go cannot derive any other type of key from a seed.
func newKey(stream *rand.Rand) crypto.Signer {
	var seed []byte
	for len(seed) < ed25519.SeedSize {
		seed = binary.BigEndian.AppendUint64(seed, stream.Uint64())
	}
	return ed25519.NewKeyFromSeed(seed)
}

// sign returns a Secret's data.
func (a authority) sign(template *x509.Certificate, key crypto.Signer, stream *rand.Rand) (map[string][]byte, error) {
	template.SerialNumber = big.NewInt(1<<62 | stream.Int64())
	parent, signer := template, crypto.PrivateKey(key)
	if a.pair != nil {
		parent, signer = a.pair.Leaf, a.pair.PrivateKey
	}
	// With no random source, even an ECDSA key that a user supplied signs the same way each time.
	der, err := x509.CreateCertificate(nil, template, parent, key.Public(), signer)
	if err != nil {
		return nil, err
	}
	if _, err := x509.ParseCertificate(der); err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	chain := encode("CERTIFICATE", der)
	root := bytes.Clone(chain)
	if a.pair != nil {
		// The chain holds the intermediates, and no root.
		for _, der := range a.pair.Certificate {
			root = encode("CERTIFICATE", der)
			if c, err := x509.ParseCertificate(der); err == nil && c.CheckSignatureFrom(c) != nil {
				chain = append(chain, root...)
			}
		}
		if len(a.root) > 0 {
			root = bytes.Clone(a.root)
		}
	}
	return map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: encode("PRIVATE KEY", private), caKey: root}, nil
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
