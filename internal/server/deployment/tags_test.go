package deployment

import (
	"fmt"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

func TestARetagKeepsTheSpellingOfOtherTags(t *testing.T) {
	inv := &inventory.Inventory{Accounts: []inventory.Account{{Meta: inventory.Meta{Name: "aws"}, Type: inventory.AWS}}}
	research, owner := tag.Tag{Key: "team", Value: "R&D"}, tag.Tag{Key: "owner", Value: "ann"}
	standard := tag.Set{{Key: "tagplane.resource", Value: "web_0_"}}
	var r Resource
	r.Stage, r.Handle.Region = Active, "aws/eu"
	r.Interfaces = []Interface{{Tags: tag.Set{{Key: "owner", Value: "net"}}}}
	r.Tags = Tags{
		Metadata: []tagging.Tag{{Tag: research}}, Standard: tag.Set{{Key: "tagplane.resource", Value: "web[0]"}},
		Cloud: tag.Union(standard, tag.Set{{Key: "team", Value: "R_D"}}), CloudStandard: standard,
	}
	for _, c := range []struct {
		asked tag.Tag
		want  string
	}{
		{owner, "remove [], add [owner:ann], on the interface []"},
		{research, "remove [team:R_D], add [team:R&D], on the interface [team:R&D]"},
	} {
		next, problems := r.Retagged(inv, []tagging.Tag{{Tag: research}, {Tag: owner}}, time.Time{}, c.asked)
		r.SetTags(next)
		change := r.CloudRetagging()
		got := fmt.Sprintf("remove %v, add %v, on the interface %v", change.Remove, change.Add, change.Interfaces[0].Add)
		if got != c.want || len(problems) > 0 {
			t.Errorf("asking for %s: %s, %v; want %s", c.asked, got, problems, c.want)
		}
		r.Unwritten = nil
	}
}

func TestARetagMayNotBreakAnEnforcedKey(t *testing.T) {
	required := []inventory.TagTarget{inventory.OnResources}
	inv := &inventory.Inventory{
		Accounts: []inventory.Account{{Meta: inventory.Meta{Name: "aws"}, Type: inventory.AWS}},
		Taxonomy: []inventory.TagKey{
			{Meta: inventory.Meta{Name: "env"}, Values: []string{"prod"}, RequiredOn: required, Enforce: true},
			{Meta: inventory.Meta{Name: "never-had"}, RequiredOn: required, Enforce: true},
		},
	}
	var r Resource
	r.Handle.Region = "aws/eu"
	r.Tags.Metadata = []tagging.Tag{{Tag: tag.Tag{Key: "env", Value: "prod"}}}
	for next, refused := range map[tag.Tag]bool{{Key: "env", Value: "prod"}: false, {Key: "env", Value: "prd"}: true, {Key: "other"}: true} {
		if _, problems := r.Retagged(inv, []tagging.Tag{{Tag: next}}, time.Time{}); (problems.Err() != nil) != refused {
			t.Errorf("%s: got %v", next, problems)
		}
	}
}
