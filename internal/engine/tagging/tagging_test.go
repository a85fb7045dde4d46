package tagging

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/hook/protocol"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// fromTemplate puts each "key=value" on a line of its own.
func fromTemplate(pairs ...string) []Tag {
	var tags []Tag
	for i, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		origin := Origin{Source: FromTemplate, Pos: diag.Pos{File: "t.yaml", Line: i + 1}}
		tags = append(tags, Tag{Tag: tag.Tag{Key: key, Value: value}, Origin: origin})
	}
	return tags
}

func TestLaterSourcesReplaceEarlierOnes(t *testing.T) {
	template := fromTemplate("cost=1", "cost=2", "Cost=3", "old=x", "app=a", "app=b")
	project := &inventory.Project{ResourceTags: []tag.Tag{{Key: "cost", Value: "2"}, {Key: "cost", Value: "9"}}}
	m := NewMetadata(template, project).Edited(
		inventory.Hook{Meta: inventory.Meta{Name: "h"}}, []protocol.Edit{{Key: "old", Delete: true}, {Key: "new", Value: "y"}})
	var got []string
	for _, kept := range m.Tags {
		got = append(got, fmt.Sprintf("%s from %s", kept, kept.Origin))
	}
	for _, gone := range m.Removed {
		got = append(got, fmt.Sprintf("%s removed by %s", gone.Tag, gone.By))
	}
	const want = "Cost:3 from template, app:a from template, app:b from template, cost:2 from project, cost:9 from project, " +
		"new:y from hook h, cost:1 removed by project, old:x removed by hook h"
	if text := strings.Join(got, ", "); text != want {
		t.Errorf("got %s", text)
	}
	if template[0].Value != "1" {
		t.Error("the template's tags, which instances share, were changed")
	}
}

func summary(clouds []Cloud, problems diag.List) string {
	var parts []string
	for _, cloud := range clouds {
		parts = append(parts, fmt.Sprint(cloud.Dialect, cloud.Tags, cloud.Standard))
	}
	for _, problem := range problems {
		parts = append(parts, fmt.Sprint(problem.Pos, " ", problem.Severity, " ", problem.Code))
	}
	return strings.Join(parts, "; ")
}

func TestClouds(t *testing.T) {
	standard := tag.Set{{Key: "tagplane.resource", Value: "vm[0]"}}
	vmc := &inventory.Account{Type: inventory.VMC, NSX: "nsx"}
	aws, gcp := &inventory.Account{Type: inventory.AWS}, &inventory.Account{Type: inventory.GCP}
	unknown := fromTemplate("ip=(known later)")
	unknown[0].Unknown = true
	for _, c := range []struct {
		target Target
		tags   []Tag
		want   string
	}{
		{Target{Account: vmc, Machine: true}, fromTemplate("pci"), "vsphere[pci:pci] [tagplane.resource:vm[0]]; nsx[pci] []"},
		{Target{Account: vmc}, nil, "vsphere[] [tagplane.resource:vm[0]]"},
		{Target{Account: vmc, Settings: inventory.Settings{NSXTagging: new(false)}, Machine: true}, nil, "vsphere[] [tagplane.resource:vm[0]]"},
		{
			Target{Account: aws}, fromTemplate("a=b", "c=d&e"),
			"aws[a:b c:d&e tagplane.resource:vm[0]] [tagplane.resource:vm[0]]",
		},
		{Target{Account: aws}, unknown, "aws[ip:(known later) tagplane.resource:vm[0]] [tagplane.resource:vm[0]]"},
		{Target{Account: aws}, fromTemplate("a", "aws:b"), "t.yaml:2 error refused-key"},
		{
			Target{Account: gcp}, fromTemplate("tagplane_resource=mine"),
			"gcp[tagplane_resource:vm_0_] [tagplane_resource:vm_0_]; t.yaml:1 warning collision",
		},
		{Target{Account: gcp}, fromTemplate("k=1", "K=2"), "t.yaml:2 error collision"},
		{
			Target{Account: gcp, Settings: inventory.Settings{OnCollision: "last"}}, fromTemplate("k=1", "K=2"),
			"gcp[k:2 tagplane_resource:vm_0_] [tagplane_resource:vm_0_]; t.yaml:1 warning collision",
		},
	} {
		if got := summary(c.target.Clouds(c.tags, standard)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestStandardTagsCountTowardTheLimit(t *testing.T) {
	var pairs []string
	for i := range 42 {
		pairs = append(pairs, fmt.Sprint("k", i, "=v"))
	}
	azure, standard := Target{Account: &inventory.Account{Type: inventory.Azure}}, Identity{}.Tags()
	if _, problems := azure.Clouds(fromTemplate(pairs[:41]...), standard); len(problems) > 0 {
		t.Error(problems)
	}
	machine, _ := azure.Clouds(fromTemplate(pairs[:41]...), standard)
	for own, fits := range map[string]bool{"K0=other": true, "more=1": false} {
		nic := Interface{Tags: fromTemplate(own)}
		if nic.Clouds, _ = azure.InterfaceClouds(nic.Tags); (azure.CheckRoom(nic, machine) == nil) != fits {
			t.Errorf("an interface with %s: want it to fit: %t", own, fits)
		}
	}
	const want = `t.yaml:42: azure takes at most 50 tags, and there are 51; the first too many is "k41=v" (the 9 standard tags count too)`
	if _, problems := azure.Clouds(fromTemplate(pairs...), standard); problems.Err() == nil || problems.Error() != want {
		t.Errorf("got %v", problems)
	}
}

func TestInterfaceClouds(t *testing.T) {
	for want, account := range map[string]inventory.Account{
		"nsx[a/b:c] []":                     {Type: inventory.VSphere, NSX: "nsx"},
		"azure[a_b:c] []":                   {Type: inventory.Azure},
		"t.yaml:1 warning tags-not-written": {Type: inventory.VSphere},
	} {
		if got := summary(Target{Account: &account}.InterfaceClouds(fromTemplate("a/b=c"))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
