package scenario_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/description"
	"github.com/quorate-dev/quorate/harness/scenario"
)

func TestSchemaOfDescriptionsFitsTheManual(t *testing.T) {
	g := NewWithT(t)
	against := scenario.CheckSchema(t, description.Kind, reflect.TypeFor[description.File](),
		"scenario.go", "cluster.go", "../../sim/stub/stub.go", "../internal/description/file.go")
	pages, _ := filepath.Glob("../../docs/*.md")
	checked := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		g.Expect(err).NotTo(HaveOccurred())
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			if example := block[1]; strings.Contains(example, "kind: Operator") {
				checked++
				g.Expect(scenario.Decode(page, []byte(example), description.Kind, &description.File{})).Error().NotTo(HaveOccurred())
				g.Expect(against(example)).To(Succeed())
				g.Expect(against(strings.Replace(example, "images:", "image:", 1))).NotTo(Succeed())
			}
		}
	}
	g.Expect(checked).To(BeNumerically(">=", 2))
}
