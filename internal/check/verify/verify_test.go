package verify_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/check/verify"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Every name and tag holds "zz", so that a test can see that none gets into a case.
const estate = `
accounts: [{name: zzvc, type: vsphere, regions: [zzdc], endpoint: zz.example.com, tags: [zzprivate]}]
computes:
  - {name: zzgold, id: zz1, region: zzvc/zzdc, tags: [zzpci, zzssd, 'zzrack:zz1'], capacity: {cpu: 1}, used: {cpu: 9}}
  - {name: zztwin, region: zzvc/zzdc, tags: [zzpci, zzssd, 'zzrack:zz1']}
  - {name: zzslow, region: zzvc/zzdc, tags: [zzpci, zzarm]}
  - {name: zzdown, region: zzvc/zzdc, available: false}
  - {name: zzgpu, region: zzvc/zzdc, dedicated: [zzgpu]}
  - {name: zzspare, region: zzvc/zzdc, tags: [zzspare]}
  - {name: zzstray, region: zzvc/zzdc}
zones:
  - {name: zzmain, region: zzvc/zzdc, tags: ['zzsite:zzlon'], computes: [zzgold, zztwin, zzslow, zzdown, zzgpu], policy: spread}
  - {name: zzsecond, region: zzvc/zzdc, computes: [zzspare]}
images: [{name: zzos, region: zzvc/zzdc, image: zztpl, constraints: ['!zzarm']}]
networks: [{name: zzapp, region: zzvc/zzdc, tags: [zzapp], computes: [zzgold]}, {name: zzdmz, region: zzvc/zzdc, cidr: 10.9.0.0/24}]
networkProfiles: [{name: zznets, region: zzvc/zzdc, networks: [zzapp, zzdmz]}]
datastores: [{name: zzfast, region: zzvc/zzdc, freeGB: 0}, {name: zzbulk, region: zzvc/zzdc}]
storageProfiles: [{name: zzgood, region: zzvc/zzdc, tags: [zzgood], datastore: zzfast}, {name: zzcheap, region: zzvc/zzdc, datastore: zzbulk}]
projects:
  - {name: zzweb, zones: [{name: zzmain, limits: {machines: 1}, used: {machines: 5}}, {name: zzsecond, priority: 1}]}
  - {name: zzcards, zones: [zzmain], constraints: {compute: [zzssd]}}
`

func parse(t rapid.TB, texts ...string) *inventory.Inventory {
	t.Helper()
	var files []inventory.File
	for _, text := range texts {
		files = append(files, inventory.File{Data: []byte(text)})
	}
	inv, err := inventory.Parse(files...)
	if err != nil {
		t.Fatalf("%v in\n%s", err, texts)
	}
	return inv
}

func TestVerdictsAndTheirCases(t *testing.T) {
	const (
		apart    = `deployment: zzd, resource: zzdb, constraints: [{apart: {by: zzrack}}]`
		wantsApp = `interfaces: [{networkType: existing, constraints: [zzapp]}]`
	)
	for machine, want := range map[string]string{
		`zzgold, cpu: 4, constraints: [zzpci, 'zzsite:zzlon', zzprivate]`:       "agrees",
		`zztwin, constraints: ['zzssd:soft'], image: zzretired`:                 "agrees",
		`zzspare, constraints: [zzspare]`:                                       "agrees",
		`zzgold, networks: [zzapp], ` + wantsApp:                                "agrees",
		`zzgold, datastores: [zzbulk, zzfast], storageConstraints: [zzgood]`:    "agrees",
		`zzslow, constraints: ['zzssd:soft']`:                                   `allowed  its compute zzslow does not meet "zzssd" (soft)`,
		`zzspare`:                                                               "allowed  its zone zzsecond has the priority 1, and zzmain would take it at 0",
		`zzdown`:                                                                "allowed  its compute zzdown takes no new machines",
		`zzstray, constraintsUnknown: true`:                                     "unchecked",
		`zzstray, constraints: [zzpci]`:                                         "contradicts zone its compute zzstray is in no zone of the project zzweb",
		`zzgold, constraints: [zzssd, '!zzpci']`:                                `contradicts constraint its compute zzgold does not meet "!zzpci"`,
		`zzgold, constraints: [zzPCI]`:                                          `contradicts constraint its compute zzgold does not meet "zzPCI"`,
		`zzslow, project: zzcards`:                                              `contradicts constraint its compute zzslow does not meet the project's "zzssd"`,
		`zzslow, image: zzos`:                                                   "contradicts image",
		`zzgpu`:                                                                 "contradicts dedicated",
		`zzgold, type: Cloud.AWS.EC2.Instance`:                                  "contradicts cloud-type",
		`zzgold, networks: [zzdmz], ` + wantsApp:                                "contradicts network it is on zzdmz",
		`zztwin, ` + wantsApp:                                                   `contradicts network no network profile has a network that zztwin reaches and meets "zzapp"`,
		`zzgold, datastores: [zzbulk], storageConstraints: [zzgood]`:            `contradicts storage no storage profile that meets "zzgood" has its datastore zzbulk`,
		`zzgold, storageConstraints: [zznone]`:                                  "contradicts storage",
		`zzgold, ` + apart + `}, {name: zzn, compute: zztwin, COMMON, ` + apart: `contradicts apart it shares "zzrack:zz1" with zzn`,
	} {
		text := "machines: [{name: zzm, COMMON, compute: " + machine + "}]"
		common := "region: zzvc/zzdc, project: zzweb"
		if strings.Contains(machine, "project:") {
			common = "region: zzvc/zzdc"
		}
		inv := parse(t, estate, strings.ReplaceAll(text, "COMMON", common))
		m := verify.Run(inv, verify.All).Machines[0]
		if got := fmt.Sprint(m.Verdict, " ", m.Rule, " ", m.Reason); !strings.HasPrefix(got, want) {
			t.Errorf("%s:\ngot  %s\nwant %s", machine, got, want)
		}
		if m.Verdict == verify.Contradicts {
			checkCase(t, inv, &m)
		}
	}
}

func checkCase(t *testing.T, inv *inventory.Inventory, m *verify.Machine) {
	t.Helper()
	text, err := verify.Reproduce(inv, m)
	if err != nil || strings.Contains(strings.ToLower(string(text)), "zz") || strings.Contains(string(text), "10.9") {
		t.Fatalf("%s: %v\n%s", m.Reason, err, text)
	}
	if again := verify.Run(parse(t, string(text)), verify.All).Machines[0]; again.Rule != m.Rule {
		t.Errorf("%s: the case gives %+v\n%s", m.Reason, again.Judgement, text)
	}
	_, indented, _ := strings.Cut(string(text), "x-template:\n")
	parsed, err := template.Parse(source.File{Text: []byte(indented)})
	if err == nil {
		_, err = parsed.Evaluate(template.Options{})
	}
	if err != nil {
		t.Errorf("%v\n%s", err, text)
	}
	// A slip in letter case is the evidence, and other tags are not.
	if strings.Contains(m.Reason, "zzPCI") && !regexp.MustCompile(`(?s)tags: \[KEY2\].*constraints: \[key2\]`).Match(text) {
		t.Errorf("the case is not the smallest:\n%s", text)
	}
}

// The verdicts are those of trying every zone and compute by hand.
func TestVerdictsAgreeWithBruteForce(t *testing.T) {
	tags := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 3)
	constraints := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "'!b'", "'b:soft'", "'c:soft'", "'!a:soft'"}), 0, 3, rapid.ID)
	testkit.Check(t, func(t *rapid.T) {
		var text strings.Builder
		list := func(items []string) string { return "[" + strings.Join(items, ", ") + "]" }
		text.WriteString("accounts: [{name: v, type: vsphere, regions: [d]}]\ncomputes:\n")
		for i := range 4 {
			fmt.Fprintf(&text, "- {name: c%d, region: v/d, tags: %s, available: %v}\n", i, list(tags.Draw(t, "tags")), rapid.IntRange(0, 5).Draw(t, "up") > 0)
		}
		text.WriteString("zones:\n")
		for i := range 2 {
			members := rapid.SliceOfN(rapid.SampledFrom([]string{"c0", "c1", "c2", "c3"}), 1, 3).Draw(t, "members")
			fmt.Fprintf(&text, "- {name: z%d, region: v/d, tags: %s, computes: %s}\n", i, list(tags.Draw(t, "tags")), list(members))
		}
		fmt.Fprintf(&text, "projects: [{name: p, zones: [z0, {name: z1, priority: %d}]}]\nmachines:\n", rapid.IntRange(0, 1).Draw(t, "priority"))
		for i := range 4 {
			fmt.Fprintf(&text, "- {name: m%d, region: v/d, compute: c%[1]d, project: p, constraints: %s}\n", i, list(constraints.Draw(t, "constraints")))
		}
		inv := parse(t, text.String())
		for i, m := range verify.Run(inv, verify.All).Machines {
			const none = 1000
			best, own, possible := none, none, false
			for z, members := range inv.Members() {
				for _, c := range members {
					penalty, ok := inv.Machines[i].Constraints.Penalty(tag.Union(inv.Computes[c].Tags, inv.Zones[z].Tags))
					possible = possible || ok && c == i
					if rank := int(inv.Projects[0].Zones[z].Priority)*100 + penalty; ok && inv.Computes[c].IsAvailable() {
						if best = min(best, rank); c == i {
							own = min(own, rank)
						}
					}
				}
			}
			want := verify.Contradicts
			if own == best && own != none {
				want = verify.Agrees
			} else if possible {
				want = verify.Allowed
			}
			if m.Verdict != want {
				t.Fatalf("%s: %+v, want %s, in\n%s", m.Name, m.Judgement, want, &text)
			}
		}
	})
}

func BenchmarkVerify(b *testing.B) {
	inv := parse(b, "accounts: [{name: v, type: vsphere, regions: [d]}]\nprojects: [{name: p}]")
	for z := range 50 {
		zone := inventory.Zone{Meta: inventory.Meta{Name: fmt.Sprintf("z%02d", z)}, Region: "v/d", ComputeTags: tag.Set{{Key: "zone", Value: fmt.Sprint(z)}}}
		inv.Zones = append(inv.Zones, zone)
		inv.Projects[0].Zones = append(inv.Projects[0].Zones, inventory.ProjectZone{Name: zone.Name, Priority: int64(z % 3)})
	}
	for c := range 2000 {
		tags := tag.NewSet(tag.Tag{Key: "zone", Value: fmt.Sprint(c % 50)}, tag.Tag{Key: "tier", Value: fmt.Sprint(c % 100)})
		inv.Computes = append(inv.Computes, inventory.Compute{Meta: inventory.Meta{Name: fmt.Sprintf("c%04d", c)}, Region: "v/d", Capabilities: inventory.Capabilities{Tags: tags}})
	}
	for m := range 20_000 {
		compute := m % 2000
		asked := tag.Constraints{{Tag: tag.Tag{Key: "tier", Value: fmt.Sprint((compute + m/19_800) % 100)}}, {Tag: tag.Tag{Key: "app", Value: fmt.Sprint(m / 2000)}, Soft: true}}
		inv.Machines = append(inv.Machines, inventory.Machine{
			Meta: inventory.Meta{Name: fmt.Sprint("m", m)}, Region: "v/d", Compute: inv.Computes[compute].Name, Project: "p", Constraints: asked,
		})
	}
	for b.Loop() {
		if s := verify.Run(inv, verify.All).Summary; s.Contradicts != 200 {
			b.Fatalf("%+v", s)
		}
	}
}
