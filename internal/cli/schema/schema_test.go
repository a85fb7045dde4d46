package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

func compile(t *testing.T, schema *Schema) (validate func(text string) error) {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	data, err := json.Marshal(schema)
	must(err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	must(err)
	compiler := jsonschema.NewCompiler()
	must(compiler.AddResource("inventory.json", document))
	compiled, err := compiler.Compile("inventory.json")
	must(err)
	return func(text string) error {
		root, problems := source.File{Text: []byte(text)}.Document("an inventory")
		must(problems.Err())
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(root.JSON()))
		must(err)
		return compiled.Validate(value)
	}
}

// base gives the samples something to refer to.
const base = `
accounts: [{name: vc, type: vsphere, regions: [dc]}]
zones: [{name: z, region: vc/dc}]
`

func read(text string) error {
	_, err := inventory.Parse(inventory.File{Name: "base", Data: []byte(base)}, inventory.File{Name: "sample", Data: []byte(text)})
	return err
}

func TestSchemaAndReaderAgree(t *testing.T) {
	validate := compile(t, Inventory())
	for text, good := range map[string]bool{
		`{version: 1, $schema: x, x-anchors: [1], org: 7}`:                                  true,
		`zones: {name: z, tags: {env: [a, 1.10], pci: null}, computeTags: "a:b"}`:           true,
		`zones: [null, {name: z, tags: [a, {key: k, value: 1}, {k: v}], policy: BINPACK}]`:  true,
		`zones: [{name: z, available: "No", overcommit: {cpu: "1.5", memoryMB: 0}}]`:        true,
		`projects: [{name: p, zones: z, constraints: {compute: ["!a:soft", {tag: []}]}}]`:   true,
		`projects: [{name: p, constraints: {network: {anyOf: a, soft: yes, weight: '3'}}}]`: true,
		`taxonomy: [{name: env, values: [a, 1], requiredOn: resources}]`:                    true,
		`version: 2`:                                                   false,
		`zone: []`:                                                     false,
		`zones: [z]`:                                                   false,
		`zones: [{region: vc/dc}]`:                                     false,
		`zones: [{name: z, policy: fastest}]`:                          false,
		`zones: [{name: z, available: maybe}]`:                         false,
		`zones: [{name: z, tags: [[a]]}]`:                              false,
		`zones: [{name: z, overcommit: {cpu: -1}}]`:                    false,
		`projects: [{name: p, tags: [a]}]`:                             false,
		`projects: [{name: p, zones: [{priority: 1}]}]`:                false,
		`projects: [{name: p, zones: [{name: z, priority: 1.5}]}]`:     false,
		`projects: [{name: p, constraints: {compute: [{env: prod}]}}]`: false,
		`taxonomy: [{name: env, appliesTo: [projects]}]`:               false,
	} {
		if bySchema, byReader := validate(text), read(text); (bySchema == nil) != good || (byReader == nil) != good {
			t.Errorf("%s\nwant good = %v; the schema says %v; the reader says %v", text, good, bySchema, byReader)
		}
	}
}

// A field that is added to the model is covered here without further work:
// whatever shape the reader takes for it, the schema must take too.
func TestSchemaTakesEveryShapeThatLoads(t *testing.T) {
	validate, schema := compile(t, Inventory()), Inventory()
	shapes := []string{`null`, `x`, `3`, `"3"`, `1.5`, `yes`, `true`, `[]`, `[z, null]`, `{}`, `{a: b}`, `[{a: [1]}]`, `{name: z}`, `192.0.2.1`}
	loaded := 0
	for _, list := range reflect.VisibleFields(reflect.TypeFor[inventory.Inventory]()) {
		kind, _, _ := strings.Cut(list.Tag.Get("json"), ",")
		if inventory.Kind(kind).Noun() == "" {
			continue
		}
		definition := schema.Definitions[list.Type.Elem().Name()]
		for _, key := range slices.Sorted(maps.Keys(definition.Properties)) {
			for _, shape := range shapes {
				fields := map[string]string{"name": "n", "region": "vc/dc", "image": "i", "topic": "compute.removal.pre", "script": "s"}
				if kind == "accounts" {
					fields["type"] = "aws"
				}
				fields[key] = shape
				var written []string
				for key, value := range fields {
					if definition.Properties[key] != nil {
						written = append(written, key+": "+value)
					}
				}
				text := fmt.Sprintf("%s: [{%s}]", kind, strings.Join(written, ", "))
				if read(text) != nil {
					continue
				}
				loaded++
				if err := validate(text); err != nil {
					t.Errorf("%s loads, but: %v", text, err)
				}
			}
		}
	}
	if loaded < 500 {
		t.Errorf("only %d samples loaded, so little was compared", loaded)
	}
}

func TestEveryDescriptionIsOfAField(t *testing.T) {
	data, err := json.Marshal(Inventory())
	if err != nil {
		t.Fatal(err)
	}
	for key, description := range descriptions {
		if !bytes.Contains(data, []byte(description)) {
			t.Errorf("the model has no field %s", key)
		}
	}
}

func TestTheSchemaOfExpectationsAgreesWithTheirReader(t *testing.T) {
	validate := compile(t, Expectations())
	for entry, good := range map[string]bool{
		`{name: 1, description: a, for: {templates: a, projects: [p], resources: [r], inputs: {n: 1}, tags: "!a", asks: [a]}, placed: "no"}`: true,
		`{name: a, always: {compute: [{anyOf: [a, b], not: true}], storage: a, network: [{exists: a}]}, apart: {by: rack}}`:                  true,
		`{name: a, apart: true}`:             true,
		`{placed: true}`:                     false,
		`{name: a, placed: perhaps}`:         false,
		`{name: a, always: {computes: [a]}}`: false,
		`{name: a, apart: {group: g}}`:       false,
	} {
		text := "{version: 1, x-anchors: 1, expectations: [" + entry + "]}"
		_, problems := expectations.Parse(source.File{Text: []byte(text)})
		if err := validate(text); (err == nil) != good || (problems.Err() == nil) != good {
			t.Errorf("%s: the schema says %v, and the reader %v", entry, err, problems)
		}
	}
}
