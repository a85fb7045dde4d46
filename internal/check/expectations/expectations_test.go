package expectations_test

import (
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

const whole = `version: 1
expectations:
  - name: card data stays in the card zone
    description: PCI DSS 1.3
    for: {templates: [db.yaml], projects: [shop], resources: [db], inputs: {env: prod, size: 2}, tags: ['data:card'], asks: ['!gpu']}
    always: {compute: [pci, {anyOf: [a, b]}], storage: ['tier:gold'], network: ['!net:dmz']}
    apart: {by: rack}
    placed: true
  - name: different computes
    apart: {}
  - name: "no"
    placed: false
`

func file(text string) source.File { return source.File{Name: "e.yaml", Text: []byte(text)} }

func TestAFileIsWrittenAsItWasRead(t *testing.T) {
	list, problems := expectations.Parse(file(whole))
	text, err := expectations.Marshal(list)
	if len(problems) > 0 || err != nil || string(text) != whole {
		t.Errorf("%v %v\n%s", problems, err, text)
	}
}

func TestMistakesAreErrorsAtTheirPlace(t *testing.T) {
	for entry, want := range map[string]string{
		`{name: a}`:                                               "2:5: an expectation needs a claim",
		`{placed: true}`:                                          "2:5: an expectation needs a name",
		`{name: a, allways: {compute: [pci]}}`:                    `2:15: an expectation has no field "allways"; did you mean "always"?`,
		`{name: a, always: [pci]}`:                                "2:23: always is a map",
		`{name: a, always: {}}`:                                   "2:23: always needs compute",
		`{name: a, always: {compute: []}}`:                        "2:33: compute is empty",
		`{name: a, always: {compute: [""]}}`:                      "2:34: an entry of compute is empty",
		`{name: a, always: {compute: ["pci:soft"]}}`:              "2:34: nothing in an expectation can be soft",
		`{name: a, always: {compute: [{env: prod}]}}`:             "2:34: a constraint needs tag",
		`{name: a, placed: perhaps}`:                              "2:23: placed must be true or false",
		`{name: a, placed: false, apart: {}}`:                     "2:23: placed: false leaves no place",
		`{name: a, apart: false}`:                                 "2:22: apart takes a map",
		`{name: a, apart: {by: "rack:1"}}`:                        "2:27: by takes one key",
		`{name: a, apart: {}, for: {project: [p]}}`:               `2:32: for has no field "project"`,
		`{name: a, apart: {}, for: {templates: ["[a"]}}`:          `2:44: "[a" is not a glob`,
		`{name: a, apart: {}, for: {inputs: [env]}}`:              "2:40: inputs is a map",
		`{name: a, apart: {}, for: {asks: [{exists: a}]}}`:        "2:39: asks lists tags",
		"{name: a, apart: {}}\n  - {name: a, apart: {}}":          `3:5: the expectation at e.yaml:2:5 is named "a" too`,
		"{name: a, apart: {}}\nversion: 2":                        "3:10: this tagplane reads expectations of version 1 only",
		"name: a\n    apart: {}\n    for:\n    tags: [data:card]": "for is a map",
	} {
		list, problems := expectations.Parse(file("expectations:\n  - " + entry))
		if list != nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: got %q, want %q", entry, problems, want)
		}
	}
}

func TestTemplatesMatchByTheEndOfTheirPath(t *testing.T) {
	for _, c := range []struct {
		pattern, file string
		want          bool
	}{
		{"db.yaml", "templates/db.yaml", true},
		{"db.yaml", "db", true},
		{"db.yaml", "db@1.2.yaml", true},
		{"db@1.yaml", "db@2.yaml", false},
		{"./db.yaml", "db.yml", true},
		{"db.yaml", "mydb.yaml", false},
		{"gpu-*.yaml", "a/b/gpu-big.yaml", true},
		{"prod/*.yaml", "t/prod/db.yaml", true},
		{"prod/*.yaml", "t/prod/eu/db.yaml", false},
		{"prod/**", "t/prod/eu/db.yaml", true},
		{"prod/**/db.yaml", "prod/db.yaml", true},
		{"prod/db.yaml", "db.yaml", false},
		{"db [v2].yaml", "db [v2].yaml", true},
		{"*", "", false},
	} {
		if got := (expectations.Name{Text: c.pattern}).MatchesFile(c.file); got != c.want {
			t.Errorf("%s against %s: got %v", c.pattern, c.file, got)
		}
	}
}

func TestWhatIsNotKnownOfAMachineMakesAMaybe(t *testing.T) {
	pci := tag.Constraint{Tag: tag.Tag{Key: "pci"}}
	notPCI := tag.Constraint{Tag: pci.Tag, Not: true}
	for _, c := range []struct {
		selector string
		machine  inventory.Machine
		want     expectations.Match
	}{
		{`{asks: [pci]}`, inventory.Machine{Constraints: tag.Constraints{pci}}, expectations.Yes},
		{`{asks: [pci]}`, inventory.Machine{Constraints: tag.Constraints{notPCI}}, expectations.No},
		{`{asks: [pci]}`, inventory.Machine{ConstraintsUnknown: true}, expectations.Maybe},
		{`{inputs: {env: prod}}`, inventory.Machine{Template: "db"}, expectations.Maybe},
		{`{inputs: {env: prod}}`, inventory.Machine{}, expectations.No},
		{`{tags: ["!data:card"]}`, inventory.Machine{}, expectations.Yes},
		{`{projects: ["*"]}`, inventory.Machine{}, expectations.No},
	} {
		list, _ := expectations.Parse(file("expectations: [{name: a, apart: {}, for: " + c.selector + "}]"))
		if got := list[0].For.MatchMachine(&c.machine, nil); got != c.want {
			t.Errorf("%s of %+v: got %d, want %d", c.selector, c.machine, got, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(whole)
	f.Add(`{"expectations": {"name": 1, "for": {"tags": "!a", "inputs": {"a": [1, {"b": null}]}}, "apart": true}}`)
	f.Fuzz(func(t *testing.T, text string) {
		decoded, err := source.Decode("e.yaml", []byte(text))
		if err != nil {
			return
		}
		list, problems := expectations.Parse(decoded)
		if (len(list) == 0) != (problems.Err() != nil) {
			t.Fatalf("%d expectations, and the problems %q", len(list), problems)
		}
		if list == nil {
			return
		}
		written, err := expectations.Marshal(list)
		again, problems := expectations.Parse(file(string(written)))
		if err != nil || len(again) != len(list) {
			t.Fatalf("%v %v\n%s", err, problems, written)
		}
	})
}
