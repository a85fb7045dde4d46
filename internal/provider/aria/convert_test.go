package aria_test

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/provider/aria"
	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// replies is a Source in which a route that is not named is empty.
type replies map[string]string

func (r replies) List(_ context.Context, route string) iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		route, _, _ := strings.Cut(route, "?")
		var items []json.RawMessage
		if text, ok := r[route]; ok {
			if err := json.Unmarshal([]byte(text), &items); err != nil {
				yield(nil, err)
				return
			}
		}
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

func (replies) Get(context.Context, string) (json.RawMessage, error) { return []byte("{}"), nil }

const inRegion = `"_links": {"region": {"href": "/iaas/api/regions/r"}}`

func oneRegion() replies {
	return replies{
		"/iaas/api/cloud-accounts": `[{"id": "a", "name": "vc", "cloudAccountType": "vsphere"}]`,
		"/iaas/api/regions":        `[{"id": "r", "name": "dc", "cloudAccountId": "a"}]`,
	}
}

func load(result *aria.Result) (*inventory.Inventory, error) {
	text, err := result.Inventory.YAML()
	if err != nil {
		return nil, err
	}
	return inventory.Parse(inventory.File{Name: "imported.yaml", Data: text})
}

func toJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// Whatever the names, tags and filters, the written inventory loads, each zone
// holds the computes that Aria listed for it, and each compute keeps its tags.
func TestMembersAndTagsSurvive(t *testing.T) {
	name := rapid.SampledFrom([]string{"a", "a", "a (vc)", "b: c", "no", "007", ""})
	tags := rapid.SliceOfN(rapid.SampledFrom([]tag.Tag{
		{Key: "env", Value: "prod"}, {Key: "env", Value: "1.10"}, {Key: "a:b"}, {Key: "key", Value: " x"}, {Key: "#", Value: "é\n"},
	}), 0, 3)
	testkit.Check(t, func(t *rapid.T) {
		var computes, zones []string
		tagsOf, want := map[string]tag.Set{}, map[string][]string{}
		for i := range 4 {
			id := fmt.Sprint("c", i)
			tagsOf[id] = tag.NewSet(tags.Draw(t, "tags")...)
			computes = append(computes, fmt.Sprintf(`{"id": %q, "name": %q, "tags": %s}`, id, name.Draw(t, "name"), toJSON(tagsOf[id])))
		}
		source := oneRegion()
		for i := range 3 {
			id := fmt.Sprint("z", i)
			zones = append(zones, fmt.Sprintf(`{"id": %q, "name": %q, "tagsToMatch": %s, %s}`, id, name.Draw(t, "name"), toJSON(tags.Draw(t, "filter")), inRegion))
			var members []string
			for n, compute := range computes {
				if rapid.Bool().Draw(t, "member") {
					members, want[id] = append(members, compute), append(want[id], fmt.Sprint("c", n))
				}
			}
			source["/iaas/api/zones/"+id+"/computes"] = "[" + strings.Join(members, ",") + "]"
		}
		source["/iaas/api/zones"] = "[" + strings.Join(zones, ",") + "]"
		result, err := aria.Import(context.Background(), source, aria.Options{})
		if err != nil {
			t.Fatal(err)
		}
		inv, err := load(result)
		if err != nil {
			t.Fatal(err)
		}
		got := map[string][]string{}
		for z, members := range inv.Members() {
			for _, i := range members {
				compute, zone := inv.Computes[i], inv.Zones[z].AriaID
				got[zone] = slices.Sorted(slices.Values(append(got[zone], compute.AriaID)))
				if !slices.Equal(compute.Tags, tagsOf[compute.AriaID]) {
					t.Fatalf("tags %q, want %q", compute.Tags, tagsOf[compute.AriaID])
				}
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestScalarsMayComeAsText(t *testing.T) {
	source := oneRegion()
	source["/iaas/api/zones"] = `[{"id": "z", "name": "z", "tags": [{"key": "hw", "value": 1.10}], "_links": {"empty": false, "region": {"href": "/r"}}}]`
	source["/iaas/api/projects"] = `[{"id": "p", "zones": [{"zoneId": "z", "priority": "2"}], "constraints": {"storage": [{"expression": "a", "mandatory": "false"}]}}]`
	result, err := aria.Import(t.Context(), source, aria.Options{})
	if err != nil {
		t.Fatal(err)
	}
	inv := result.Inventory
	if got := fmt.Sprint(inv.Zones[0].Tags, inv.Projects[0].Zones[0].Priority, inv.Projects[0].Constraints.Storage[0].Soft); got != "[hw:1.10] 2 true" {
		t.Errorf("got %s", got)
	}
}

func TestTemplateFilesAreSafeAndDistinct(t *testing.T) {
	source := replies{"/iaas/api/projects": `[{"id": "p", "name": "web team"}]`, "/blueprint/api/blueprints": `[
		{"id": "1", "name": "App", "content": "a", "projectId": "p", "requestScopeOrg": true}, {"id": "2", "name": "app", "content": "b"},
		{"id": "3", "name": "CON", "content": "c", "projectId": "p"}, {"id": "4", "name": "../..", "content": "d"}]`}
	source["/blueprint/api/blueprints/4/versions"] = `[{"version": "../v/1", "content": "e"}, {"version": "2", "status": "VERSIONED", "content": "f"}]`
	result, err := aria.Import(t.Context(), source, aria.Options{Templates: true})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, template := range result.Templates {
		got = append(got, template.Name+" "+template.Text)
	}
	want := []string{"App.web-team.yaml a", "app.yaml b", "template-CON.yaml c", "template.yaml d", "template@v-1.c334ff2b.yaml e"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// Any reply is either refused or gives an inventory that loads.
func FuzzImport(f *testing.F) {
	routes := []string{
		"/iaas/api/cloud-accounts", "/iaas/api/zones", "/iaas/api/projects", "/iaas/api/image-profiles",
		"/iaas/api/security-groups", "/properties/api/property-groups", "/policy/api/policies",
		"/iaas/api/regions", "/iaas/api/flavor-profiles", "/iaas/api/network-profiles", "/iaas/api/storage-profiles",
		"/iaas/api/load-balancers", "/iaas/api/integrations", "/cmx/api/resources/k8s-zones", "/blueprint/api/blueprints",
		"/deployment/api/deployments", "/event-broker/api/subscriptions", "/iaas/api/fabric-vsphere-datastores", "/iaas/api/network-ip-ranges",
	}
	for i := range routes {
		f.Add(uint8(i), `[{"id": 1, "name": "a/b", "cloudAccountType": "aws", "tags": [{"key": " "}, {"key": "k", "value": 2}], `+inRegion+`,
			"zones": [{"zoneId": "z", "priority": "-1"}], "constraints": {"network": [{"expression": ":", "mandatory": "TRUE"}]},
			"imageMappings": {"mapping": {"u": {}}}, "flavorMappings": {"mapping": {"s": {"cpuCount": "1e3"}}}, "content": "a: b",
			"cloudAccountId": "a", "externalRegionId": "e", "projects": [{"projectId": "p"}], "customProperties": {"k": 1},
			 "properties": {"p": {"items": 1}}, "definition": {"leaseGrace": 0}, "freeSizeGB": "NaN", "blocking": "true",
			"resources": [{"id": "m", "type": "Cloud.Machine", "properties": {"endpointId": "a", "computeHostRef": "x:y-1", "tags": {}, "cpuCount": "?"}}]}]`)
	}
	f.Fuzz(func(t *testing.T, route uint8, reply string) {
		source := oneRegion()
		source[routes[int(route)%len(routes)]] = reply
		if result, err := aria.Import(t.Context(), source, aria.Options{Templates: true}); err == nil {
			if _, err := load(result); err != nil {
				t.Error(err)
			}
			for _, template := range result.Templates {
				if !filepath.IsLocal(template.Name) || filepath.Base(template.Name) != template.Name {
					t.Errorf("a template would be written to %q", template.Name)
				}
			}
		}
	})
}
