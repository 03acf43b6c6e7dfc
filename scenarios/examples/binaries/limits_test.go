package binaries_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAnotherReleaseOfGoHasNoVerdict(t *testing.T) {
	u := newUser(t)
	u.describe("plain", "", "")
	u.write("bin/go", "#!/bin/sh\necho '{\"GOVERSION\": \"go1.25.1\"}'\n")
	u.env = []string{"PATH=" + filepath.Join(u.dir, "bin") + ":" + os.Getenv("PATH")}
	u.Expect(u.run(3, "")).To(MatchRegexp(`go1.25.1, and the simulator supports only`))
	// These build nothing.
	u.quorate(0, "validate", "story.yaml", "--operator", ".")
	u.Expect(u.quorate(0, "list", "--operator", ".")).To(ContainSubstring("plain"))
	u.Expect(u.run(2, "", "--backend", "kind")).To(ContainSubstring("use --backend envtest"))
}

func TestCgoHasNoVerdictAndACompileErrorIsBadInput(t *testing.T) {
	const (
		main     = "package main\n\nimport _ \"net\"\n"
		native   = "\nimport \"C\"\n\nfunc Open() {}\n"
		usesDB   = main + "import \"example.com/op/db\"\n\nfunc main() { db.Open() }\n"
		fallback = "//go:build !cgo\n\npackage db\n\nfunc Open() {}\n"
	)
	for name, c := range map[string]struct {
		files   map[string]string
		status  int
		message string
	}{
		"a package of nothing else": {map[string]string{"main.go": usesDB, "db/c.go": "package db" + native}, 3, "needs cgo, in example.com/op/db,"},
		"part of a package":         {map[string]string{"main.go": usesDB, "db/c.go": "package db" + native, "db/doc.go": "package db"}, 3, "needs cgo, in example.com/op/db,"},
		"part of main":              {map[string]string{"main.go": main + "func main() { Open() }", "c.go": "package main" + native}, 3, "needs cgo, in example.com/op,"},
		"all of main":               {map[string]string{"main.go": main + native + "func main() {}"}, 3, "needs cgo, in example.com/op,"},
		"a mistake beside cgo that is optional": {
			map[string]string{"main.go": usesDB + "var _ int = db.Open", "db/c.go": "package db" + native, "db/go.go": fallback}, 2, "cannot use db.Open",
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			install, _ := filepath.Abs("plain/install.yaml")
			u.write("go.mod", "module example.com/op\n\ngo 1.26\n")
			u.write("quorate.yaml", "{apiVersion: quorate.dev/v1alpha1, kind: Operator, metadata: {name: op}, images: [{image: '*', go: .}], install: ['"+install+"']}")
			for file, text := range c.files {
				u.write(file, text)
			}
			u.Expect(u.run(c.status, "")).To(ContainSubstring(c.message))
		})
	}
}
