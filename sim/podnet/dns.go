package podnet

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Domain is the cluster's DNS domain.
const Domain = "cluster.local"

// Lookup resolves a name as a pod in that namespace would, with its search path.
func (n *Network) Lookup(namespace, host string) []netip.Addr {
	host, absolute := strings.CutSuffix(strings.ToLower(host), ".")
	if host == "localhost" {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}
	}
	names := []string{host + "." + namespace + ".svc." + Domain, host + ".svc." + Domain, host + "." + Domain, host}
	if absolute {
		names = names[3:]
	}
	for _, name := range names {
		if found := n.inCluster(name); len(found) > 0 {
			return found
		}
	}
	if n.isClusterName(namespace, host) {
		return nil
	}
	return n.elsewhere(host)
}

// isClusterName reports whether a name that did not resolve could only have belonged to the cluster.
func (n *Network) isClusterName(namespace, host string) bool {
	last := host[strings.LastIndexByte(host, '.')+1:]
	return last == host || last == "svc" || strings.HasSuffix(host, "."+Domain) ||
		n.Cluster.Get(kube.Key{Kind: kube.NamespaceKind, Name: last}) != nil || strings.Count(host, ".") == 1 && n.service(namespace, last) != nil
}

func (n *Network) inCluster(name string) (found []netip.Addr) {
	rest, ours := strings.CutSuffix(name, "."+Domain)
	parts := strings.Split(rest, ".")
	last := len(parts) - 1
	switch {
	case !ours || last < 2 || last > 3:
		return nil
	case parts[last] == "pod" && last == 2:
		return parse(strings.ReplaceAll(parts[0], "-", "."))
	case parts[last] != "svc":
		return nil
	}
	service := n.service(parts[last-1], parts[last-2])
	switch {
	case service == nil:
		return nil
	case last == 2 && service.Spec.Type == corev1.ServiceTypeExternalName:
		return n.elsewhere(strings.TrimSuffix(service.Spec.ExternalName, "."))
	case last == 2 && service.Spec.ClusterIP != corev1.ClusterIPNone:
		return parse(service.Spec.ClusterIP)
	}
	n.endpoints(service, func(_ *discoveryv1.EndpointSlice, e *discoveryv1.Endpoint, address netip.Addr) {
		if last == 2 || e.Hostname != nil && *e.Hostname == parts[0] || strings.ReplaceAll(address.String(), ".", "-") == parts[0] {
			found = append(found, address)
		}
	})
	return found
}

func parse(text string) []netip.Addr {
	if address, err := netip.ParseAddr(text); err == nil && address.Is4() {
		return []netip.Addr{address}
	}
	return nil
}

func (n *Network) elsewhere(host string) []netip.Addr {
	if !n.Stubs.Knows(host) || len(n.outside) > 255 {
		n.Unanswered("lookup of " + host)
		return nil
	}
	if !slices.Contains(n.outside, host) {
		n.outside = append(n.outside, host)
	}
	return []netip.Addr{outsideAddress(slices.Index(n.outside, host))}
}

// outsideAddress is in a range that is reserved for documentation.
func outsideAddress(index int) netip.Addr { return netip.AddrFrom4([4]byte{203, 0, 113, byte(index)}) }
