package rename_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/choices/choicestest"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/rules"
	"github.com/tagplane/tagplane/internal/tagsync/rename"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/scaffold"
	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

// files are texts by name. An inventory's name starts with i, an expectations file's with e.
type files map[string]string

func (fs files) rename(tb testing.TB, args string) (*rename.Plan, files) {
	tb.Helper()
	var estate rename.Estate
	var inventoryFiles []inventory.File
	after := files{}
	for name, text := range fs {
		after[name] = text
		switch file := (rename.File{Name: name, Data: []byte(text)}); name[0] {
		case 'i':
			estate.InventoryFiles = append(estate.InventoryFiles, file)
			inventoryFiles = append(inventoryFiles, inventory.File{Name: name, Data: file.Data})
		case 'e':
			estate.Expectations = append(estate.Expectations, file)
		default:
			estate.Templates = append(estate.Templates, rename.Template{File: file, Parsed: choices.Parse(must(source.Decode(name, file.Data))(tb))})
		}
	}
	estate.Inventory = must(inventory.Parse(inventoryFiles...))(tb)
	plan := must(rename.Make(tb.Context(), must(rename.Parse(strings.Fields(args)...))(tb), estate, choices.Options{}))(tb)
	for _, file := range plan.Files {
		after[file.Name] = string(file.Data)
	}
	return plan, after
}

// change marks an edit in a test's file, as «before→after».
var change = regexp.MustCompile(`«(.*?)→(.*?)»`)

func sides(marked files) (before, after files) {
	before, after = files{}, files{}
	for name, text := range marked {
		before[name] = change.ReplaceAllString(text, "$1")
		after[name] = change.ReplaceAllString(text, "$2")
	}
	return before, after
}

func estate(prod, dev string) string {
	return `accounts: [{name: vc, type: vsphere, regions: [dc]}]
computes:
  - {name: a, region: vc/dc, tags: ` + prod + `}
  - {name: b, region: vc/dc, tags: ` + dev + `}
zones: [{name: z, region: vc/dc}]
projects: [{name: p, zones: [z]}]
`
}

var (
	byValue = estate(`["env:«prod→live»", ssd]`, `["env:dev"]`)
	byKey   = estate(`["«env→stage»:prod"]`, `{«env→stage»: [dev, test]}`)
)

func vm(inputs, properties string) string {
	return "inputs: {" + inputs + "}\nresources:\n  vm:\n    type: Cloud.Machine\n    properties:\n      " + strings.ReplaceAll(properties, "; ", "\n      ") + "\n"
}

const (
	value  = "env:prod=env:live"
	choice = "e: {type: string, enum: [dev, «prod→live»], default: «prod→live»}"
	stuck  = "e: {type: string, enum: [dev, prod]}"
)

func TestRenamesThereAndBack(t *testing.T) {
	for name, c := range map[string]struct {
		args  string
		files files
	}{
		"literals": {value, files{"i": byValue, "t": vm("", `constraints: ["env:«prod→live»:soft", {tag: " !env:production"}, {anyOf: [env:«prod→live»]}, {exists: env}]`)}},
		"a negation, and a disk": {value, files{"i": byValue, "t": vm("",
			`constraints: [{tag: "!env:«prod→live»"}]; storage: {disks: [{constraints: [{tag: "env:«prod→live»:soft"}]}]}`)}},
		"a choice, and what it is compared with": {value, files{"i": byValue, "t": vm(choice,
			`constraints: [{tag: '${"env:" + input.e}'}, {tag: '${input.e == "«prod→live»" ? "ssd" : ""}'}]; `+
				`count: '${{«prod→live»: 2, dev: 1}[input.e]}'; note: '${contains(["«prod→live»"], input.e)}'; other: ${env.projectName == "prod"}`)}},
		"whole tags to choose from": {value, files{"i": byValue, "t": vm(
			"e: {oneOf: [{title: prod, const: 'env:«prod→live»'}, {const: 'env:dev'}]}", "constraints: [{tag: '${input.e}'}]")}},
		"a list of them": {value, files{"i": byValue, "t": vm(
			"e: {type: array, items: {enum: ['env:«prod→live»', ssd]}, default: ['env:«prod→live»']}", `constraints: ${map_to_object(input.e, "tag")}`)}},
		"an object's field": {value, files{"i": byValue, "t": vm(
			"o: {type: object, properties: {"+choice+", n: {default: prod}}}", `name: ${input.o.n}; constraints: [{tag: '${format("env:%s", input.o.e)}'}]`)}},
		"a change of case": {value, files{"i": byValue, "t": vm("e: {enum: [Dev, «Prod→Live»]}", "constraints: [{tag: 'env:${to_lower(input.e)}'}]")}},
		"a variable": {value, files{"i": byValue, "t": "variables: {v: {asks: [{tag: 'env:«prod→live»'}], name: prod}}\n" +
			vm("", "name: ${variable.v.name}; constraints: ${variable.v.asks}")}},
		"an alias": {value, files{"i": byValue, "t": vm("", "constraints: &c [{tag: 'env:«prod→live»'}]") + "  b: {type: Cloud.Machine, properties: {constraints: *c}}\n"}},
		"a key": {"env=stage", files{"i": byKey + "taxonomy: [{name: «env→stage», values: [prod, dev, test]}]\n", "t": vm(stuck+", f: {default: prod}",
			`name: ${input.e}; constraints: [{tag: '«env→stage»:${input.e}'}, {exists: «env→stage»}, {apart: {by: «env→stage»}}, {tag: '«env→stage»:${input.f}:soft'}]`)}},
		"a swap": {"env:prod=env:dev env:dev=env:prod", files{
			"i": estate("[{key: env, value: «prod→dev»}]", "[{Key: env, Value: «dev→prod»}]"), "t": vm("e: {enum: [«dev→prod», «prod→dev»]}", "constraints: ['env:${input.e}']"),
		}},
		"a bare tag gains a value": {"ssd=disk:ssd", files{"i": estate("[«ssd→disk:ssd»]", "[]"), "t": vm("", "constraints: ['!«ssd→disk:ssd»:soft']")}},
		"the inventory's own askers": {value, files{"t": vm("", "{}"), "i": byValue, "i2": `
zones: [{name: y, region: vc/dc, computeTags: {env: «prod→live»}}]
projects: [{name: q, zones: [y], constraints: {compute: ["env:«prod→live»"]}, resourceTags: {env: prod}}]
images: [{name: os, region: vc/dc, image: x, constraints: ["env:«prod→live»"]}]
machines: [{name: m, region: vc/dc, compute: a, tags: ["env:prod"], constraints: ["env:«prod→live»"]}]
taxonomy: [{name: env, values: [«prod→live», dev]}]`}},
		"expectations": {value, files{"i": byValue, "t": vm(choice, "constraints: ['env:${input.e}']"), "e": `expectations:
  - {name: prod, for: {inputs: {e: «prod→live»}, asks: ["env:«prod→live»"], tags: ["env:prod"]}, always: {compute: ["env:«prod→live»"]}}
  - {name: other, for: {templates: [u], inputs: {e: prod}}, placed: true}`}},
	} {
		before, want := sides(c.files)
		back := regexp.MustCompile(`(\S+)=(\S+)`).ReplaceAllString(c.args, "$2=$1")
		for _, way := range []struct {
			args     string
			from, to files
		}{{c.args, before, want}, {back, want, before}} {
			plan, got := way.from.rename(t, way.args)
			if fmt.Sprint(got) != fmt.Sprint(way.to) || !plan.Proved || len(plan.Manual) > 0 || plan.Compared == 0 {
				t.Errorf("%s, %s: %s\n%v", name, way.args, summary(plan), got)
			}
			inv := must(inventory.Parse(inventory.File{Data: []byte(before["i"])}))(t)
			if _, problems := rules.Read(source.File{Text: []byte(plan.Rule)}, inv); problems.Err() != nil {
				t.Errorf("%s: %v in\n%s", name, problems, plan.Rule)
			}
		}
	}
}

func summary(plan *rename.Plan) string {
	text := fmt.Sprint("proved ", plan.Proved, plan.Manual)
	if d := plan.Disproof; d != nil {
		for _, change := range d.Changes {
			text += " " + string(change.Kind)
		}
		text += " " + d.NotChecked.Error()
	}
	return text
}

func TestWhatIsLeftToAPerson(t *testing.T) {
	const asks = "constraints: ['env:${input.e}']"
	for _, c := range []struct {
		args, template, more string
		proved               bool
		want                 string
	}{
		{value, vm(stuck, "name: db-${input.e}; "+asks), "", false, "input.e also feeds the name of vm"},
		{value, "variables: {v: {t: 'env:${input.e}', n: '${input.e}'}}\n" + vm(stuck, "constraints: ['${variable.v.t}']"), "", false, "input.e also feeds variables.v"},
		{value, "variables: {v: 'env:prod'}\n" + vm("", "note: ${variable.v}; constraints: ['${variable.v}']"), "", false, "variable.v also feeds the note of vm"},
		{value, vm("", "note: &n env:prod; constraints: [*n]"), "", false, "a YAML alias also uses it"},
		{value, vm(stuck, "note: &n env:${input.e}; constraints: [*n]"), "", false, "input.e also feeds the note"},
		{"env:prod=stage:live", vm(stuck, asks), "", false, "it is part of other tags too"},
		{value, vm("", `constraints: ['${replace("env-prod", "-", ":")}']`), "", false, "this tag is computed"},
		{value, vm("", `constraints: ['${replace("env-dev", "-", ":")}']`), "", true, "[]"},
		{value, vm("", "constraints: ['${propgroup.g.t}']"), "propertyGroups: [{name: g, values: {t: 'env:prod'}}]", false, "from the property group g"},
		{value, vm("e: {$ref: /ref/property-groups/g}", "constraints: ['env:${input.e.v}']"), "propertyGroups: [{name: g, inputs: {v: {enum: [prod]}}}]", false, "group g"},
		{value, vm("e: {type: string, default: prod}", asks), "", true, "the input e is typed or fetched"},
		{value, vm("e: {enum: [prod], pattern: '^p.*'}", asks), "", false, "would lose a choice"},
		{value, vm("", "{}"), `hooks: [{name: h, topic: compute.provision.pre, script: "tags = {env: 'prod'}"}]`, true, "the hook h seems to name"},
		{value, vm("", "{}"), "taxonomy: [{name: env, pattern: prod|dev}]", true, "the taxonomy's pattern"},
		{value, vm("", "tags: [{key: env, value: prod}]"), "taxonomy: [{name: env, values: [prod, dev], enforce: true}]", false, "broken"},
		{value, "resources: [env:prod", "", false, "cannot be read"},
		{"env:prod=env:dev", vm("", "constraints: ['env:prod']"), "", false, "widened"},
		{"env:prod=env:dev", vm("", "constraints: ['!env:dev']"), "", false, "broken"},
		{value, vm("", "constraints: ['!env:live']"), "", false, "proved false"},
	} {
		before, _ := sides(files{"i": byValue + c.more, "t": c.template})
		if plan, _ := before.rename(t, c.args); plan.Proved != c.proved || !strings.Contains(summary(plan), c.want) {
			t.Errorf("%s in\n%s%s\ngot %s\nwant %s", c.args, c.template, c.more, summary(plan), c.want)
		}
	}
}

func TestWhatWasImportedGetsSteps(t *testing.T) {
	before, want := sides(files{
		"i": "imports: [{source: aria}]\n" + estate(`["env:prod"]`, `["env:dev"]`),
		"i2": `imports: [{source: aria}]
projects: [{name: q, zones: [z], constraints: {compute: ["!env:prod"]}}]`,
		"t":   "# tagplane: projects=p\n" + vm("", "constraints: ['env:«prod→live»']"),
		"t@1": vm("", "constraints: ['!env:prod']"),
	})
	plan, got := before.rename(t, value)
	var steps []string
	for _, step := range plan.Steps {
		steps = append(steps, fmt.Sprint(strings.Fields(step.Action)[0], len(step.Objects)))
	}
	if !plan.Proved || fmt.Sprint(got) != fmt.Sprint(want) || len(plan.Manual) != 3 || fmt.Sprint(steps) != "[Add1 Change1 Release2 Remove1]" {
		t.Errorf("%s, with the steps %v and %v", summary(plan), plan.Steps, got)
	}
	// While both tags are there, a swap has every compute meet both.
	if plan, _ := before.rename(t, "env:prod=env:dev env:dev=env:prod"); plan.Proved || plan.Disproof.Step != 1 {
		t.Errorf("a swap in steps: %s", summary(plan))
	}
}

func TestAStepThatUndoesAnOverrideIsNotProved(t *testing.T) {
	// The project's constraint overrides the template's opposite one only while both have one spelling.
	before := files{
		"i": "imports: [{source: aria}]\n" + strings.Replace(estate(`["env:prod"]`, "[]"), "zones: [z]", `zones: [z], constraints: {compute: ["!env:prod"]}`, 1),
		"t": vm("", "constraints: ['env:prod']"),
	}
	if plan, _ := before.rename(t, value); plan.Proved || plan.Disproof.Step != 2 {
		t.Error(summary(plan))
	}
}

// TestAProofAgreesWithPlacing holds a proof that places nothing to impact, which places all.
func TestAProofAgreesWithPlacing(t *testing.T) {
	proved := 0
	for seed := range 60 {
		before := rapid.Custom(func(t *rapid.T) files {
			inv, _ := choicestest.RandomInventory(t).YAML()
			return files{"i": string(inv), "t": string(choicestest.RandomTemplate(t).Text)}
		}).Example(seed)
		earlier := must(inventory.Parse(inventory.File{Data: []byte(before["i"])}))(t)
		var key string
		for carrier := range earlier.Carriers() {
			for _, offered := range carrier.Tags {
				key = offered.Key
			}
		}
		if key == "" {
			continue
		}
		plan, after := before.rename(t, key+"=renamed")
		if !plan.Proved {
			continue
		}
		proved++
		later := must(inventory.Parse(inventory.File{Data: []byte(after["i"])}))(t)
		was, is := choicestest.File("t", before["t"]), choicestest.File("t", after["t"])
		base := &impact.Base{Of: map[*choices.File]*choices.File{is: was}}
		if report := must(impact.Run(t.Context(), earlier, later, []*choices.File{is}, impact.Options{Base: base}))(t); len(report.Changes) > 0 {
			t.Errorf("seed %d: %s is proved, but %+v", seed, key, report.Changes[0])
		}
	}
	if proved < 30 {
		t.Errorf("only %d were proved", proved)
	}
}

func TestPublicTemplates(t *testing.T) {
	folder := testkit.PublicData(t, "templates")
	var inputs map[string]json.RawMessage
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(folder, "inputs.json")))(t), &inputs); err != nil {
		t.Fatal(err)
	}
	literal := regexp.MustCompile(`(?m)^\s*- tag: *['"]?([^\s$'"]+)['"]?\s*$`)
	templates, renames := 0, 0
	for name, raw := range inputs {
		text := string(must(os.ReadFile(filepath.Join(folder, name)))(t))
		options := template.Options{Inputs: must(template.ValuesFromJSON(raw))(t)}
		parsed := must(template.Read(filepath.Join(folder, name), nil))(t)
		pairs := map[[2]string]bool{}
		for _, match := range literal.FindAllStringSubmatch(text, -1) {
			old := must(tag.ParseConstraint(match[1]))(t).Tag
			pairs[[2]string{old.String(), old.String() + "-2"}] = true
			pairs[[2]string{old.Key, "renamed"}] = true
		}
		if len(pairs) == 0 {
			continue
		}
		templates++
		before := files{"t": text, "i": string(must(scaffold.Build([]*template.Template{parsed}, options))(t).YAML)}
		for pair := range pairs {
			renames++
			plan, after := before.rename(t, pair[0]+"="+pair[1])
			_, back := after.rename(t, pair[1]+"="+pair[0])
			if !plan.Proved || after["t"] == text || back["t"] != text || back["i"] != before["i"] || !places(t, after, options) {
				t.Errorf("%s, %v: %s", name, pair, summary(plan))
			}
			if len(plan.Manual) > 0 {
				t.Logf("%s, %v: %v", name, pair, plan.Manual)
			}
		}
	}
	t.Logf("%d renames in %d templates", renames, templates)
}

func places(t *testing.T, fs files, options template.Options) bool {
	site := engine.NewSite(must(inventory.Parse(inventory.File{Data: []byte(fs["i"])}))(t))
	parsed := must(template.Parse(must(source.Decode("t", []byte(fs["t"])))(t)))(t)
	evaluated := must(site.Evaluate(engine.Request{Template: parsed, Options: options}))(t)
	return must(engine.Decide(site.Snapshot(), evaluated, engine.Options{}))(t).Result.Placed
}

// BenchmarkRename times a rename with its proof against lint, by turns, both from the files' text.
func BenchmarkRename(b *testing.B) {
	for _, n := range []int{20, 500} {
		b.Run(fmt.Sprint("templates=", n), func(b *testing.B) { benchmarkRename(b, choicestest.LargeTemplates(n)) })
	}
}

func benchmarkRename(b *testing.B, texts []source.File) {
	estate := files{"i": choicestest.LargeInventory()}
	for _, text := range texts {
		estate[text.Name] = string(text.Text)
	}
	var renaming, linting time.Duration
	for b.Loop() {
		start := time.Now()
		if plan, _ := estate.rename(b, "env:test=env:staging"); !plan.Proved || len(plan.Files) != len(texts)+1 {
			b.Fatal(summary(plan))
		}
		renaming += time.Since(start)
		start = time.Now()
		parsed := make([]*choices.File, len(texts))
		for i, text := range texts {
			parsed[i] = choices.Parse(text)
		}
		must(lint.Run(b.Context(), choicestest.Inventory(b, estate["i"]), parsed, lint.Options{}))(b)
		linting += time.Since(start)
	}
	b.ReportMetric(renaming.Seconds()/float64(b.N), "s-rename")
	b.ReportMetric(renaming.Seconds()/linting.Seconds(), "x-lint")
}
