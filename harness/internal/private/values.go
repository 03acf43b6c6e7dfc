// Package private finds the values that a scenario needs in order to run, but that no output may show. It
// replaces them with stand-ins in reproducers, and restores them when a reproducer is run.
package private

import (
	"encoding/base64"
	"fmt"
	"hash/fnv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/internal/dump"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/internal/scrub"
)

const (
	// shortestSecret and shortestText are the least lengths at which a value is also hidden
	// inside other text. Hiding every "on" or "info" would ruin a report.
	shortestSecret = 4
	shortestText   = 12

	standInPrefix = "stand-in-"
)

// Value is one private value.
type Value struct {
	Text string
	// StandIn is derived from where the value is written, so it reveals nothing about the value and survives edits elsewhere.
	StandIn string
	// Within is true if the value is also hidden inside other text, and not only where it is a whole field.
	Within bool
	// Encoded is true if it is a Secret's value in base64.
	Encoded bool
}

// Values holds a scenario's private values, in a fixed order.
type Values []Value

// part is a manifest or a patch.
type part struct {
	kind    schema.GroupKind
	name    string
	content map[string]any
	// imported is true if the part comes from another file or from a cluster, and is not written in the scenario itself.
	imported bool
}

func (p part) walk(edit scrub.Edit) {
	scrub.Walk(p.content, p.kind.Kind, scrub.IsCustom(p.kind.Group), edit)
}

func partsOf(s *scenario.Scenario) []part {
	var parts []part
	add := func(m *scenario.Manifest) {
		// A CRD holds only descriptions and rules, which are not private.
		if m != nil && m.GetKind() != "CustomResourceDefinition" {
			parts = append(parts, part{
				m.GroupVersionKind().GroupKind(), m.GetNamespace() + "/" + m.GetName(), m.Object,
				m.Pos.File != s.Pos.File || dump.Holds(&m.Unstructured),
			})
		}
	}
	for i := range s.Cluster.Objects {
		add(&s.Cluster.Objects[i])
	}
	for i := range s.Steps {
		add(s.Steps[i].Apply)
		if p := s.Steps[i].Patch; p != nil {
			// A patch need not name its group, so it is read as a custom kind, which hides more.
			parts = append(parts, part{kind: schema.GroupKind{Group: "unknown", Kind: schema.ParseGroupKind(p.Kind).Kind}, name: p.Namespace + "/" + p.Name, content: p.Merge})
		}
	}
	return parts
}

// collector gathers values.
type collector struct {
	values Values
	// decided holds the texts that are already among the values, or that are shown in any case.
	decided map[string]bool
	places  map[string]int
}

// collect adds to known the values of Secrets, all imported free text, and anything
// in the scenario's own text that is named like a credential.
func collect(s *scenario.Scenario, known Values) Values {
	c := collector{values: known, decided: map[string]bool{}, places: map[string]int{}}
	for _, v := range known {
		c.decided[v.Text] = true
	}
	parts := partsOf(s)
	for _, p := range parts {
		if p.kind.Kind == "Secret" {
			c.secret(p)
		}
	}
	type candidate struct {
		part
		name, text string
	}
	var candidates []candidate
	for _, p := range parts {
		p.walk(func(name, text string, free bool) string {
			if free {
				candidates = append(candidates, candidate{p, name, text})
			} else {
				// An argument that is also a name or a label is no password, and hiding it would hide those.
				c.decided[text] = true
			}
			return text
		})
	}
	for _, one := range candidates {
		for _, password := range scrub.CredentialsIn(one.text) {
			c.text(one.part, one.name, password, shortestSecret)
		}
		if scrub.NamesCredential(one.name) {
			c.text(one.part, one.name, one.text, shortestSecret)
		} else if one.imported || one.kind.Kind == "Secret" {
			c.text(one.part, one.name, one.text, shortestText)
		}
	}
	return c.values
}

func (c *collector) secret(p part) {
	for _, field := range []string{"data", "stringData"} {
		scrub.Walk(map[string]any{field: p.content[field]}, "Secret", false, func(name, text string, _ bool) string {
			plain, encoded := text, encode(text)
			if decoded, err := base64.StdEncoding.DecodeString(text); field == "data" && err == nil {
				plain, encoded = string(decoded), text
			}
			if plain != "" && !isStandIn(plain) {
				standIn, within := c.standIn(p, name), len(strings.TrimSpace(plain)) >= shortestSecret
				c.add(Value{Text: plain, StandIn: standIn, Within: within})
				c.add(Value{Text: encoded, StandIn: encode(standIn), Within: within, Encoded: true})
			}
			return text
		})
	}
}

func (c *collector) text(p part, name, text string, shortestWithin int) {
	if len(text) >= shortestSecret && text != "true" && text != "false" && !isStandIn(text) {
		c.add(Value{Text: text, StandIn: c.standIn(p, name), Within: len(text) >= shortestWithin})
	}
}

func (c *collector) add(v Value) {
	if !c.decided[v.Text] {
		c.decided[v.Text], c.values = true, append(c.values, v)
	}
}

func (c *collector) standIn(p part, name string) string {
	place := p.kind.Kind + " " + p.name + " " + name
	c.places[place]++
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, c.places[place], " ", place)
	return fmt.Sprintf("%s%012x", standInPrefix, hash.Sum64()&(1<<48-1))
}

func isStandIn(text string) bool {
	return strings.HasPrefix(text, standInPrefix) || strings.HasPrefix(text, scrub.Withheld)
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
