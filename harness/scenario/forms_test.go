package scenario_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
)

const dump = `apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: 2026-01-02T03:04:05Z
    labels: &labels
      city: Zürich 🚀
    name: a
  spec:
    unschedulable: yes
# between items
- apiVersion: v1
  kind: Pod
  metadata: {name: p, namespace: d, labels: {a/b: c}}
  spec:
    priority: 1000000000
    volumes:
    - secret: {defaultMode: 0644}
      name: |
        - not an item
kind: List
`

func asJSON(text string) string {
	GinkgoHelper()
	compact, err := kubeyaml.YAMLToJSON([]byte(text))
	Expect(err).NotTo(HaveOccurred())
	var out bytes.Buffer
	Expect(json.Indent(&out, compact, "", "\t")).To(Succeed())
	return strings.NewReplacer("🚀", `\ud83d\ude80`, "/", `\/`).Replace(out.String())
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func utf16(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
	return func(text string) string {
		out, err := unicode.UTF16(order, mark).NewEncoder().String(crlf(text))
		Expect(err).NotTo(HaveOccurred())
		return out
	}
}

func objects(text string) []map[string]any {
	GinkgoHelper()
	read, err := manifest.Read("dump.yaml", []byte(text))
	Expect(err).NotTo(HaveOccurred())
	fields := make([]map[string]any, len(read))
	for i, obj := range read {
		fields[i] = obj.Object
	}
	return fields
}

// largeDump repeats the items of dump, each with some padding.
func largeDump(times, padding int) string {
	before, rest, _ := strings.Cut(dump, "items:\n")
	items, _, _ := strings.Cut(rest, "kind: List")
	items += "  padding: " + strings.Repeat("x", padding) + "\n"
	return before + "items:\n" + strings.Repeat(items, times) + "kind: List\n"
}

var _ = Describe("Files as people save them", func() {
	DescribeTable("give the same scenario and the same objects", func(save func(string) string) {
		Expect(marshal(parse(save(everything())))).To(Equal(marshal(parse(everything()))))
		Expect(objects(save(dump))).To(Equal(objects(dump)))
	},
		Entry("CRLF", crlf),
		Entry("CR", func(s string) string { return strings.ReplaceAll(s, "\n", "\r") }),
		Entry("a byte-order mark", func(s string) string { return "\uFEFF" + s }),
		Entry("UTF-16 from PowerShell", utf16(unicode.LittleEndian, unicode.UseBOM)),
		Entry("UTF-16 in big-endian order", utf16(unicode.BigEndian, unicode.UseBOM)),
		Entry("kubectl's warnings", func(s string) string {
			return "Warning: v1 x is deprecated: use y\n" + s + "W0102 03:04:05.6 7 a.go:8] slow\n"
		}),
		Entry("markers and empty documents", func(s string) string { return "# a\n---\n---\n# b\n--- # c\n" + s + "---\n...\n---" }),
		Entry("a directive", func(s string) string { return "%YAML 1.2\n---\n" + s }),
		Entry("JSON", func(s string) string { return asJSON(strings.Replace(s, "{<<: *workers, ", "{", 1)) }),
		Entry("a List", func(s string) string { return "kind: List\nitems:\n  - " + strings.ReplaceAll(s, "\n", "\n    ") }),
	)

	It("reads values as kubectl does", func() {
		var want struct{ Items json.RawMessage }
		Expect(kubeyaml.Unmarshal([]byte(dump), &want)).To(Succeed())
		Expect(json.Marshal(objects(dump))).To(MatchJSON(want.Items))
	})

	It("reads several documents, and the API server's own lists", func() {
		Expect(objects(dump + "---\n" + dump)).To(HaveLen(4))
		Expect(objects(asJSON(dump) + asJSON(dump))).To(HaveLen(4))
		Expect(objects(`{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{"name":"p"}}]}`)).To(ConsistOf(HaveKeyWithValue("kind", "Pod")))
	})

	It("reads a List that is larger than a document may be, and knows its lines", func() {
		large := largeDump(5, document.MaxDocumentBytes/4)
		one := objects(largeDump(1, document.MaxDocumentBytes/4))
		for _, text := range []string{large, asJSON(large)} {
			read := objects(text)
			Expect(read).To(HaveLen(10))
			Expect(read[8:]).To(Equal(one))
		}
		at := strings.LastIndex(large, "  kind: Pod")
		Expect(failure(manifest.Read("d", []byte(large[:at]+"\t"+large[at:])))).To(MatchError(ContainSubstring("d:9")))
		Expect(failure(manifest.Read("d", []byte(large[:at]+"  spec: {}\n"+large[at:])))).
			To(MatchError(HaveSuffix(`duplicate key "spec", first on line %d`, 1+strings.Count(large[:at], "\n"))))
	})

	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	DescribeTable("are refused with a cause", func(text, want string) {
		Expect(failure(manifest.Read("d.json", []byte(text)))).To(MatchError(ContainSubstring("d.json" + want)))
	},
		Entry("Latin-1", "a: b\nc: Z\xfcrich", ":2: byte 0xFC is not valid UTF-8"),
		Entry("UTF-16 with no mark", "a\x00:\x00", ":1: found a NUL byte"),
		Entry("UTF-32", "\xff\xfe\x00\x00a\x00\x00\x00", ":1: found a NUL byte: this is not text, or it is UTF-32"),
		Entry("a large List cut short", "apiVersion: v1\nitems:\n"+strings.Repeat("- a: "+strings.Repeat("x", 1<<20)+"\n", 5), ":7: the file is cut short"),
		Entry("gzip", "\x1f\x8b\x08", ": the file is compressed"),
		Entry("a table from kubectl", "NAME STATUS\na Ready", ":1: expected an object"),
		Entry("dumps joined with >>", dump+dump, `:23: duplicate key "apiVersion", first on line 1; put a line of ---`),
		Entry("JSON cut short", "{\n\"a\": [1,\n2", ":3: invalid JSON"),
		Entry("duplicate keys in JSON", "{\"a\": 1,\n\"a\": 2}", `:2: duplicate key "a"`),
		Entry("a label that is a number", "metadata:\n  labels:\n    v: 1.10", ":3: metadata.labels.v must be text"),
		Entry("a template", "name: {{ .Name }}", ":1: a key must be text"),
		Entry("aliases without bound", bomb, ":6: aliases expand to more than"),
		Entry("an alias of itself", "a: &a [*a]", ":1: this alias is inside its own anchor"),
		Entry("deep nesting", "a: "+strings.Repeat("[", 300)+strings.Repeat("]", 300), ":1: values are nested deeper"),
		Entry("endless nesting", "a: "+strings.Repeat("[", 20_000), ":1: values are nested deeper"),
		Entry("a huge object", "a: "+strings.Repeat("x", document.MaxDocumentBytes), ":1: this document is larger"),
	)
})
