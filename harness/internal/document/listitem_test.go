package document

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

// outline prints all that readers use of a node.
func outline(n *yaml.Node) string {
	text := fmt.Sprintf("(%d %d %s %q &%s line %d", n.Kind, n.Style, n.Tag, n.Value, n.Anchor, n.Line)
	for _, child := range n.Content {
		text += "\n" + outline(child)
	}
	return text + ")"
}

// parsesAsLibrary fails the test if the two parsers differ, and reports whether itemParser took the text.
func parsesAsLibrary(t rapid.TB, text string) bool {
	got := new(itemParser).parse(span{[]byte(text), 1})
	if got == nil {
		return false
	}
	want, err := parseYAML([]byte(text))
	if err != nil {
		t.Fatalf("the library refuses %q: %v", text, err)
	}
	if outline(got) != outline(want) {
		t.Fatalf("%q gives\n%s\nand the library gives\n%s", text, outline(got), outline(want))
	}
	return true
}

func TestItemParserReadsKubectlsOutput(t *testing.T) {
	data, err := os.ReadFile("../plan/testdata/input/shop/dump-with-passwords.yaml")
	if err != nil {
		t.Fatal(err)
	}
	_, items := cutItems(span{data, 1})
	if len(items) == 0 {
		t.Fatal("the dump has no items")
	}
	for _, item := range items {
		if !parsesAsLibrary(t, string(item.text)) {
			t.Errorf("the item on line %d was left to the library", item.line)
		}
	}
}

func TestItemParserAgreesWithTheLibrary(t *testing.T) {
	starts := rapid.SampledFrom([]string{
		"a: ", "b/c.d: ", "a:", "b:", "- ", "- ", "- a: ", "- b:", "-", "", "", "- - ", "true: ", "1: ", "null:", `"k": `, "f:x: ", ".: ", "? ", ": ",
		"<<: ", "a : ", "a:  ", "a:\t", "-\t", "\t", "&k a: ", "# ",
	})
	values := rapid.SampledFrom([]string{
		"", "", "", "x", "x", "x y", "1", "-1", "0x1F", "1e3", "1_0", ".5", "-.inf", "true", "False", "NULL", "~", "no", "2030-01-07", "/p", "--f=a:b", "-", "- x", "---",
		"x:", "x: y", "x #c", "x#c", "x ", "x, [y]", `"q"`, `""`, `"`, `"a\n"`, `"a" b`, `"a`, `a"`, "'s'", "'", "{}", "[]", "{", "}", "{a: b}", "[a,", "b]",
		"|", "|+", ">-", "|2", "&a x", "&a", "*a", "!!str 1", "!t", "é", "x\u0085y", "\x7f", "%", "@",
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 100 {
			text, indent := "- a:\n", 2
			for range rapid.IntRange(1, 5).Draw(t, "lines") {
				indent = max(indent+rapid.SampledFrom([]int{0, 0, 2, -2, 1, -1}).Draw(t, "indent"), 0)
				text += strings.Repeat(" ", indent) + starts.Draw(t, "start") + values.Draw(t, "value") + "\n"
			}
			parsesAsLibrary(t, text)
		}
	})
}
