package proof_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/choices/choicestest"
	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/check/proof"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/testkit/plain"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

var seeds = flag.Int("seeds", 32, "how many random estates to hold to brute force")

// dice writes a small world. Written with ours unset, it lacks what Aria does not enforce.
type dice struct {
	*rand.Rand
	ours bool
}

func (d dice) pick(texts ...string) string { return texts[d.IntN(len(texts))] }

// some keeps about one in three. Those that start with + are tagplane's own.
func (d dice) some(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if text, own := strings.CutPrefix(text, "+"); d.IntN(3) == 0 && (d.ours || !own) {
			kept = append(kept, text)
		}
	}
	return "[" + strings.Join(kept, ", ") + "]"
}

func (d dice) inventory(target string) string {
	compute := func(name string) string {
		tags := "tags: ['rack:" + d.pick("1", "2") + "', " + d.pick("'site:a'", "'site:b'") + d.pick("", ", pci") + "]"
		if d.IntN(5) == 0 {
			tags += map[bool]string{true: ", dedicated: [pci]", false: ", externalTags: [pci]"}[d.ours]
		}
		return fmt.Sprintf("{name: %s, region: vc/dc, %s, capacity: {cpu: %s}, available: %s}", name, tags, d.pick("2", "64"), d.pick("true", "true", "false"))
	}
	return fmt.Sprintf(`%s
accounts: [{name: vc, type: vsphere, regions: [dc]}]
computes: [%s, %s, %s]
zones: [{name: y, region: vc/dc, computes: [c1, c2], tags: %s}, {name: z, region: vc/dc, computes: [c2, c3]}]
storageProfiles: [{name: s1, region: vc/dc, tags: [gold], default: %s}, {name: s2, region: vc/dc, computes: [c3]}]
networks: [{name: n1, region: vc/dc, tags: [dmz], computes: [c1]}, {name: n2, region: vc/dc, tags: [inner]}]
networkProfiles: [{name: all, region: vc/dc, networks: [n1, n2]}]
projects:
  - {name: p, zones: [y, {name: z, priority: 1}]}
  - {name: q, zones: [%s], resourceTags: %s, constraints: {compute: %s, storage: %s}}`,
		target, compute("c1"), compute("c2"), compute("c3"), d.some("pci"), d.pick("true", "false"),
		d.pick("y", "z"), d.some("'data:card'"), d.some("+'site:a'", "+pci"), d.some("gold"))
}

func (d dice) template() string {
	machine := func(counts ...string) string {
		return fmt.Sprintf("{type: Cloud.Machine, properties: {cpuCount: 1, count: %s, tags: %s, constraints: %s, storage: {constraints: %s}, networks: %s}}",
			d.pick(counts...),
			d.pick("[]", "[{key: data, value: card}]", "[{key: data, value: '${input.class}'}]", `['${"data:" + to_lower(input.class)}']`,
				`[{key: '${input.strict ? "data" : "kind"}', value: '${input.class}'}]`),
			d.some(d.pick("pci", "'pci:soft'", `'${input.class == "card" ? "pci" : "!pci"}'`, `'${input.strict ? "pci" : ""}'`), "'site:${input.site}'",
				d.pick("+{apart: {by: rack, group: g}}", "+{apart: {}}", "+{anyOf: [pci, 'rack:2']}", `'${input.n == 2 ? "" : "rack:1"}'`)),
			d.some("gold"), d.some("{network: '${resource.net.id}'}"))
	}
	return fmt.Sprintf(`
inputs:
  class: {type: string, default: x%s}
  site: {type: string, default: a}
  strict: {type: boolean, default: true}
  n: {type: integer, minimum: 0, maximum: 3, default: 1}
resources:
  app: %s
  db: %s
  net: {type: Cloud.Network, properties: {constraints: %s}}`,
		d.pick("", ", enum: [x, card]"), machine("1", `'${input.strict ? 1 : 0}'`), machine("1", "2", "'${input.n}'"), d.some("inner"))
}

func (d dice) expectations() string {
	text := "expectations:"
	for i, claim := range []string{
		"always: {compute: [pci]}", "always: {compute: ['!pci']}", "always: {compute: ['site:a', '!rack:2']}", "always: {storage: [gold]}",
		"always: {network: ['!dmz']}", "apart: {}", "apart: {by: rack}", "placed: true", "placed: false",
	} {
		selector := d.pick("tags: ['data:card']", "tags: ['data:card']", "tags: ['!data:card']", "tags: [{exists: data}]", "resources: [db]", "resources: ['*']")
		text += fmt.Sprintf("\n  - {name: e%d, for: {%s%s}, %s}", i, selector, d.pick("", "", ", projects: [q]", ", inputs: {strict: false}", ", inputs: {site: b}"), claim)
	}
	return text
}

// bruteForce tries every assignment of every request, with no help from the search or from choices.
type bruteForce struct {
	t    *testing.T
	inv  *inventory.Inventory
	file *choices.File
	list []expectations.Expectation
	// chose and broken are by expectation. Broken has "PROJECT RESOURCE", or the project alone for placed.
	chose  []bool
	broken []map[string]bool
}

func (b *bruteForce) tryAll() {
	classes := []string{"x", "card"}
	if len(b.file.Template.Inputs(nil)[0].Options) == 0 {
		classes = append(classes, "CARD", "zz")
	}
	for _, class := range classes {
		for i := range 3 * 2 * 4 {
			inputs := map[string]any{"class": class, "site": []string{"a", "b", "zz"}[i%3], "strict": i/3%2 == 0, "n": i / 6}
			for p := range b.inv.Projects {
				b.try(&b.inv.Projects[p], inputs)
			}
		}
	}
}

func (b *bruteForce) try(project *inventory.Project, inputs map[string]any) {
	data, _ := json.Marshal(inputs)
	values, _ := template.ValuesFromJSON(data)
	evaluation, err := b.file.Template.Evaluate(template.Options{Inputs: values})
	if err != nil {
		b.t.Fatal(err)
	}
	request := placement.Request{Project: project.Name, Resources: evaluation.Resources()}
	chosen := make([][]int, len(b.list))
	for n, e := range b.list {
		fits := e.For.HasProject(project.Name)
		for path, value := range e.For.Inputs {
			fits = fits && value.Reveal() == values[path].Reveal()
		}
		for i := range evaluation.Instances {
			in := &evaluation.Instances[i]
			_, tagged := e.For.Tags.Penalty(tagging.Plain(engine.Metadata(in, project).Tags))
			if fits && tagged && in.Type.Kind() == placement.Machine && e.For.HasResource(in.ID.Name) {
				chosen[n] = append(chosen[n], i)
				b.chose[n] = true
			}
		}
		// Text that is typed in need have a place only as its default.
		isOffered := (inputs["site"] == "a" || !e.For.Inputs["site"].IsNull())
		if e.Placed != nil && *e.Placed && chosen[n] != nil && isOffered && !plain.New(b.inv).Placeable(request) {
			b.broken[n][project.Name] = true
		}
	}
	world := plain.New(b.inv)
	world.IgnoreRoom = true
	world.IgnoreAvailability = true
	for all := range world.Assignments(request) {
		for n := range b.list {
			for _, i := range chosen[n] {
				for _, key := range breaks(world, &b.list[n], request.Resources, all, i, chosen[n]) {
					b.broken[n][strings.TrimSpace(project.Name+" "+key)] = true
				}
			}
		}
	}
}

func breaks(world *plain.World, e *expectations.Expectation, resources []placement.Resource, all []placement.Placement, i int, chosen []int) (keys []string) {
	fails := func(claimed tag.Constraints, tags tag.Set) {
		if _, met := claimed.Penalty(tags); !met {
			keys = append(keys, all[i].ID.Name)
		}
	}
	tags := world.Tags(all[i].Zone, all[i].Compute)
	fails(e.Always.Compute, tags)
	if profile := all[i].StorageProfile; profile != nil {
		fails(e.Always.Storage, profile.AllTags())
	} else {
		fails(e.Always.Storage, nil)
	}
	for _, p := range all {
		if slices.Contains(resources[i].Networks, p.ID) {
			fails(e.Always.Network, p.Network.AllTags())
		}
	}
	for _, other := range chosen {
		if e.Apart != nil && other > i && (all[other].Compute == all[i].Compute ||
			e.Apart.By != "" && slices.Equal(world.Tags(all[other].Zone, all[other].Compute).Values(e.Apart.By), tags.Values(e.Apart.By))) {
			keys = append(keys, all[i].ID.Name+" "+all[other].ID.Name)
		}
	}
	if e.Placed != nil && !*e.Placed {
		keys = append(keys, "")
	}
	return keys
}

func TestProofsAgreeWithBruteForce(t *testing.T) {
	statuses := map[proof.Status]int{}
	for seed := range uint64(*seeds) {
		aria := seed%4 == 0
		write := func(ours bool, target string) (inv, file, claims string) {
			d := dice{rand.New(rand.NewPCG(seed, 0)), ours}
			return d.inventory(target), d.template(), d.expectations()
		}
		inv, file, claims := write(true, map[bool]string{true: "settings: {target: aria}"}[aria])
		report := check(t, inv, claims, file)
		plainInv, plainFile, _ := write(!aria, "")
		b := &bruteForce{t: t, inv: choicestest.Inventory(t, plainInv), file: choicestest.File("t.yaml", plainFile), list: parse(t, claims)}
		for range b.list {
			b.chose = append(b.chose, false)
			b.broken = append(b.broken, map[string]bool{})
		}
		b.tryAll()
		for n, result := range report.Results {
			e := &b.list[n]
			if today := e.Placed != nil && *e.Placed; today && (aria || strings.Contains(file, `input.class == "card"`) && !strings.Contains(file, "enum")) {
				continue // today's answer heeds all rules, and brute force does not know which text reaches it
			}
			got := map[string]bool{}
			for _, x := range result.Counterexamples {
				if x.Claim == proof.Placed {
					x.Resource = ""
				}
				got[strings.TrimSpace(x.Project+" "+x.Resource+" "+x.With)] = true
			}
			want := map[bool]proof.Status{true: proof.Holds, false: proof.Empty}[b.chose[n]]
			if len(b.broken[n]) > 0 {
				want = proof.Violated
			}
			if statuses[want]++; result.Status != want || !maps.Equal(got, b.broken[n]) {
				t.Fatalf("seed %d: %s is %s for %v, and by brute force %s for %v\n%v\n%s\n%s\n%s",
					seed, result.Name, result.Status, got, want, b.broken[n], result.NotChecked, inv, file, claims)
			}
		}
	}
	if min(statuses[proof.Holds], statuses[proof.Violated], statuses[proof.Empty]) < *seeds/8 {
		t.Errorf("the answers are no fair mix: %v", statuses)
	}
	t.Log(statuses)
}
