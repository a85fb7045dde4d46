package template

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
)

func parse(tb testing.TB, text string) *Template {
	tb.Helper()
	t, err := Parse(source.File{Name: "t.yaml", Text: []byte(strings.TrimPrefix(text, "\n"))})
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

// given reads pairs as a command line gives them.
func given(pairs ...string) Options {
	values := Values{}
	for _, pair := range pairs {
		key, text, _ := strings.Cut(pair, "=")
		values[key] = expr.Text(text)
	}
	return Options{Inputs: values}
}

func evaluate(t *testing.T, text string, options Options) *Evaluation {
	t.Helper()
	result, err := parse(t, text).Evaluate(options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (ev *Evaluation) instance(name string) *Instance {
	return &ev.Instances[slices.IndexFunc(ev.Instances, func(in Instance) bool { return in.ID.String() == name })]
}

func want[T any](t *testing.T, got T, want string) {
	t.Helper()
	if diff := cmp.Diff(want, fmt.Sprint(got)); diff != "" {
		t.Error(diff)
	}
}

func wantProblems(t *testing.T, got diag.List, parts ...string) {
	t.Helper()
	for i, problem := range got {
		if text := fmt.Sprintf("%s [%s]", problem, problem.Code); len(got) != len(parts) || !strings.Contains(text, parts[i]) {
			t.Errorf("problem %d of %d is %s\nwant %q", i+1, len(got), text, parts)
		}
	}
	if len(got) == 0 && len(parts) > 0 {
		t.Errorf("no problems; want %q", parts)
	}
}

func machine(properties string) string {
	return "resources: {vm: {type: Cloud.Machine, properties: {" + properties + "}}}"
}

// numbered repeats an entry between commas, with each # made its number.
func numbered(entry string, n int) string {
	all := make([]string, n)
	for i := range all {
		all[i] = strings.ReplaceAll(entry, "#", fmt.Sprint(i))
	}
	return strings.Join(all, ", ")
}

const tiers = `
inputs:
  env: {type: string, enum: [dev, prod], default: dev}
  web: {type: integer, default: 2, minimum: 1, maximum: 3}
  note: {type: string}
variables:
  stage: env:${input.env}
resources:
  web:
    type: Cloud.Machine
    allocatePerInstance: true
    dependsOn: [spare]
    properties:
      count: ${input.web}
      name: web-${count.index + 1}
      note: ${input.note}
      flavor: ' small '
      image: 20.10
      cpuCount: '4'
      constraints: [{tag: '${variable.stage}'}, null, {tag: []}, '${["a", {"anyOf": ["x", "y"]}]}']
      storage: {bootDiskCapacityInGB: 10.5, constraints: [fast], disks: [{capacityGb: 5}, null]}
      attachedDisks: ${[{"source":resource.disk[*].id[count.index]}]}
      tags: [{key: v, value: 1.10}, {key: ip, value: '${self.networks[0].address}'}, {key: 'no', value: null}]
      networks:
        - null
        - name: ${resource.app-net.name}
          securityGroups: ['${resource.sg.id}', '${resource.lb-not}']
          tags: [{key: nic, value: 007}]
        - network: ${resource.spare[*].id[0]}
  disk: {type: Cloud.Volume, allocatePerInstance: true, properties: {count: '${input.web}', capacityGb: '${10 * (count.index + 1)}'}}
  app-net: {type: Cloud.Network, properties: {name: own-name, networkType: Routed}}
  spare: {type: Cloud.Network, properties: {count: 0, constraints: ['${1 / 0}']}}
  sg: {type: Cloud.SecurityGroup, properties: {securityGroupType: existing, constraints: ['sg:web']}}
  lb: {type: Cloud.LoadBalancer, properties: {instances: ['${resource.web.id}'], network: '${app-net}'}}
  lb-not: {type: Custom.Thing}
outputs:
  names: {value: '${resource.web.name}'}
`

func TestWhatPlacementGets(t *testing.T) {
	ev := evaluate(t, tiers, Options{})
	var names []placement.ID
	for _, r := range ev.Resources() {
		names = append(names, r.ID)
	}
	want(t, names, "[app-net disk[0] disk[1] lb lb-not sg web[0] web[1]]")
	web := ev.instance("web[1]")
	want(t, fmt.Sprintln(web.PerInstance, web.Flavor, web.Image, *web.CPU, web.MemoryMB, web.TotalStorageGB()), "true small 20.10 4 <nil> 16\n")
	want(t, fmt.Sprint(web.Constraints, web.BootDisk, web.Constraints[0].Pos), "[env:dev a anyOf(x, y)] [fast] t.yaml:19:27")
	want(t, fmt.Sprint(web.Networks, web.Links, web.Disks), "[app-net] [sg disk[1]] [disk[1]]")
	want(t, web.DependsOn, "[app-net disk lb-not sg]")
	want(t, fmt.Sprint(web.Tags, web.Tags[1].Unknown != nil, web.Interfaces[0].Tags), "[v:1.10 ip:(known after provisioning) no] true [nic:007]")
	want(t, ev.instance("lb").Links, "[web[0] web[1] app-net]")
	want(t, fmt.Sprint(ev.instance("disk[1]").StorageGB, ev.instance("app-net").NetworkType, ev.instance("sg").Existing), "20routedtrue")
	want(t, ev.PlacementInputs, "[env web]")
	want(t, ev.Outputs(), `{"names":["web-1","web-2"]}`)
	want(t, web.CustomProperties(), "map[count:2 cpuCount:4 flavor: small  image:20.10 name:web-2]")
	wantProblems(t, ev.Warnings)
}

func TestPlacementOnlyPlacesTheSame(t *testing.T) {
	template := parse(t, tiers)
	full, _ := template.Evaluate(Options{})
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			quick, err := template.Evaluate(Options{PlacementOnly: true})
			if diff := cmp.Diff(full.Resources(), quick.Resources()); diff != "" || err != nil {
				t.Error(diff, err)
			}
		})
	}
	group.Wait()
}

func TestRefusals(t *testing.T) {
	for text, part := range map[string]string{
		machine(`count: null`):                                                                   "must be a whole number, 0 or more, not null",
		machine(`count: -1`):                                                                     "not -1",
		machine(`count: 1.5`):                                                                    "not 1.5",
		machine(`count: 10001`):                                                                  "limit of 10,000 instances",
		machine(`count: 1e30`):                                                                   "limit of 10,000 instances",
		machine(`count: '${count.index}'`):                                                       "not in its count",
		machine(`count: '${length(resource.vm)}'`):                                               "vm.count -> vm.count [reference-cycle]",
		machine(`a: '${self.b}', b: '${resource.vm.a}'`):                                         "vm.a -> vm.b -> vm.a",
		machine(`a: {x: '${self.a}'}`):                                                           "vm.a depends on itself",
		machine(`cpuCount: many`):                                                                `not "many" [bad-value]`,
		machine(`cpuCount: 1.5`):                                                                 "whole number",
		machine(`flavor: [a]`):                                                                   "must be text",
		machine(`storage: big`):                                                                  "must be a map",
		machine(`flavor: '${self.address}'`):                                                     "known only after provisioning [unknown-value]",
		machine(`image: '${propgroup.os.linux}'`):                                                "propgroup.os.linux, which the inventory's propertyGroups lack",
		machine(`networks: [{network: '${self.address}'}]`):                                      "the networks of vm needs",
		machine(`networks: [{network: '${resource.vn.id}'}]`):                                    `t.yaml:1:85: the template has no resource "vn"; did you mean "vm"?`,
		machine(`networks: ['${resource.vm.id']`):                                                `expected an operator or "}"`,
		machine(`constraints: ['${ENV}']`):                                                       `the name "ENV" is not known`,
		machine(`constraints: ['tagplane.zone:a']`):                                              "[bad-constraint]",
		machine(`constraints: ['${secret.a}']`):                                                  "[secret-value]",
		machine(`tags: [{key: a, value: '${secret.a}'}]`):                                        "[secret-value]",
		machine(`networks: [{tags: [{key: TagPlane.id}]}]`):                                      "is reserved",
		machine(`name: '${variable.x}'`):                                                         `no variable "x"`,
		"variables: {a: '${A}'}\n" + machine(`image: '${variable.a}'`):                           `t.yaml:1:19: the name "A" is not known`,
		"inputs: {s: {}}\n" + machine(`constraints: [a, 'b:${input.s}']`):                        "t.yaml:2:69: a constraint of vm needs the input s, which has no value and no default; give --input s=VALUE",
		"resources: {n: {type: Cloud.Network, properties: {networkType: exsting}}}":              `did you mean "existing"?`,
		"resources: {g: {type: Cloud.SecurityGroup, properties: {securityGroupType: existing}}}": "needs constraints",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := parse(t, text).Evaluate(Options{})
			wantProblems(t, diag.From(err), part)
		})
	}
}

func TestParseRefusals(t *testing.T) {
	for text, part := range map[string]string{
		"- a":                                "[not-a-template]",
		"resources:\n  a:\n    type:\u00a0b": "no-break space",
		"password: *s3cret":                  "1:11: YAML reads a value that starts with * as an alias",
		`{"content": "resources: {}"}`:       `save the text of its "content"`,
		"resources: {}\ninputs: {" + numbered("i#: {items: {type: string}}", 1001) + "}": "with i1000, the template is over the limit of 2,000",
		"kind: Pod":                                 "[not-a-template]",
		"resources: [base, a.yaml]":                 "[not-a-template]",
		"formatVersion: 1\nresource: {}":            `did you mean "resources"?`,
		"formatVersion: 3\nresources: {}":           "formatVersion is 1 or 2",
		"resources: [{type: Cloud.Machine}]":        "[bad-shape]",
		"resources: {vm: {properties: {}}}":         "needs a type",
		"resources: {vm: {type: a, properties: b}}": "properties must be a map",
	} {
		_, err := Parse(source.File{Name: "t.yaml", Text: []byte(text)})
		wantProblems(t, diag.From(err), part)
	}
}

func TestNoConstraintVanishesSilently(t *testing.T) {
	ev := evaluate(t, `
resources:
  a:
    type: Cloud.Machine
    constraints: [beside]
    image: ubuntu
    properties:
      constraints:
        - tag: !pci
      networks: [{network: vlan-7, constraints: [nic]}]
  b: {type: Cloud.Machine, properties: {constraint: [x]}}
  c: {type: Cloud.Machine, properties: {count: 2, constraints: ['rack:${count.index}']}}
  d: {type: Cloud.machine, properties: {constraints: ['${input.nope}', y]}}
`, Options{})
	want(t, fmt.Sprint(ev.instance("a").Constraints, ev.instance("d").Constraints), "[!pci beside] [y]")
	wantProblems(t, ev.Warnings, "Aria expects it under properties", "image is ignored here", "write '!pci' [unquoted-negation]",
		`"vlan-7" in the networks of a is not a resource`, "take no part in placement here", `did you mean "constraints"?`,
		"set allocatePerInstance: true", "count.index is meant", `did you mean "Cloud.Machine"?`, `there is no input "nope"`)
}

func TestErrorsPointIntoTheScalar(t *testing.T) {
	_, err := parse(t, `
resources:
  vm:
    type: Cloud.Machine
    properties:
      block: |
        é ${HOME}
          é ${1 +
            2 / 0}
      single: '${''a'' + 1 / 0}'
      double: "\n${\"a\" + 1 / 0}"
      folded: a
        b ${1 / 0}
`).Evaluate(Options{})
	wantProblems(t, diag.From(err), "t.yaml:8:15: division", "t.yaml:9:28: division", "t.yaml:10:30: division", "t.yaml:12:15: division")
}

func TestOnePartOfAPropertyMayReadAnother(t *testing.T) {
	ev := evaluate(t, machine(`m: {labels: {app: '${self.m.name}'}, name: 'a${1 + 1}', ports: [{n: '${self.m.ports[1].n + 1}'}, {n: 80}]}`), Options{})
	want(t, string(ev.Instances[0].Properties().JSON()), `{"m":{"labels":{"app":"a2"},"name":"a2","ports":[{"n":81},{"n":80}]}}`)
}

const secrets = `
inputs:
  token: {type: string, encrypted: true, default: s3cret-default}
  pin: {type: string}
  login: {type: object, properties: {user: {default: me}, key: {encrypted: true, default: s3cret-inner}}}
resources:
  db: {type: Cloud.Machine, properties: {networks: [{network: '${resource.net.id}'}]}}
  net: {type: Cloud.Network}
  vm:
    type: Cloud.Machine
    properties:
      remoteAccess: {username: '${input.login.user}', password: s3cret-literal}
      password: ${input.pin}
      copy: ${base64_encode(self.remoteAccess.password)}
      cloudConfig: ${input.token} ${secret.api} ${self.resourceName} ${resource.db.networks[0].address}
      id1: ${uuid()}
      id2: ${uuid()}
outputs:
  all: {value: '${to_json(input)}'}
`

func TestSecretsAreShownOnlyOnRequest(t *testing.T) {
	options := given("pin=s3cret-given")
	before := evaluate(t, secrets, options)
	_, err := before.instance("vm").RevealProperties()
	wantProblems(t, diag.From(err), "cloudConfig of vm needs the secret api")
	if _, err := before.instance("db").RevealProperties(); err != nil {
		t.Errorf("a link need not be known: %v", err)
	}

	options.Secrets = func(name string) (string, bool) { return "s3cret-" + name, true }
	options.Provisioned = map[placement.ID]Attributes{
		{Name: "vm"}: {Values: map[string]string{"resourceName": "vm-1"}},
		{Name: "db"}: {Networks: []map[string]string{{"address": "10.0.0.5"}}},
	}
	ev := evaluate(t, secrets, options)
	vm := ev.instance("vm")
	shown := fmt.Sprintf("%s %v %v %v %+v %#v", vm.Properties().JSON(), vm.CustomProperties(), ev.Inputs(), ev.Outputs(), *vm, *vm)
	for _, in := range parse(t, secrets).Inputs(nil) {
		shown += fmt.Sprint(in.Default)
	}
	if strings.Contains(shown, "s3cret") || strings.Contains(shown, "czNjcmV0") || !strings.Contains(shown, `"username":"me"`) {
		t.Errorf("shown: %s", shown)
	}
	revealed, err := vm.RevealProperties("cloudConfig", "password")
	want(t, fmt.Sprintf("%s %v", revealed.JSON(), err), `{"password":"s3cret-given","cloudConfig":"s3cret-default s3cret-api vm-1 10.0.0.5"} <nil>`)

	ids, earlier := vm.CustomProperties(), before.instance("vm").CustomProperties()
	options.Seed = "another"
	if other := evaluate(t, secrets, options).instance("vm").CustomProperties(); ids["id1"] != earlier["id1"] || ids["id1"] == ids["id2"] || ids["id1"] == other["id1"] {
		t.Errorf("an id must depend on the seed and its place alone: %v, %v, %v", ids, earlier, other)
	}
}

func TestProblemsHideSecrets(t *testing.T) {
	template := parse(t, `
inputs:
  a: {type: integer, encrypted: true, default: s3cret}
  b: {type: string, encrypted: true, pattern: '^x', enum: [s3cret-listed]}
  c: {type: object, properties: {key: {encrypted: true}}}
resources:
  vm: {type: Cloud.Machine, properties: {password: 'a${s3cret}', x: {password: '${"s3cret" * input.nope}'}}}
  other:
    type: Cloud.Machine
    properties:
      password: !s3cret
`)
	ev, err := template.Evaluate(given("b=s3cret", `c={"key": "s3cret"`))
	problems := slices.Concat(diag.From(err), ev.Warnings, template.Check(nil))
	if shown := fmt.Sprintf("%#v", problems); len(diag.From(err)) != 3 || strings.Contains(shown, "s3cret") {
		t.Errorf("shown: %s", shown)
	}
}

func TestGrowthIsRefused(t *testing.T) {
	doubling, chain := "variables:\n  v0: [aaaaaaaaaaaaaaaa]\n", "variables:\n  v0: 1\n"
	for i := 1; i <= 600; i++ {
		doubling += fmt.Sprintf("  v%d: ['${variable.v%d}', '${variable.v%[2]d}']\n", i, i-1)
		chain += fmt.Sprintf("  v%d: ${variable.v%d}\n", i, i-1)
	}
	const big = "variables: {big: '${join(range(0, 9999), join(range(0, 99), 0))}'}\n" // 2.7 MiB
	for _, text := range []string{
		big + machine(numbered("p#: '${variable.big}'", 9)),
		big + "resources: {}\noutputs: {" + numbered("o#: '${variable.big}'", 9) + "}",
		big + "resources: {}\ninputs: {" + numbered("i#: {default: '${variable.big}'}", 9) + "}",
		big + machine(`count: 10000, tags: [{key: a, value: '${variable.big}'}]`),
		"resources: {}\ninputs: {a: {items: {pattern: '^(?=a)(a+)+$'}, default: [" + numbered(strings.Repeat("a", 60)+"#", 99) + "]}}",
		doubling + machine(`a: '${variable.v60}'`),
		chain + machine(`a: '${variable.v600}'`),
		big + machine(`count: 10000, a: '${contains(variable.big, count.index)}'`),
	} {
		_, err := parse(t, text).Evaluate(Options{})
		wantProblems(t, diag.From(err), "[over-limit]")
	}
}

const linked = `
inputs: {n: {type: integer}}
resources:
  disk: {type: Cloud.Volume, properties: {count: '${input.n}', capacityGb: 1}}
  vm:
    type: Cloud.Machine
    allocatePerInstance: true
    properties:
      count: ${input.n}
      peers: ${resource.disk[*].id}
      label: ${count.index} of ${length(resource.disk[*].id)}
      attachedDisks: ${map_to_object(slice(resource.disk[*].id, count.index, count.index + 1), 'source')}
`

func TestWorkIsLinearInInstances(t *testing.T) {
	template := parse(t, linked)
	allocations := func(n string) float64 {
		return testing.AllocsPerRun(1, func() {
			if _, err := template.Evaluate(given("n=" + n)); err != nil {
				t.Fatal(err)
			}
		})
	}
	// Quadratic work would also use up the budget of steps, and fail.
	if few, many := allocations("500"), allocations("5000"); many > 11*few {
		t.Errorf("ten times the instances take %v allocations, not %v", many, few)
	}
}

func BenchmarkInstances(b *testing.B) {
	template := parse(b, linked)
	for _, n := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, err := template.Evaluate(given(fmt.Sprint("n=", n/2))); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/instance")
		})
	}
}

func BenchmarkEvaluate(b *testing.B) {
	template := parse(b, tiers)
	for name, options := range map[string]Options{"whole": {}, "placement": {PlacementOnly: true}} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := template.Evaluate(options); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{tiers, secrets, linked, choosy, checked} {
		f.Add(seed)
	}
	// Short ones, so that most changes fall inside a value and leave the YAML whole.
	for _, properties := range []string{
		`a: {b: '${self.a.c}', c: ['${secret.k}']}`, `count: 2, tags: ['k:${count.index}', {Key: a, Value: b}]`,
		`networks: ['${self.networks[0].id}'], storage: {disks: [{capacityGb: '${input.o.n}'}]}`, `constraints: '${[input.o[vm.x]]}'`,
	} {
		f.Add("inputs: {o: {properties: {n: {enum: [1, a]}}}}\n" + machine(properties))
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := source.Decode("t.yaml", []byte(text))
		if err != nil {
			return
		}
		template, err := Parse(file)
		if err != nil {
			return
		}
		problems := template.Check(nil)
		template.Explore(Options{}, Exploration{Choices: template.Choices(nil), Limit: 4}, func(trial Trial) bool {
			problems.Add(diag.From(trial.Err)...)
			return true
		})
		ev, err := template.Evaluate(Options{Secrets: func(string) (string, bool) { return "\x00hush", true }})
		for _, problem := range slices.Concat(problems, ev.Warnings, diag.From(err)) {
			if problem.File != "t.yaml" || strings.Contains(problem.Message, "x00hush") && !strings.Contains(text, "hush") {
				t.Errorf("without a place, or with the secret: %v", problem)
			}
		}
		if err != nil {
			return
		}
		if !slices.IsSortedFunc(ev.Instances, func(a, b Instance) int { return a.ID.Compare(b.ID) }) {
			t.Error("the instances are out of order")
		}
		for _, in := range ev.Instances {
			if shown := in.Properties().JSON(); !json.Valid(shown) || bytes.Contains(shown, []byte(`\u0000hush`)) && !strings.Contains(text, "hush") {
				t.Errorf("%s is shown as %s", in.ID, shown)
			}
		}
		if quick, err := template.Evaluate(Options{PlacementOnly: true}); err != nil || len(quick.Instances) != len(ev.Instances) {
			t.Errorf("placing alone gives %d of %d instances: %v", len(quick.Instances), len(ev.Instances), err)
		}
	})
}

func TestExpressionInBlockScalarKeepsItsType(t *testing.T) {
	vm := evaluate(t, `
resources:
  net: {type: Cloud.Network}
  vm:
    type: Cloud.Machine
    properties:
      constraints: >
        ${[{"tag": "site:oslo"},
           {"tag": "!pci"}]}
      networks:
        - network: |
            ${resource.net.id}
`, Options{}).instance("vm")
	want(t, vm.Constraints, "[site:oslo !pci]")
	want(t, vm.Networks, "[net]")
}

func TestResourcesHaveTheProjectsProperties(t *testing.T) {
	options := Options{ProjectProperties: map[string]string{"site": "oslo", "tier": "gold", "joinPassword": "hush"}}
	result := evaluate(t, machine(`tier: bronze, constraints: ['site:${self.site}', 'tier:${resource.vm.tier}']`), options)
	want(t, result.instance("vm").Constraints, "[site:oslo tier:bronze]")
	want(t, result.AskedProject, "true")

	result = evaluate(t, machine(`tags: [{key: host, value: '${self.resourceName}'}]`), options)
	want(t, result.AskedProject, "false")

	_, err := parse(t, machine(`constraints: ['${self.joinPassword}']`)).Evaluate(options)
	wantProblems(t, diag.From(err), "is made from a secret")
}

func TestOtherWaysToLink(t *testing.T) {
	ev := evaluate(t, `
resources:
  boot: {type: Cloud.Volume}
  data: {type: Cloud.Volume, properties: {count: 2}}
  app net: {type: Cloud.Network}
  vm:
    type: Cloud.Machine
    properties:
      attachedDisks: ${map_to_object(resource.boot.id + resource.data[*].id, 'source')}
      networks: [{network: '${resource["app net"].id}'}]
  lb:
    type: Cloud.LoadBalancer
    dependsOn: ['${resource["app net"]}']
    properties: {instances: ['${resource.vm.networks[0].id}']}
`, Options{})
	want(t, ev.instance("vm").Disks, "[boot data[0] data[1]]")
	want(t, fmt.Sprintf("%v %q", ev.instance("lb").Links, ev.instance("lb").DependsOn), `[vm] ["app net" "vm"]`)
	wantProblems(t, ev.Warnings)
}

func TestTagsAsAWSSpellsThem(t *testing.T) {
	tags := evaluate(t, machine(`tags: [{Key: a, Value: b}, {Key: ip, Value: '${self.address}'}]`), Options{}).instance("vm").Tags
	if len(tags) != 2 || tags[0].String() != "a:b" || tags[0].Unknown != nil || tags[1].Key != "ip" || tags[1].Unknown == nil {
		t.Errorf("got %+v", tags)
	}
}

func TestAKeywordInAnotherCaseIsNamed(t *testing.T) {
	ev := evaluate(t, "inputs: {a: {Encrypted: true, maxmum: 1, Title: x}}\nVariables: {}\nresources: {}", Options{})
	wantProblems(t, ev.Warnings, `did you mean "encrypted"?`, `did you mean "maximum"?`, `did you mean "variables"?`)
}

func TestInputsThatAreSecretByTheirUse(t *testing.T) {
	ev := evaluate(t, `
inputs: {a: {default: s3cret}, b: {default: s3cret, writeOnly: true}, c: {default: shown}}
variables: {login: {user: '${input.c}', word: '${variable.word}'}, word: '${input.a}'}
`+machine(`password: '${variable.login.word}'`), Options{})
	want(t, ev.Inputs(), `{"a":"(secret)","b":"(secret)","c":"shown"}`)
}

func TestAPasswordIsSecretUnderItsOtherNames(t *testing.T) {
	ev := evaluate(t, `
inputs: {a: {default: &given s3cret}}
variables: {login: {user: me, word: '${variable.word}'}, word: s3cret}
`+machine(`password: '${variable.login.word}', dbPassword: &p s3cret, oldPassword: *given,
  a: '${variable.login}', b: 'echo ${variable.word}', c: [*p], d: '${input.a}'`), Options{})
	if shown := fmt.Sprintf("%s %v", ev.instance("vm").Properties().JSON(), ev.Inputs()); strings.Contains(shown, "s3cret") || !strings.Contains(shown, `"user":"me"`) {
		t.Errorf("shown: %s", shown)
	}
	revealed, err := ev.instance("vm").RevealProperties("b")
	want(t, fmt.Sprintf("%s %v", revealed.JSON(), err), `{"b":"echo s3cret"} <nil>`)
}

func TestAResourceAtTheTopLevelIsNamed(t *testing.T) {
	ev := evaluate(t, "base: &base {type: Cloud.Machine}\nresources:\n  vm: *base\ndb:\n  type: Cloud.Machine", Options{})
	wantProblems(t, ev.Warnings, `"db" has no effect here; if it is a resource, indent it under resources`)
}

func TestPreventDeleteNeedsNoInput(t *testing.T) {
	const text = "inputs: {keep: {type: boolean}}\nresources: {vm: {type: Cloud.Machine, preventDelete: '${input.keep}'}}"
	wantProblems(t, evaluate(t, text, Options{}).Warnings)
	wantProblems(t, parse(t, text).Check(nil))
}

func TestTooManyValues(t *testing.T) {
	text := `{"resources": {}, "variables": {"a": [` + strings.Repeat("1,", maxValues) + `1]}}`
	_, err := Parse(source.File{Name: "t.yaml", Text: []byte(text)})
	wantProblems(t, diag.From(err), "limit of 500,000 values")
}
