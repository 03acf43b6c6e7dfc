package certmanager

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type certificate struct {
	Spec   spec   `json:"spec"`
	Status status `json:"status"`
}

type spec struct {
	SecretName     string `json:"secretName"`
	SecretTemplate struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"secretTemplate"`
	IssuerRef struct {
		Name  string `json:"name"`
		Kind  string `json:"kind"`
		Group string `json:"group"`
	} `json:"issuerRef"`

	CommonName string `json:"commonName"`
	Subject    struct {
		Organizations       []string `json:"organizations"`
		OrganizationalUnits []string `json:"organizationalUnits"`
		Countries           []string `json:"countries"`
		Provinces           []string `json:"provinces"`
		Localities          []string `json:"localities"`
		StreetAddresses     []string `json:"streetAddresses"`
		PostalCodes         []string `json:"postalCodes"`
		SerialNumber        string   `json:"serialNumber"`
	} `json:"subject"`
	DNSNames       []string `json:"dnsNames"`
	IPAddresses    []net.IP `json:"ipAddresses"`
	URIs           []string `json:"uris"`
	EmailAddresses []string `json:"emailAddresses"`
	IsCA           bool     `json:"isCA"`
	Usages         []string `json:"usages"`

	Duration              metav1.Duration `json:"duration"`
	RenewBefore           metav1.Duration `json:"renewBefore"`
	RenewBeforePercentage int64           `json:"renewBeforePercentage"`
	PrivateKey            struct {
		Algorithm      string `json:"algorithm"`
		RotationPolicy string `json:"rotationPolicy"`
	} `json:"privateKey"`

	// These are read only to add a note that they are ignored.
	LiteralSubject          json.RawMessage `json:"literalSubject"`
	OtherNames              json.RawMessage `json:"otherNames"`
	NameConstraints         json.RawMessage `json:"nameConstraints"`
	Keystores               json.RawMessage `json:"keystores"`
	AdditionalOutputFormats json.RawMessage `json:"additionalOutputFormats"`
}

// gaps lists what the spec asks for and does not get.
func (s *spec) gaps() (gaps []string) {
	if s.PrivateKey.Algorithm != "" && s.PrivateKey.Algorithm != "Ed25519" {
		gaps = append(gaps, "a Certificate gets an Ed25519 key, whatever its privateKey.algorithm")
	}
	if len(s.LiteralSubject)+len(s.OtherNames)+len(s.NameConstraints) > 0 {
		gaps = append(gaps, "a Certificate's literalSubject, otherNames and nameConstraints are ignored")
	}
	if len(s.Keystores)+len(s.AdditionalOutputFormats) > 0 {
		gaps = append(gaps, "a Certificate's Secret gets no keystores or additional output formats")
	}
	return gaps
}

func (s *spec) lifetime() time.Duration {
	return cmp.Or(s.Duration.Duration, 90*24*time.Hour).Truncate(time.Second)
}

// renewal is when to issue again. It is at least a second after issue, so that no spec can make the model spin.
func (s *spec) renewal(leaf *x509.Certificate) time.Time {
	before := cmp.Or(s.RenewBefore.Duration, s.lifetime()/100*time.Duration(s.RenewBeforePercentage), s.lifetime()/3)
	return leaf.NotAfter.Add(-min(before, s.lifetime()-time.Second)).Truncate(time.Second)
}

// template describes the certificate, except for its times and serial number.
func (s *spec) template() (*x509.Certificate, error) {
	switch {
	case s.SecretName == "" || s.IssuerRef.Name == "":
		return nil, errors.New("secretName and issuerRef.name are required")
	case len(s.CommonName)+len(s.LiteralSubject)+len(s.OtherNames)+len(s.DNSNames)+len(s.IPAddresses)+len(s.URIs)+len(s.EmailAddresses) == 0:
		return nil, errors.New("one of commonName, dnsNames, ipAddresses, uris and emailAddresses is required")
	case s.lifetime() < time.Hour:
		return nil, errors.New("duration must be at least 1h")
	case s.RenewBefore.Duration < 0 || s.RenewBefore.Duration >= s.lifetime() || s.RenewBeforePercentage < 0 || s.RenewBeforePercentage > 99:
		return nil, errors.New("renewal must fall within the duration")
	}
	name := &s.Subject
	t := &x509.Certificate{
		Subject: pkix.Name{
			CommonName: s.CommonName, Organization: name.Organizations, OrganizationalUnit: name.OrganizationalUnits, SerialNumber: name.SerialNumber,
			Country: name.Countries, Province: name.Provinces, Locality: name.Localities, StreetAddress: name.StreetAddresses, PostalCode: name.PostalCodes,
		},
		DNSNames: s.DNSNames, IPAddresses: s.IPAddresses, EmailAddresses: s.EmailAddresses, IsCA: s.IsCA, BasicConstraintsValid: true,
	}
	for _, text := range s.URIs {
		uri, err := url.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("uris: %w", err)
		}
		t.URIs = append(t.URIs, uri)
	}
	if len(s.Usages) == 0 {
		t.KeyUsage = x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	}
	if s.IsCA {
		t.KeyUsage |= x509.KeyUsageCertSign
	}
	for _, usage := range s.Usages {
		if !addUsage(t, usage) {
			return nil, fmt.Errorf("usages: %q is unknown", usage)
		}
	}
	return t, nil
}

func addUsage(t *x509.Certificate, usage string) (known bool) {
	usage = cmp.Or(map[string]string{"signing": "digital signature", "s/mime": "email protection"}[usage], usage)
	// These are in the order of x509.KeyUsage's bits, and of x509.ExtKeyUsage's values.
	bit := slices.Index([]string{
		"digital signature", "content commitment", "key encipherment", "data encipherment", "key agreement", "cert sign", "crl sign", "encipher only", "decipher only",
	}, usage)
	extended := slices.Index([]string{
		"any", "server auth", "client auth", "code signing", "email protection", "ipsec end system", "ipsec tunnel", "ipsec user",
		"timestamping", "ocsp signing", "microsoft sgc", "netscape sgc",
	}, usage)
	if bit >= 0 {
		t.KeyUsage |= 1 << bit
	} else if extended >= 0 {
		t.ExtKeyUsage = append(t.ExtKeyUsage, x509.ExtKeyUsage(extended))
	}
	return bit >= 0 || extended >= 0
}

// describes reports whether a certificate is what a template would give.
func describes(t, leaf *x509.Certificate) bool {
	// Subjects are compared as encoded, since encoding sorts their values.
	subject, err := asn1.Marshal(t.Subject.ToRDNSequence())
	return err == nil && bytes.Equal(subject, leaf.RawSubject) && t.IsCA == leaf.IsCA && t.KeyUsage == leaf.KeyUsage &&
		slices.Equal(t.ExtKeyUsage, leaf.ExtKeyUsage) && slices.Equal(t.DNSNames, leaf.DNSNames) && slices.Equal(t.EmailAddresses, leaf.EmailAddresses) &&
		slices.EqualFunc(t.IPAddresses, leaf.IPAddresses, net.IP.Equal) && joined(t.URIs) == joined(leaf.URIs)
}

func joined[T fmt.Stringer](values []T) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.String()
	}
	return strings.Join(texts, ",")
}
