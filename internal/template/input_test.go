package template

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
)

const checked = `
inputs:
  size: {type: string, oneOf: [{title: Big, const: l}, {title: Small, const: s}], default: s}
  version: {type: string, default: 1.10, enum: [1.10, 2.0], pattern: null}
  n: {type: integer, minimum: 1, maximum: 4, default: '2'}
  ratio: {type: number, default: 2.0}
  fast: {type: boolean, default: 'true'}
  host: {type: string, minLength: 2, maxLength: 3, pattern: '\d', default: 'é${input.n}'}
  bare: {default: 5}
  disks:
    type: array
    maxItems: 2
    default: []
    items: {type: object, properties: {gb: {type: integer, minimum: 1}, tier: {type: string, default: gold}}}
  os:
    type: object
    properties: {name: {type: string, default: linux}, bits: {type: integer, enum: [32, 64]}}
resources: {}
`

func TestInputValues(t *testing.T) {
	ev := evaluate(t, checked, Options{})
	want(t, ev.Inputs(), `{"size":"s","version":"1.10","n":2,"ratio":2,"fast":true,"host":"é2","bare":5,"disks":[],`+
		`"os":{"name":"linux","bits":"(unknown: needs the input os.bits)"}}`)
	wantProblems(t, ev.Warnings)
	ev = evaluate(t, checked, given("version=2.0", "n=4", "fast=no", "bare=6", `disks=[{"gb":"3"},{}]`, `os={"name":"bsd"}`, "os.bits=64"))
	want(t, ev.Inputs(), `{"size":"s","version":"2.0","n":4,"ratio":2,"fast":false,"host":"é4","bare":6,`+
		`"disks":[{"gb":3,"tier":"gold"},{"tier":"gold"}],"os":{"name":"bsd","bits":64}}`)
}

func TestALongIDKeepsEveryDigit(t *testing.T) {
	const ids = `
inputs:
  a: {type: integer, default: 1234567890123456789}
  b: {type: integer, enum: [9007199254740993]}
  c: {type: number}
resources: {}`
	ev := evaluate(t, ids, given("b=9007199254740993", "c=18446744073709551615"))
	want(t, ev.Inputs(), `{"a":1234567890123456789,"b":9007199254740993,"c":18446744073709551615}`)
	wantProblems(t, ev.Warnings)
	_, err := parse(t, ids).Evaluate(given("b=9007199254740992"))
	wantProblems(t, diag.From(err), "must be one of 9007199254740993, not 9007199254740992")
}

func TestBadInputs(t *testing.T) {
	for pair, part := range map[string]string{
		"size=Big":          `must be one of l, s, not "Big"; that is the title of "l"`,
		"version=1.1":       `must be one of 1.10, 2.0, not "1.1"`,
		"n=5":               "must be from 1 to 4, not 5",
		"n=1.5":             "must be a whole number",
		"ratio=NaN":         "must be a number",
		"fast=maybe":        "must be true or false",
		"host=1":            "must be from 2 to 3 characters long",
		"host=ab":           `must match the pattern \d`,
		"disks=a":           "must be a list",
		"disks=[{},{},{}]":  "must have at most 2 items",
		`disks=[{"gb": 0}]`: "the input disks[0].gb must be at least 1",
		`os={"bits": 16}`:   "the input os.bits must be one of 32, 64",
		"Size=s":            `no input "Size"; did you mean "size"?`,
		"os.bit=32":         `did you mean "os.bits"?`,
	} {
		options := given(pair)
		options.PlacementOnly = true
		_, err := parse(t, checked).Evaluate(options)
		wantProblems(t, diag.From(err), part)
	}
}

func TestABadDefaultIsUsedWithAWarning(t *testing.T) {
	ev := evaluate(t, "inputs: {f: {type: string, enum: [a], default: b}}\n"+machine(`flavor: '${input.f}'`), Options{})
	want(t, ev.Instances[0].Flavor, "b")
	wantProblems(t, ev.Warnings, `t.yaml:1:48: the default of the input f must be one of a, not "b" [bad-default]`)
}

func TestADeploymentNeedsEveryInput(t *testing.T) {
	ev, err := parse(t, checked).Evaluate(Options{RequireInputs: true})
	wantProblems(t, diag.From(err), "give --input os.bits=VALUE")
	want(t, ev.MissingInputs, "[os.bits]")
}

func TestPropertyGroups(t *testing.T) {
	template := parse(t, "inputs: {p: {$ref: /ref/property-groups/place}}\n"+
		machine(`flavor: '${propgroup.sites[input.p.site].flavor}', owner: '${input.p.owner}', root: '${propgroup.sites.password}'`))
	ev, _ := template.Evaluate(Options{})
	want(t, ev.MissingInputs, "[p.site]")
	ev, _ = template.Evaluate(given("p.site=a.b"))
	want(t, ev.MissingGroupValues, "[[sites a.b flavor]]")

	groups := NewGroups([]inventory.PropertyGroup{
		{Meta: inventory.Meta{Name: "place"}, Inputs: json.RawMessage(`{"site": {"enum": ["x", "y"], "default": "x"}, "owner": {}}`)},
		{Meta: inventory.Meta{Name: "sites"}, Values: json.RawMessage(`{"x": {"flavor": "small"}, "password": "s3cret"}`)},
	})
	ev, err := template.Evaluate(Options{Groups: groups})
	want(t, fmt.Sprintf("%s %v %v", ev.Instances[0].Properties().JSON(), ev.PlacementInputs, err),
		`{"flavor":"small","owner":"(unknown: needs the input p.owner)","root":"(secret)"} [p.site] <nil>`)
	for pair, part := range map[string]string{"p.site=y": "propgroup.sites.y.flavor", `p={"site":"z"}`: "must be one of x, y"} {
		options := given(pair)
		options.Groups = groups
		_, err := template.Evaluate(options)
		wantProblems(t, diag.From(err), part)
	}
}

func TestChoices(t *testing.T) {
	var got []string
	for _, choice := range parse(t, checked).Choices(nil) {
		got = append(got, fmt.Sprint(choice.Path, choice.Values, choice.Complete))
	}
	want(t, strings.Join(got, "; "), "size[s l] true; version[1.10 2.0] true; n[2 1 4] false; ratio[2] false; fast[true false] true; "+
		`host[] false; bare[5] false; disks[[] [{"gb":1,"tier":"gold"}] [{"gb":1,"tier":"gold"},{"gb":1,"tier":"gold"}]] false; `+
		"os.name[linux] false; os.bits[32 64] true")
}

const choosy = `
inputs:
  cloud: {type: string, enum: [own, aws]}
  rack: {type: string, enum: [r1, r2, r3]}
  fast: {type: boolean}
  colour: {type: string, enum: [red, blue]}
  os: {type: string, default: linux}
resources:
  vm:
    type: Cloud.Machine
    properties:
      colour: ${input.colour}
      image: ${input.os}
      constraints:
        - '${input.cloud == "own" ? input.rack : "aws"}'
        - '${input.fast ? "ssd" : ""}'
`

func explore(t *testing.T, options Options, limit int) (asked []string, coverage Coverage) {
	template := parse(t, choosy)
	coverage = template.Explore(options, Exploration{Choices: template.Choices(nil), Limit: limit}, func(trial Trial) bool {
		if _, varied := trial.Chosen["colour"]; varied || trial.Err != nil {
			t.Errorf("%v: %v", trial.Chosen, trial.Err)
		}
		asked = append(asked, fmt.Sprint(trial.Evaluation.Instances[0].Constraints))
		return true
	})
	slices.Sort(asked)
	return asked, coverage
}

func TestExploreVariesOnlyWhatMatters(t *testing.T) {
	want(t, fmt.Sprint(explore(t, Options{}, 100)), "[[aws ssd] [aws] [r1 ssd] [r1] [r2 ssd] [r2] [r3 ssd] [r3]] {8 false false [os] [] []}")
	want(t, fmt.Sprint(explore(t, given("cloud=aws", "os=bsd"), 100)), "[[aws ssd] [aws]] {2 false false [] [] []}")
	want(t, fmt.Sprint(explore(t, Options{}, 1)), "[[aws] [r1 ssd] [r1] [r2] [r3]] {5 true false [os] [] []}")
}

func TestCheck(t *testing.T) {
	template := parse(t, `
inputs:
  idle: {type: text, pattern: '('}
  n: {type: integer, default: 0, minimum: 1}
  os: {type: object, properties: {name: {}}}
variables:
  v: ${input.os.namz}
resources:
  a:
    type: Cloud.Machine
    dependsOn: [b]
    properties:
      script: echo ${HOME} ${env.user} ${propgroup.g.x}
      flavor: '${input.n > 5 ? resource.c.id : variable.v}'
      image: '${input.n +}'
  b: {type: Cloud.Machine, dependsOn: a, properties: {count: 2, name: '${count.index}'}}
output: {}
`)
	wantProblems(t, template.Check(NewGroups(nil)), "[unused-input]", "the pattern of this input is not checked", "not a type of input",
		"[bad-default]", `did you mean "name"?`, "[not-an-expression]", `env has no "user"`, "[missing-property-group]",
		`no resource "c"`, "[broken-expression]", "a -> b -> a", "allocatePerInstance", `did you mean "outputs"?`)
	var placed []string
	for _, ref := range template.References() {
		if ref.Placement {
			placed = append(placed, fmt.Sprint(ref.Root, ref.Path, ref.Pos()))
		}
	}
	want(t, placed, "[input[os namz] t.yaml:6:14 input[n] t.yaml:13:24 resource[c id] t.yaml:13:41 variable[v] t.yaml:13:57]")
}
