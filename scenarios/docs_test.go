package scenarios_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/scenarios"
)

// manualPages maps the path of each page of the manual to its text.
func manualPages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../docs/*.md")
	return readAll(t, append(paths, "../README.md"))
}

func readAll(t *testing.T, paths []string) map[string]string {
	texts := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		texts[path] = string(data)
	}
	return texts
}

// aroundManifests creates a page's manifests, which the API server checks strictly.
// It gives the pages' Quorums their members, since one that never forms leaves no verdict.
const aroundManifests = `apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: manifests}
cluster:
  nodes: [{name: worker, count: 3, labels: {pool: main}}]
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {pool: main}}
    - {name: zookeeper, namespace: data, members: 3, statefulSetOn: {pool: main}}
  files: [example.yaml]
`

func TestManualExamplesRun(t *testing.T) {
	t.Setenv("QUORATE_OUT", t.TempDir())
	ran := 0
	for path, text := range manualPages(t) {
		for i, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(text, -1) {
			example := block[1]
			// Descriptions are checked beside their reader.
			if !strings.Contains(example, "apiVersion: quorate.dev/") || strings.Contains(example, "kind: Operator") {
				continue
			}
			ran++
			t.Run(fmt.Sprint(filepath.Base(path), "#", i), func(t *testing.T) {
				g, dir := NewWithT(t), t.TempDir()
				file := filepath.Join(dir, "example.yaml")
				g.Expect(os.WriteFile(file, []byte(example), 0o600)).To(Succeed())
				switch {
				case strings.Contains(example, "example.com/"):
					// It is about the reader's operator, so it can only be read.
					g.Expect(scenario.Load(file)).To(HaveLen(1))
					return
				case !strings.Contains(example, "kind: Scenario"):
					file = filepath.Join(dir, "scenario.yaml")
					g.Expect(os.WriteFile(file, []byte(aroundManifests), 0o600)).To(Succeed())
				}
				harness.Run(t, scenarios.Operators()[0], file)
			})
		}
	}
	NewWithT(t).Expect(ran).To(BeNumerically(">=", 4))
}

// anchorsOf returns the anchor that GitHub gives each heading of a page.
func anchorsOf(text string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(text, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestManualLinksExist(t *testing.T) {
	pages := manualPages(t)
	maps.Copy(pages, readAll(t, []string{"../CHANGELOG.md", "../core/examples/README.md"}))
	for path, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(text, -1) {
			target, anchor := path, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s has a broken link: %v", path, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(pages[target]), anchor) {
				t.Errorf("%s links to %s#%s, and there is no such heading", path, target, anchor)
			}
		}
	}
}

func TestManualIndexListsEveryPage(t *testing.T) {
	pages := manualPages(t)
	for path := range pages {
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(pages["../docs/README.md"], "("+name+")") {
			t.Errorf("docs/README.md does not list %s", name)
		}
	}
}

func TestManualMakeTargetsExist(t *testing.T) {
	includes, _ := filepath.Glob("../.make/*.mk")
	var makefiles string
	for _, text := range readAll(t, append(includes, "../Makefile")) {
		makefiles += "\n" + text
	}
	for path, text := range manualPages(t) {
		for _, use := range regexp.MustCompile("(?m)(?:`|^)make ([a-z][a-z0-9-]*)").FindAllStringSubmatch(text, -1) {
			if !strings.Contains(makefiles, "\n"+use[1]+":") {
				t.Errorf("%s mentions make %s, and there is no such target", path, use[1])
			}
		}
	}
}
