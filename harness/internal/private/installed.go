package private

import (
	"maps"
	"slices"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// Installed returns the private values in an operator's manifests and description: those of Secrets, and anything
// named like a credential. Its other settings are shown, since they help to explain its runs.
func Installed(p *plugin.Packaged) Values {
	var s scenario.Scenario
	add := func(content map[string]any) {
		var m scenario.Manifest
		m.Object = content
		s.Cluster.Objects = append(s.Cluster.Objects, m)
	}
	for _, obj := range p.Install {
		add(obj.DeepCopy().Object)
	}
	for _, image := range p.Images {
		var env, args []any
		for _, name := range slices.Sorted(maps.Keys(image.Env)) {
			env = append(env, map[string]any{"name": name, "value": image.Env[name]})
		}
		for _, arg := range slices.Concat(image.Entrypoint, image.Args) {
			args = append(args, arg)
		}
		add(map[string]any{"apiVersion": "v1", "kind": "Pod", "spec": map[string]any{"containers": []any{map[string]any{"env": env, "args": args}}}})
	}
	return collect(&s, nil)
}
