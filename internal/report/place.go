package report

import (
	"cmp"
	"iter"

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
	Datastore      string           `json:"datastore,omitempty"`
	SecurityGroup  string           `json:"securityGroup,omitempty"`
	LoadBalancer   string           `json:"loadBalancer,omitempty"`
	KubernetesZone string           `json:"kubernetesZone,omitempty"`
}

// placeField is the field of a Place that names an object of one kind.
type placeField struct {
	kind inventory.Kind
	name *string
}

// fields are in the order that people read them.
func (p *Place) fields() [11]placeField {
	return [...]placeField{
		{inventory.Zones, &p.Zone}, {inventory.KubernetesZones, &p.KubernetesZone}, {inventory.Computes, &p.Compute},
		{inventory.Images, &p.Image}, {inventory.Networks, &p.Network}, {inventory.NetworkProfiles, &p.NetworkProfile},
		{inventory.StorageProfiles, &p.StorageProfile}, {inventory.Datastores, &p.Datastore},
		{inventory.SecurityGroups, &p.SecurityGroup}, {inventory.LoadBalancers, &p.LoadBalancer}, {inventory.Accounts, &p.Account},
	}
}

// Names yields every kind that a place can name, with the name or "".
func (p *Place) Names() iter.Seq2[inventory.Kind, string] {
	return func(yield func(inventory.Kind, string) bool) {
		for _, field := range p.fields() {
			if !yield(field.kind, *field.name) {
				return
			}
		}
	}
}

// Named returns the name of the place's object of a kind, or "".
func (p *Place) Named(kind inventory.Kind) string {
	for other, name := range p.Names() {
		if other == kind {
			return name
		}
	}
	return ""
}

// PlaceOf names what an instance got. Of a machine's datastores and profiles, it names the boot disk's.
func PlaceOf(p *placement.Placement) Place {
	place := Place{
		Status: p.Status, Account: nameOf(p.Account), Zone: nameOf(p.Zone), KubernetesZone: nameOf(p.KubernetesZone), Compute: nameOf(p.Compute),
		Network: nameOf(p.Network), NetworkProfile: nameOf(p.NetworkProfile), StorageProfile: nameOf(p.StorageProfile), Datastore: nameOf(p.Datastore),
		SecurityGroup: nameOf(p.SecurityGroup), LoadBalancer: nameOf(p.LoadBalancer),
	}
	for _, disk := range p.DataDisks {
		place.StorageProfile = cmp.Or(place.StorageProfile, nameOf(disk.Profile))
		place.Datastore = cmp.Or(place.Datastore, nameOf(disk.Datastore))
	}
	if p.Zone != nil {
		place.Region = p.Zone.Region.Name()
	}
	if p.Image != nil {
		place.Image = p.Image.Image
	}
	return place
}

func nameOf[T any, Object interface {
	*T
	ObjectName() string
}](object Object) string {
	if object == nil {
		return ""
	}
	return object.ObjectName()
}
