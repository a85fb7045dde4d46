package tagnode_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/tagnode"
)

func TestConstraints(t *testing.T) {
	for text, want := range map[string]string{
		`[a, {tag: "b:soft", weight: "3"}, 1.10]`:            `["a",{"tag":"b:soft","weight":3},"1.10"]`,
		`[{anyOf: [b, "a:1", ""], not: yes}, {exists: gpu}]`: `[{"anyOf":["a:1","b"],"not":true},{"exists":"gpu"}]`,
		`["", null, {}, {tag: }, {tag: []}, {tag: " "}, a]`:  `["a"]`,
		`{tag: a}`:                            `["a"]`,
		`[{tag: a, soft: true}]`:              "soft and not do not go beside tag",
		`[{tag: a, weight: 2}]`:               "only a soft constraint has a weight",
		`[{tag: "a:soft", weight: 101}]`:      "from 1 to 100",
		`[{tag: a, wieght: 1}]`:               `did you mean "weight"?`,
		`[{tag: a, exists: b}]`:               "only one of tag, anyOf and exists",
		`[{tag: [a, b]}]`:                     "one tag, not a list",
		`[{tag: {env: prod}}]`:                "remove the space after the colon",
		`[{tags: a}]`:                         `did you mean "tag"?`,
		`[{env: prod}]`:                       "if env is the tag's key",
		`[{anyOf: []}]`:                       "at least one tag",
		`[{anyOf: ["!a"]}]`:                   "cannot be inside anyOf",
		`[{anyOf: ["a:soft"]}]`:               "cannot be inside anyOf",
		`[{anyOf: [tagplane.id]}]`:            "is a standard tag",
		`[{exists: "gpu:a100"}]`:              "one key alone",
		`[{exists: gpu, soft: occasionally}]`: "soft must be true or false",
	} {
		n, problems := source.File{Text: []byte(text)}.Document("constraints")
		got, _ := json.Marshal(tagnode.Constraints(n, &problems))
		if len(problems) == 0 && string(got) != want || len(problems) > 0 && !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: got %s %q, want %s", text, got, problems, want)
		}
	}
}
