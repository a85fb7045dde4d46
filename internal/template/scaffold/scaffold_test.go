package scaffold

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

type fataler interface{ Fatal(...any) }

func parse(t fataler, text string) *template.Template {
	parsed, err := template.Parse(source.File{Name: "t.yaml", Text: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func build(t fataler, values template.Values, templates ...*template.Template) (*Result, *inventory.Inventory) {
	result, err := Build(templates, template.Options{Inputs: values})
	if err != nil {
		t.Fatal(err)
	}
	inv, err := inventory.Parse(inventory.File{Name: "inventory.yaml", Data: result.YAML})
	if err != nil {
		t.Fatal(err)
	}
	return result, inv
}

// simulate returns nil if the template places with every constraint met.
func simulate(inv *inventory.Inventory, t *template.Template, values template.Values) (*engine.Decision, error) {
	site := engine.NewSite(inv)
	evaluated, err := site.Evaluate(engine.Request{Template: t, Options: template.Options{Inputs: values}})
	if err != nil {
		return nil, err
	}
	outcome, err := engine.Decide(site.Snapshot(), evaluated, engine.Options{Explain: true})
	if err != nil {
		return nil, err
	}
	for i, reasons := range outcome.Explanation.Reasons {
		for _, judged := range reasons.Constraints {
			if placed := outcome.Result.Resources[i]; judged.Standing != placement.Met && placed.Status != placement.Skipped {
				return outcome, fmt.Errorf("%s of %s is %s", judged.Constraint, placed.ID, judged.Standing)
			}
		}
	}
	if !outcome.Result.Placed {
		return outcome, fmt.Errorf("%s does not place", t.File)
	}
	return outcome, nil
}

func pairs(text string) template.Values {
	values := template.Values{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		values[key] = expr.Text(value)
	}
	return values
}

func TestEveryChoicePlaces(t *testing.T) {
	for name, c := range map[string]struct {
		template, given string
		tries           []string
	}{
		"all kinds": {template: `
resources:
  vm:
    type: Cloud.Machine
    properties:
      flavor: big
      image: linux
      gpuCount: 2
      count: 3
      constraints: ['!pci', {anyOf: [pci, ssd]}, {exists: gpu}, 'near:soft']
      storage: {constraints: ['boot:fast']}
      attachedDisks: [{source: '${resource.disk.id}'}]
      networks: [{network: '${resource.a.id}', securityGroups: ['${resource.sg.id}']}, {network: '${resource.b.id}'}, {network: '${resource.c.id}'}]
  pci: {type: Cloud.Machine, properties: {constraints: [pci], networks: [{network: '${resource.a.id}'}]}}
  a: {type: Cloud.Network, properties: {constraints: ['net:a', '!dmz']}}
  b: {type: Cloud.Network, properties: {networkType: public, constraints: [dmz]}}
  c: {type: Cloud.NSX.Network, properties: {networkType: routed, constraints: [overlay]}}
  d: {type: Cloud.Network, properties: {networkType: private, constraints: [dmz]}}
  disk: {type: Cloud.Volume, properties: {constraints: ['!boot:fast', cheap]}}
  sg: {type: Cloud.SecurityGroup, properties: {securityGroupType: existing, constraints: ['sg:web']}}
  lb: {type: Cloud.LoadBalancer, properties: {instances: '${resource.vm.id}', constraints: [edge]}}
  ns: {type: Cloud.SV.Namespace, properties: {constraints: ['k8s:prod']}}
  helper: {type: Allocations.Flavor, properties: {flavor: other}}
  ec2: {type: Cloud.AWS.EC2.Instance, properties: {flavor: big}}
  typed: {type: Cloud.Machine, properties: {constraints: ['cas.cloud.zone.type:gcp']}}
`, tries: []string{""}},
		"choices beside the given one": {given: "env=dev net=net:a", template: `
inputs:
  env: {type: string, enum: [dev, prod]}
  size: {type: string, enum: [s, l], default: m}
  rack: {type: integer, minimum: 1, maximum: 5, default: 1}
  mode: {type: string, default: plain}
  net: {type: string}
  extras: {type: array, default: [], items: {type: string, enum: [ssd, gpu, fips]}}
  disks: {type: array, default: [], items: {type: object, properties: {gb: {type: integer}}}}
resources:
  vm:
    type: Cloud.Machine
    properties:
      flavor: ${input.size}
      constraints: ['env:${input.env}', 'rack:${input.rack}', '${input.mode == "safe" ? "pci" : "!pci"}', '${input.extras}']
  net: {type: Cloud.Network, properties: {constraints: ['${input.net}']}}
  disk: {type: Cloud.Volume, properties: {count: '${length(input.disks)}', constraints: [gold]}}
`, tries: []string{"env=dev net=net:a", `env=prod net=net:a size=l rack=3 mode=safe extras=["ssd","fips"] disks=[{"gb":9}]`}},
		"soft networks follow the zone": {template: `
resources:
  a: {type: Cloud.AWS.EC2.Instance, properties: {networks: [{network: '${resource.n1.id}'}]}}
  n1: {type: Cloud.Network}
  n2: {type: Cloud.Network, properties: {constraints: ['fast:soft']}}
`, tries: []string{""}},
		"property groups": {given: "p.owner=me", template: `
inputs:
  site: {type: string, enum: [a, b], default: a}
  p: {$ref: /ref/property-groups/asked}
resources:
  vm:
    type: Cloud.Machine
    properties:
      count: ${propgroup.g.replicas * propgroup.g.factor}
      cpuCount: ${input.p.cpus}
      constraints: ['${propgroup.sites[input.site].tag}', '${propgroup.g.strict ? "pci" : ""}']
      dns: ${join(propgroup.g.servers, ",")} ${propgroup.g.password}
  net: {type: Cloud.Network, properties: {networkType: '${propgroup.g.kind}'}}
`, tries: []string{"", "site=b p.cpus=8 p.owner=you"}},
		"free text gets a placeholder": {template: `
inputs: {os: {type: string}}
resources: {vm: {type: Cloud.Machine, properties: {image: '${input.os}'}}}
`, tries: []string{"os=placeholder-os"}},
	} {
		t.Run(name, func(t *testing.T) {
			parsed := parse(t, c.template)
			result, inv := build(t, pairs(c.given), parsed)
			if result.Placed != result.Requests || !strings.Contains(string(result.YAML), "made up") {
				t.Errorf("%d of %d place: %v", result.Placed, result.Requests, result.Warnings)
			}
			for _, try := range c.tries {
				if _, err := simulate(inv, parsed, pairs(try)); err != nil {
					t.Errorf("with %q: %v\n%s", try, err, result.YAML)
				}
			}
		})
	}
}

func TestContradictionsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{vm: {type: Cloud.Machine, properties: {constraints: [a, '!a']}}}`:                                 "contradicts",
		`{vm: {type: Cloud.Azure.Machine, properties: {networks: ['${n}']}}, n: {type: Cloud.NSX.Network}}`: "n (Cloud.NSX.Network) and vm (Cloud.Azure.Machine) are connected",
	} {
		result, _ := build(t, nil, parse(t, "resources: "+text))
		if len(result.Unplaced) != 1 || !strings.Contains(result.Warnings.Error(), want) {
			t.Errorf("%s: unplaced %v, warnings %v", text, result.Unplaced, result.Warnings)
		}
	}
}

// Each resource agrees with itself, and may contradict any other.
func TestSeveralTemplatesShareOneInventory(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		constraints := func() string {
			var list []string
			for _, name := range []string{"a", "b:1", "b:2", "cloud:aws"} {
				list = append(list, fmt.Sprintf(rapid.SampledFrom([]string{"'%.0s'", "'%s'", "'!%s'", "'%s:soft'"}).Draw(t, name), name))
			}
			return "constraints: [" + strings.Join(list, ", ") + "]"
		}
		var templates []*template.Template
		for range 3 {
			machine := rapid.SampledFrom([]string{"Machine", "vSphere.Machine", "GCP.Machine"}).Draw(t, "machine")
			network := rapid.SampledFrom([]string{"existing", "public", "routed"}).Draw(t, "network")
			templates = append(templates, parse(t, fmt.Sprintf(`resources:
  a: {type: Cloud.%s, properties: {%s, networks: ['${net}'], attachedDisks: ['${disk}']}}
  b: {type: Cloud.Machine, properties: {%s, networks: ['${net}']}}
  net: {type: Cloud.Network, properties: {networkType: %s, %s}}
  disk: {type: Cloud.Volume, properties: {%s}}`, machine, constraints(), constraints(), network, constraints(), constraints())))
		}
		result, inv := build(t, nil, templates...)
		for _, parsed := range templates {
			if _, err := simulate(inv, parsed, nil); err != nil {
				t.Fatalf("%v\n%s", err, result.YAML)
			}
		}
	})
}

func TestPublicTemplates(t *testing.T) {
	folder := testkit.PublicData(t, "templates")
	data, err := os.ReadFile(filepath.Join(folder, "inputs.json"))
	if err != nil {
		t.Fatal(err)
	}
	var inputs map[string]json.RawMessage
	if err := json.Unmarshal(data, &inputs); err != nil || len(inputs) == 0 {
		t.Fatalf("inputs.json names no template: %v", err)
	}
	placed, constrained := 0, 0
	for name, raw := range inputs {
		parsed, err := template.Read(filepath.Join(folder, name), nil)
		if err != nil {
			t.Fatal(err)
		}
		values, err := template.ValuesFromJSON(raw)
		if err != nil {
			t.Fatal(err)
		}
		result, inv := build(t, values, parsed)
		outcome, err := simulate(inv, parsed, values)
		if err != nil || result.Placed != result.Requests {
			t.Errorf("%s: %v; %v", name, err, result.Warnings)
			continue
		}
		if placed++; !slices.ContainsFunc(outcome.Request.Evaluation.Resources(), needsATag) {
			continue
		}
		constrained++
		if outcome, _ := simulate(withoutTags(t, result.YAML), parsed, values); outcome == nil || outcome.Result.Placed {
			t.Errorf("%s does not fail to place without tags", name)
		}
	}
	t.Logf("%d of %d place; %d have a hard constraint, and fail without tags", placed, len(inputs), constrained)
}

func needsATag(r placement.Resource) bool {
	needs := func(c tag.Constraint) bool { return !c.Soft && !c.Not }
	return r.Type.Kind() != placement.Other && slices.ContainsFunc(slices.Concat(r.Constraints, r.BootDisk), needs)
}

func withoutTags(t *testing.T, text []byte) *inventory.Inventory {
	root, _ := source.File{Text: text}.Document("an inventory")
	for _, list := range root.Fields {
		for _, object := range list.Value.Items {
			object.Fields = slices.DeleteFunc(object.Fields, func(field source.Field) bool { return field.Key == "tags" })
		}
	}
	inv, err := inventory.Parse(inventory.File{Name: "bare.json", Data: root.JSON()})
	if err != nil {
		t.Fatal(err)
	}
	return inv
}

func TestPlaceholdersFitTheirUse(t *testing.T) {
	for _, properties := range []string{
		`storage: '${propgroup.site.storage}'`,
		`totalMemoryMB: '${propgroup.site.base + propgroup.site.extra}'`,
		`cloudConfig: '${base64_decode(propgroup.site.script)}'`,
		`domain: '${to_upper(split(propgroup.site.host, ".")[1])}'`,
	} {
		parsed := parse(t, "resources: {vm: {type: Cloud.Machine, properties: {"+properties+"}}}")
		_, inv := build(t, nil, parsed)
		if _, err := simulate(inv, parsed, nil); err != nil {
			t.Errorf("%s: %v", properties, err)
		}
	}
}

func TestApartAndHelpersPlace(t *testing.T) {
	parsed := parse(t, `
resources:
  db: {type: Cloud.Machine, properties: {count: 3, constraints: [pci, {apart: {by: rack, group: g}}], storage: {disks: [{capacityGb: 1, constraints: [bulk]}]}}}
  witness: {type: Cloud.Machine, properties: {constraints: ["!pci", {apart: {by: rack, group: g}}]}}
  web: {type: Cloud.Machine, properties: {count: 5, constraints: [{apart: {}}]}}
  zone: {type: Allocations.CloudZone, properties: {accountType: aws, constraints: ["site:east"]}}
  storage: {type: Allocations.Storage, properties: {constraints: [fast]}}
  group: {type: Allocations.SecurityGroup, properties: {constraints: [web]}}
`)
	_, inv := build(t, nil, parsed)
	if _, err := simulate(inv, parsed, nil); err != nil {
		t.Error(err)
	}
}
