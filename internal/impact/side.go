package impact

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/sweep"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Place is where a resource goes. A field that does not apply is empty.
type Place struct {
	Status         placement.Status `json:"status"`
	Account        string           `json:"account,omitempty"`
	Region         string           `json:"region,omitempty"`
	Zone           string           `json:"zone,omitempty"`
	Compute        string           `json:"compute,omitempty"`
	Image          string           `json:"image,omitempty"`
	Network        string           `json:"network,omitempty"`
	NetworkProfile string           `json:"networkProfile,omitempty"`
	StorageProfile string           `json:"storageProfile,omitempty"`
	SecurityGroup  string           `json:"securityGroup,omitempty"`
	LoadBalancer   string           `json:"loadBalancer,omitempty"`
	KubernetesZone string           `json:"kubernetesZone,omitempty"`
}

func placeOf(r *report.Resource) Place {
	return Place{
		r.Status, r.Account, r.Region, r.Zone, r.Compute, r.Image, r.Network, r.NetworkProfile,
		r.StorageProfile, r.SecurityGroup, r.LoadBalancer, r.KubernetesZone,
	}
}

// parts returns each field of the place under a name for people.
func (p Place) parts() [][2]string {
	return [][2]string{
		{"zone", cmp.Or(p.Zone, p.KubernetesZone)}, {"compute", p.Compute}, {"image", p.Image}, {"network", p.Network},
		{"network profile", p.NetworkProfile}, {"storage profile", p.StorageProfile},
		{"security group", p.SecurityGroup}, {"load balancer", p.LoadBalancer}, {"account", p.Account}, {"region", p.Region},
	}
}

// side is an inventory that is ready for placing.
type side struct {
	inv   *inventory.Inventory
	site  sweep.Site
	usage *placement.Usage
}

func newSide(inv *inventory.Inventory) *side {
	return &side{inv, sweep.SiteOf(inv), placement.NewIndex(inv).NewUsage()}
}

// readsLike reports whether a template gives the same in a project of both sides.
func (s *side) readsLike(other *side, project string) bool {
	mine, theirs := s.inv.Project(project), other.inv.Project(project)
	return s.inv.Org == other.inv.Org && (mine == nil || theirs == nil || mine.ID == theirs.ID) &&
		slices.EqualFunc(s.inv.PropertyGroups, other.inv.PropertyGroups, func(a, b inventory.PropertyGroup) bool {
			return a.Name == b.Name && bytes.Equal(a.Values, b.Values) && bytes.Equal(a.Inputs, b.Inputs)
		})
}

// outcome is what becomes of one case on one side.
type outcome struct {
	places map[placement.ID]Place
	// refusal is why the whole request fails before anything is placed.
	refusal string
}

// of returns an instance's place. One that the case does not have is skipped.
func (o outcome) of(id placement.ID) Place {
	if o.refusal != "" {
		return Place{Status: placement.Failed}
	}
	return cmp.Or(o.places[id], Place{Status: placement.Skipped})
}

// place places a case. Earlier is the same case on the earlier side.
func (s *side) place(project string, c, earlier *sweep.Case) outcome {
	switch {
	case s.inv.Project(project) == nil:
		return outcome{refusal: "the project is not in the inventory"}
	case slices.ContainsFunc(c.Errors, func(p diag.Problem) bool { return p.Code == template.BadInput }):
		return outcome{} // this side does not offer the choice
	case len(c.Errors) > 0:
		return outcome{refusal: c.Errors[0].Message}
	case len(c.Unknowns) > len(earlier.Unknowns) && !slices.Contains(s.inv.NotImported, inventory.PropertyGroups):
		return outcome{refusal: c.Unknowns[0].Message}
	case c.Resources == nil || len(c.Unknowns) > len(earlier.Unknowns):
		return outcome{}
	}
	result, err := s.usage.Place(placement.Request{Project: project, Resources: c.Resources})
	if err != nil {
		return outcome{refusal: err.Error()}
	}
	o := outcome{places: make(map[placement.ID]Place, len(result.Resources))}
	for i, r := range report.Placed(result).Resources {
		o.places[result.Resources[i].ID] = placeOf(&r)
	}
	return o
}
