package proof_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/choices/choicestest"
	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/check/proof"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

func parse(tb testing.TB, text string) []expectations.Expectation {
	tb.Helper()
	list, problems := expectations.Parse(source.File{Name: "expect.yaml", Text: []byte(text)})
	if len(problems) > 0 {
		tb.Fatal(problems)
	}
	return list
}

func check(t *testing.T, inv, claims string, templates ...string) *proof.Report {
	t.Helper()
	return checkOn(t, choicestest.Inventory(t, inv), claims, templates...)
}

func checkOn(t *testing.T, inv *inventory.Inventory, claims string, templates ...string) *proof.Report {
	t.Helper()
	var files []*choices.File
	for i, text := range templates {
		files = append(files, choicestest.File(fmt.Sprintf("t%d.yaml", i), text))
	}
	report, err := proof.Run(t.Context(), inv, parse(t, claims), files, proof.Options{Options: choices.Options{Limit: 256}})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// told returns all that a result says.
func told(r *proof.Result) string {
	lines := []string{string(r.Status) + ": " + r.Verdict(), r.NotChecked.Error(), r.Notes.Error()}
	for _, story := range r.Stories() {
		if lines = append(lines, story.String()); story.Fix != nil {
			lines = append(lines, story.Fix.Message)
		}
	}
	return strings.Join(lines, "\n")
}

const estate = `
accounts: [{name: vc, type: vsphere, regions: [dc]}]
computes:
  - {name: a, region: vc/dc, tags: [pci, 'rack:1', 'site:lon'], capacity: {cpu: 4}}
  - {name: b, region: vc/dc, tags: [pci, 'rack:1', 'site:lon'], capacity: {cpu: 4}}
  - {name: c, region: vc/dc, tags: ['rack:2', 'site:man'], capacity: {cpu: 4}}
zones: [{name: z, region: vc/dc}]
datastores: [{name: ssd, region: vc/dc}, {name: nfs, region: vc/dc}]
storageProfiles: [{name: gold, region: vc/dc, tags: [gold], datastore: ssd}, {name: bulk, region: vc/dc, datastore: nfs}]
networks: [{name: inner, region: vc/dc, cidr: 10.1.0.0/24}, {name: outer, region: vc/dc, tags: [dmz], cidr: 10.2.0.0/24}]
networkProfiles: [{name: all, region: vc/dc, networks: [inner, outer]}]
`

func TestAnswers(t *testing.T) {
	const (
		card     = "tags: [{key: data, value: card}]"
		sound    = card + ", constraints: [pci]"
		inPCI    = "for: {tags: ['data:card']}, always: {compute: [pci]}"
		projects = "projects: [{name: p, zones: [z]}]\n"
		onNet    = "networks: [{network: '${resource.net.id}'%s}]}}\n  net: {type: Cloud.Network, properties: {"
	)
	running := func(machines string) string {
		return projects + "machines: [" + strings.ReplaceAll(machines, "{name", "{region: vc/dc, tags: ['data:card'], name") + "]"
	}
	for name, c := range map[string]struct {
		// db has the properties of a template's one machine, and other is a whole template.
		inputs, db, other, inventory, claim string
		want                                []string
	}{
		"a soft constraint proves nothing": {db: card + ", constraints: ['pci:soft']", claim: inPCI, want: []string{
			"violated", `db can get the compute c in the zone z, which lacks "pci"; today it gets a`, `add the hard constraint "pci" to db; checked again`,
		}},
		"a fix says what it costs": {inputs: "site: {enum: [lon, man]}", db: card + ", constraints: ['site:${input.site}']", claim: inPCI, want: []string{
			"when site=man, db gets the compute c", "leaves 1 of 2 requests with no place",
		}},
		"a project overrides the fix": {
			db: card, inventory: "projects: [{name: p, zones: [z], constraints: {compute: ['!pci']}}]", claim: inPCI,
			want: []string{"violated", "is not enough: the constraints of the project p"},
		},
		"free text makes the tag": {inputs: "class: {type: string, default: open}", db: "tags: [{key: data, value: '${input.class}'}]", claim: inPCI, want: []string{
			"violated", "when class=card", "for the inputs that this expectation chooses",
		}},
		"free text makes the key": {
			inputs: "k: {type: string, default: a}, v: {enum: [x, card]}", db: "tags: [{key: '${input.k}', value: '${input.v}'}]", claim: inPCI,
			want: []string{"violated", "when k=data and v=card"},
		},
		"a pattern hides values":   {inputs: "c: {type: string, default: card, pattern: '^(card|open)$'}", db: "constraints: [pci], tags: ['data:${input.c}']", claim: inPCI, want: []string{"unknown"}},
		"any tags can be typed in": {inputs: "tags: {type: array, default: []}", db: "tags: '${input.tags}'", claim: inPCI, want: []string{"unknown", "the input tags"}},
		"a later instance has the tag": {
			inputs: "n: {type: integer, default: 1}", db: `count: '${input.n}', tags: ['${count.index == 7 ? "data:card" : "x"}']`, claim: inPCI, want: []string{"unknown"},
		},
		"a tag of the requester":    {db: "tags: [{key: data, value: '${env.requestedBy}'}]", claim: inPCI, want: []string{"unknown", "may be chosen"}},
		"sizes and counts are moot": {inputs: "cpu: {type: integer}, n: {type: integer}", db: sound + ", cpuCount: '${input.cpu}', count: '${input.n}'", claim: inPCI, want: []string{"holds"}},
		"a GPU is room too":         {inputs: "g: {type: integer, default: 1}", db: card + ", gpuCount: '${input.g}'", claim: inPCI, want: []string{"violated"}},
		"sizes matter today":        {inputs: "cpu: {type: integer, default: 1}", db: "cpuCount: '${input.cpu}'", claim: "placed: true", want: []string{"unknown", "lacks a minimum"}},
		"a count between its ends": {
			inputs: "n: {type: integer, minimum: 1, maximum: 9, default: 1}", db: "count: '${input.n}', constraints: [{apart: {}}]", claim: "apart: {by: rack}",
			want: []string{"violated", `db[0] and db[1] share "rack:1", on the computes a and b`, `{"apart":{"by":"rack"}}`},
		},
		"a size that a later choice reads": {
			inputs: "cpu: {type: integer, minimum: 1, maximum: 4}, odd: {type: boolean}",
			db:     card + `, cpuCount: '${input.cpu}', constraints: ['${input.odd && input.cpu == 3 ? "" : "pci"}']`, claim: inPCI,
			want: []string{"violated", "when cpu=3 and odd=true"},
		},
		"an address can be of any network": {
			inputs: "ip: {type: string, default: 10.1.0.5}", db: fmt.Sprintf(onNet, ", assignment: static, address: '${input.ip}'"), claim: "always: {network: ['!dmz']}",
			want: []string{"violated", `can get the network outer, which has "dmz"`, `"!dmz" to net`},
		},
		"a volume is storage too": {
			db:    "storage: {constraints: [gold]}, attachedDisks: [{source: '${resource.v.id}'}]}}\n  v: {type: Cloud.Volume, properties: {constraints: ['!x']",
			claim: "always: {storage: [gold]}", want: []string{"violated", "the storage profile bulk", "to the storage of db and v"},
		},
		"too many combinations":     {inputs: "a: {type: integer, minimum: 1, maximum: 20}, b: {type: integer, minimum: 1, maximum: 20}", db: card + ", constraints: [pci, '!a:${input.a}', '!b:${input.b}']", claim: inPCI, want: []string{"unknown", "only the first"}},
		"another's gap is moot":     {db: sound, other: "inputs: {c: {type: array}}\nresources: {web: {type: Cloud.Machine, properties: {constraints: '${input.c}'}}}", claim: inPCI, want: []string{"holds"}},
		"a broken template":         {db: sound, other: "resources: [", claim: inPCI, want: []string{"unknown", "t1.yaml", "cannot be read"}},
		"a lost block":              {db: sound, other: "resources: {web: {type: Cloud.Machine, propertys: {" + card + "}}}", claim: inPCI, want: []string{"unknown", "propertys"}},
		"an unknown cloud":          {db: sound, other: "resources: {web: {type: Cloud.OCI.Machine, properties: {" + card + "}}}", claim: inPCI, want: []string{"unknown", "does not place"}},
		"nothing is chosen":         {db: sound, claim: "for: {projects: [pp]}, placed: true", want: []string{"empty", `"pp" matches no project`}},
		"one name is a slip":        {db: sound, claim: "for: {templates: [t0.yaml, t9.yaml]}, placed: true", want: []string{"unknown", `"t9.yaml" matches no template`}},
		"a refused value":           {inputs: "env: {enum: [dev]}", db: sound, claim: "for: {inputs: {env: prod}}, placed: false", want: []string{"empty"}},
		"a misspelt negation":       {db: sound, claim: "always: {compute: ['!pic']}", want: []string{"unknown", `did you mean "pci"?`}},
		"a negation of nothing":     {db: sound, claim: "always: {compute: ['!mainframe']}", want: []string{"holds", "keeps nothing out"}},
		"nothing has a place":       {db: card + ", constraints: [gone]", claim: inPCI, want: []string{"holds", "none of the requests"}},
		"a key that is missing":     {db: "count: 2, constraints: [{apart: {}}]", claim: "apart: {by: hall}", want: []string{"unknown", "has no tag hall"}},
		"many are kept apart":       {db: "count: 2, constraints: [{apart: {by: rack}}]", claim: "apart: {by: rack}", want: []string{"holds"}},
		"typed text need not place": {inputs: "s: {type: string, default: lon}", db: "constraints: ['site:${input.s}']", claim: "placed: true", want: []string{"holds"}},
		"unless it is what is chosen": {
			inputs: "c: {type: string, default: open}", db: `tags: ['data:${input.c}'], constraints: ['${input.c == "card" ? "gone" : ""}']`,
			claim: "for: {tags: ['data:card']}, placed: true", want: []string{"violated", "when c=card"},
		},
		"no machine is not barred": {inputs: "n: {enum: [0, 1]}", db: "count: '${input.n}'", claim: "for: {inputs: {n: 0}}, placed: false", want: []string{"empty"}},
		"no room today":            {db: "cpuCount: 8", claim: "placed: true", want: []string{"violated", "db cannot be placed"}},
		"room bars nothing":        {db: "cpuCount: 8", claim: "placed: false", want: []string{"violated", "can be placed, though it is not today"}},
		"what it asks for": {
			db: "constraints: ['site:lon']", inventory: "projects: [{name: p, zones: [z], constraints: {compute: ['site:man']}}]",
			claim: "for: {asks: ['site:lon']}, always: {compute: ['site:lon']}", want: []string{"violated"},
		},
		"flavors were not imported":  {db: sound + ", flavor: small", inventory: projects + "notImported: [flavors]", claim: inPCI, want: []string{"unknown", "flavors under notImported"}},
		"nor needed":                 {db: sound, inventory: projects + "notImported: [flavors, loadBalancers]", claim: inPCI, want: []string{"holds"}},
		"a subscription can move it": {db: sound, inventory: projects + "caveats: [{reason: a subscription moves, effect: moves}]", claim: inPCI, want: []string{"unknown", "a subscription moves"}},
		"a policy only ranks":        {db: sound, inventory: projects + "caveats: [{reason: ADVANCED, effect: ranks}]", claim: inPCI, want: []string{"holds"}},
		"a hook may set the tag": {
			db: "cpuCount: 1", inventory: projects + "hooks: [{name: h, topic: compute.allocation.pre, script: 'function handler(c, i) { i.tags.data = 1; return i }'}]",
			claim: inPCI, want: []string{"unknown", "the hook h may set the tag"},
		},
		"Aria has no apart": {
			db: "count: 2, constraints: [{apart: {}}]", inventory: projects + "settings: {target: aria}", claim: "apart: {}",
			want: []string{"violated", "can share the compute a", "Aria has no constraint for this"},
		},

		"one that runs elsewhere": {db: sound, inventory: running("{name: m, compute: c}"), claim: inPCI, want: []string{"violated", "the running machine m has the compute c"}},
		"one that runs there":     {db: sound, inventory: running("{name: m, compute: a}"), claim: inPCI, want: []string{"holds: proved for 1 request and 1 running machine"}},
		"its datastore":           {inventory: running("{name: m, compute: a, datastores: [ssd, nfs]}"), claim: "for: {tags: ['data:card']}, always: {storage: [gold]}", want: []string{"violated", "the datastore nfs"}},
		"its network":             {inventory: running("{name: m, compute: a, networks: [outer]}"), claim: "always: {network: ['!dmz']}", want: []string{"violated", "m has the network outer"}},
		"no networks are listed":  {inventory: running("{name: m, compute: a}"), claim: "always: {network: ['!dmz']}", want: []string{"unknown", "their networks are not listed (m)"}},
		"its request is not known": {
			db: sound, inventory: running("{name: m, compute: c, constraintsUnknown: true}"), claim: "for: {asks: [pci]}, always: {compute: [pci]}",
			want: []string{"unknown", "their constraints are not known"},
		},
		"two share a rack": {
			inventory: running("{name: m, compute: a, deployment: d}, {name: n, compute: b, deployment: d}, {name: o, compute: a, deployment: e}"),
			claim:     "apart: {by: rack}", want: []string{"violated: 1 counterexample", `m and n of the deployment d share "rack:1"`},
		},
		"machines were not imported": {db: sound, inventory: projects + "notImported: [machines]", claim: inPCI, want: []string{"unknown"}},
	} {
		t.Run(name, func(t *testing.T) {
			templates := []string{fmt.Sprintf("inputs: {%s}\nresources:\n  db: {type: Cloud.Machine, properties: {%s}}", c.inputs, c.db)}
			if c.other != "" {
				templates = append(templates, c.other)
			}
			if c.inventory == "" {
				c.inventory = projects
			}
			got := told(&check(t, estate+c.inventory, "expectations: [{name: e, "+c.claim+"}]", templates...).Results[0])
			for i, want := range c.want {
				if !strings.Contains(got, want) || i == 0 && !strings.HasPrefix(got, want) && !strings.HasPrefix(want, "when") {
					t.Errorf("want %q in:\n%s", want, got)
				}
			}
		})
	}
}

func TestAProofSaysWhichAddedTagsItLeansOn(t *testing.T) {
	inv, err := inventory.Parse(
		inventory.File{Name: "aria.yaml", Data: []byte(estate + "projects: [{name: p, zones: [z]}]\nsettings: {target: aria}\nimports: [{source: aria}]")},
		inventory.File{Name: "ours.yaml", Data: []byte("computes: [{name: c, region: vc/dc, tags: [lab, spare]}]")})
	if err != nil {
		t.Fatal(err)
	}
	report := checkOn(t, inv, "expectations: [{name: e, always: {compute: [pci]}}]", "resources: {db: {type: Cloud.Machine, properties: {constraints: ['!lab']}}}")
	result := report.Results[0]
	if result.Status != proof.Holds || len(result.Notes) != 1 || !strings.HasPrefix(result.Notes.Error(), `ours.yaml:1:12: it leans on the tag "lab"`) {
		t.Error(told(&result))
	}
}

func TestAMachineInTwoZonesIsJudgedByItsOwn(t *testing.T) {
	const inv = `
accounts: [{name: vc, type: vsphere, regions: [dc]}]
computes: [{name: a, region: vc/dc}]
zones: [{name: cards, region: vc/dc, computes: [a], tags: [pci]}, {name: general, region: vc/dc, computes: [a]}]
projects: [{name: p, zones: [cards]}]
machines: [{name: m, region: vc/dc, compute: a, %s}]`
	for known, want := range map[string]proof.Status{"": proof.Unknown, "zone: general": proof.Violated, "project: p": proof.Holds, "constraints: [pci]": proof.Holds} {
		if result := check(t, fmt.Sprintf(inv, known), "expectations: [{name: e, always: {compute: [pci]}}]").Results[0]; result.Status != want {
			t.Errorf("with %q: %s", known, told(&result))
		}
	}
}
