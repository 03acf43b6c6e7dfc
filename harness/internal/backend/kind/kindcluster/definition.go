package kindcluster

import (
	"errors"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/yaml"

	kindconfigs "github.com/quorate-dev/quorate/kind-configs"
)

// configEnv names a file to use in place of kind-configs/cluster.yaml.
const configEnv = "QUORATE_KIND_CONFIG"

func loadDefinition(nodes []*corev1.Node) (*v1alpha4.Cluster, error) {
	source, read := "cluster.yaml", kindconfigs.Files().ReadFile
	if path := os.Getenv(configEnv); path != "" {
		source, read = path, os.ReadFile
	}
	text, err := read(source)
	if err != nil {
		return nil, fmt.Errorf("reading the cluster definition in %s: %w", configEnv, err)
	}
	definition, err := define(text, nodes)
	if err != nil {
		return nil, fmt.Errorf("reading the cluster definition %s: %w", source, err)
	}
	return definition, nil
}

// define repeats the template's worker for each node, under that node's name.
func define(template []byte, nodes []*corev1.Node) (*v1alpha4.Cluster, error) {
	var c v1alpha4.Cluster
	if err := yaml.UnmarshalStrict(template, &c); err != nil {
		return nil, err
	}
	if len(c.Nodes) != 2 || c.Nodes[0].Role != v1alpha4.ControlPlaneRole || c.Nodes[1].Role != v1alpha4.WorkerRole {
		return nil, errors.New("it must list one control-plane and then one worker, which is the template of all")
	}
	worker := c.Nodes[1]
	c.Nodes = c.Nodes[:1]
	for _, node := range nodes {
		named := worker.DeepCopy()
		named.KubeadmConfigPatches = append(named.KubeadmConfigPatches,
			fmt.Sprintf("{kind: JoinConfiguration, nodeRegistration: {name: %q}}", node.Name))
		c.Nodes = append(c.Nodes, *named)
	}
	// A controller that restarts with stale caches reads old revisions, so etcd must not
	// compact them. kind applies the patch that suits the node's kubeadm.
	keepHistory := func(version, patch string) v1alpha4.PatchJSON6902 {
		return v1alpha4.PatchJSON6902{Group: "kubeadm.k8s.io", Version: version, Kind: "ClusterConfiguration", Patch: patch}
	}
	c.KubeadmConfigPatchesJSON6902 = append(c.KubeadmConfigPatchesJSON6902,
		keepHistory("v1beta3", `[{op: add, path: /apiServer/extraArgs/etcd-compaction-interval, value: "0"}]`),
		keepHistory("v1beta4", `[{op: add, path: /apiServer/extraArgs/-, value: {name: etcd-compaction-interval, value: "0"}}]`))
	return &c, nil
}
