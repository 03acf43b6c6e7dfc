package description

import (
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/suggest"
	"github.com/quorate-dev/quorate/harness/internal/workload"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// Operators returns the plug-ins, with the default first. They share the description's images, so Build may come later.
func (d *Description) Operators(builtIn []plugin.Operator) ([]plugin.Operator, error) {
	if d.IsPackaged() {
		op, err := d.packaged(builtIn)
		if err != nil {
			return nil, err
		}
		return []plugin.Operator{op}, nil
	}
	all := slices.Clone(builtIn)
	if d.File.Extends != "" {
		first, err := d.base(builtIn)
		if err != nil {
			return nil, err
		}
		all = slices.Insert(slices.DeleteFunc(all, func(op plugin.Operator) bool { return op.Name == first.Name }), 0, first)
	}
	workloads := &supervise.Binaries{Images: d.Images, Stubs: d.File.Stubs}
	for i := range all {
		// Its own scenarios have none of these workloads.
		op := &all[i]
		op.Workloads, op.Scenarios, op.Generate, op.SweepIgnores = workloads, nil, nil, slices.Concat(op.SweepIgnores, d.File.Ignores)
	}
	return all, nil
}

func (d *Description) packaged(builtIn []plugin.Operator) (op plugin.Operator, err error) {
	f := &d.File
	if f.Extends != "" {
		if op, err = d.base(builtIn); err != nil {
			return op, err
		}
	}
	op.Name, op.Description = f.Metadata.Name, "The operator that "+d.Path+" describes"
	op.Setup, op.Options, op.Webhooks, op.Inline = nil, nil, nil, false
	op.SweepIgnores = slices.Concat(op.SweepIgnores, f.Ignores)
	p := &plugin.Packaged{Binaries: supervise.Binaries{Images: d.Images, Stubs: f.Stubs}, UpgradeTo: f.UpgradeTo, File: d.Path}
	op.Packaged = p
	for _, obj := range d.Manifests {
		if kube.KeyOf(obj).Kind == kube.DefinitionKind {
			p.CRDs = append(p.CRDs, obj)
			continue
		}
		if p.Install = append(p.Install, obj); workload.Runs(obj, &p.Binaries) && workload.WantsPods(obj) {
			w, err := workload.Of(obj)
			if err != nil {
				return op, err
			}
			p.Parts = append(p.Parts, w)
		}
	}
	for _, r := range f.AllowDenied {
		if resource, subresource, both := strings.Cut(r.Resource, "/"); both {
			r.Resource, r.Subresource = resource, subresource
		}
		p.Excused = append(p.Excused, kube.Access{
			User: r.User, Verb: r.Verb, Group: r.Group, Resource: r.Resource, Subresource: r.Subresource, Namespace: r.Namespace, Name: r.Name, Path: r.Path,
		})
	}
	p.Quorums = f.Quorums.InScenario()
	return op, nil
}

func (d *Description) base(builtIn []plugin.Operator) (plugin.Operator, error) {
	var names []string
	for _, op := range builtIn {
		if names = append(names, op.Name); op.Name == d.File.Extends {
			return op, nil
		}
	}
	return plugin.Operator{}, document.Problems{{
		Pos: d.ExtendsAt, Message: "extends: there is no built-in controller " + document.Quote(d.File.Extends) + suggest.Hint(d.File.Extends, names),
	}}
}
