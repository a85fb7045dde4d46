package source

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// outlineSamples say whether a text is read in parts, and not whole after all.
var outlineSamples = map[string]bool{
	"a:\n  - 1\n  - {x: [y, 'z']}\n  -\n  - k:\n      - 1\n      - ~\nb:\n- é\n\n# note\n- 2\nc: 3\nx:\n- 1\n- 2\n": true,
	"%YAML 1.2\n---\na:\n- 1\n- 2\n...\n---\n---\na: # again\n  - 3\n  - 4\n---\n- 5\n- 6\n":                        true,
	"a:\r\n  - |+\r\n    - text\r\n\r\n  - >\r\n  - plain\r\n    - goes on\r\n  -\r\n    k: v\r\n":                  true,
	"x: &d {k: v, l: [1]}\na:\n- <<: *d\n  m: &n 1\n- *d\n- &d [*n]\n- *d\nb: *d\n":                                 true,
	"a:\n- tag: !pci\n- tag: !köln\n- !!str 1\n":                                                                    true,
	"  a:\n  - 1\n  - 2\n":                                true,
	"a:\n- \"quoted\n- on\"\n- 2\n":                       false,
	"a:\n- [1,\n- 2]\n":                                   false,
	"a: &all\n- 1\n- 2\nb: *all\n":                        false,
	"&root\na:\n- 1\n- 2\n":                               false,
	"<<:\n- {a: [1]}\n- {a: [2]}\n":                       false,
	"a:\n- 1\n- 2\n<<: {a: 3, b: 4}\n":                    false,
	"a:\n- 1\n- 2\na:\n- 3\n":                             false,
	"a:\n- &x 1\n- 2\n---\na:\n- 3\n- *x\n":               false,
	"a:\n- 1\n- k: 1\n  k: 2\n":                           false,
	"a: |\n  - 1\n  - 2\n":                                false,
	"a:\n- |\n  - !köln\n- 2\n":                           false,
	"a:\n- \"1\u2028\"\n- 2\n":                            false,
	"a:\n\t- 1\n\t- 2\n":                                  false,
	"%TAG ! tag:yaml.org,2002:\n---\na:\n- 1\n- !str 2\n": false,
}

// readsAsWhole cuts a text at every item, and reports whether it was read that way.
func readsAsWhole(t *testing.T, text string) (inParts bool) {
	f, err := Decode("f", []byte(text))
	if err != nil {
		return false
	}
	outline, warnings, ok := f.outline(func(key string) bool { return key != "x" }, 1)
	if !ok {
		return false
	}
	for list := range outline.packed {
		var items []*Node
		for item := range outline.Entries(list) {
			items = append(items, item)
		}
		list.Items = items
	}
	documents, problems := f.Documents()
	if diff := cmp.Diff(documents, outline.Documents, cmpopts.EquateEmpty()) + cmp.Diff(problems, warnings); diff != "" {
		t.Errorf("%q (-whole +in parts):\n%s", text, diff)
	}
	return true
}

func TestPartsReadAsTheWhole(t *testing.T) {
	for text, want := range outlineSamples {
		if inParts := readsAsWhole(t, text); inParts != want {
			t.Errorf("%q was read in parts: %v", text, inParts)
		}
	}
}

func FuzzOutline(f *testing.F) {
	for text := range outlineSamples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { readsAsWhole(t, text) })
}

func TestAliasesAreLimitedAcrossParts(t *testing.T) {
	text := "x: &x [" + strings.Repeat("1,", 10_000) + "]\na:\n" + strings.Repeat(fmt.Sprintf("- *x #%2000s\n", ""), 101)
	_, problems := File{Name: "f", Text: []byte(text)}.Outline(func(string) bool { return true })
	if err := problems.Err(); err == nil || !strings.Contains(err.Error(), "f:102:3: aliases add more") {
		t.Errorf("got %v", err)
	}
}
