package deployment

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/tagnode"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Origin is what a machine's request asked for, and the storage that it got. It
// outlives the request, so that checks can hold the machine to it.
type Origin struct {
	File        string      `json:"file"`
	Flavor      string      `json:"flavor,omitempty"`
	Image       string      `json:"image,omitempty"`
	Constraints constraints `json:"constraints,omitempty"`
	// StorageConstraints, and the rest about storage, are of all its disks and volumes together.
	StorageConstraints constraints     `json:"storageConstraints,omitempty"`
	StorageGB          int64           `json:"storageGB,omitempty"`
	StorageProfiles    []string        `json:"storageProfiles,omitempty"`
	Datastores         []string        `json:"datastores,omitempty"`
	Networks           []originNetwork `json:"networks,omitempty"`
}

type originNetwork struct {
	Type        placement.NetworkType `json:"type"`
	Constraints constraints           `json:"constraints,omitempty"`
}

// constraints are stored as an inventory spells them.
type constraints tag.Constraints

func (c *constraints) UnmarshalJSON(data []byte) error {
	list, problems := source.File{Text: data}.Document("constraints")
	*c = constraints(tagnode.AppendMachineConstraints(nil, list, &problems))
	return problems.Err()
}

// NewOrigin describes the machine with an index in a decision.
func NewOrigin(d *engine.Decision, machine int) *Origin {
	in := &d.Request.Evaluation.Instances[machine]
	o := &Origin{File: d.Request.Template.File, Flavor: in.Flavor, Image: in.Image, Constraints: constraints(in.Constraints)}
	placed := &d.Result.Resources[machine]
	o.addDisk(in.StorageGB, in.BootDisk, placement.Storage{Profile: placed.StorageProfile, Datastore: placed.Datastore})
	for i, storage := range placed.DataDisks {
		o.addDisk(in.DataDisks[i].SizeGB, in.DataDisks[i].Constraints, storage)
	}
	for _, id := range in.Disks {
		at := d.Request.IndexOf(id)
		volume := &d.Request.Resources[at]
		placed := &d.Result.Resources[at]
		o.addDisk(volume.StorageGB, volume.Constraints, placement.Storage{Profile: placed.StorageProfile, Datastore: placed.Datastore})
	}
	for _, id := range in.Networks {
		network := &d.Request.Resources[d.Request.IndexOf(id)]
		o.Networks = append(o.Networks, originNetwork{network.NetworkType, constraints(network.Constraints)})
	}
	return o
}

func (o *Origin) addDisk(sizeGB int64, asked tag.Constraints, got placement.Storage) {
	o.StorageGB += sizeGB
	for _, c := range asked {
		if !slices.ContainsFunc(o.StorageConstraints, func(have tag.Constraint) bool { return have.Same(c) && have.Soft == c.Soft }) {
			o.StorageConstraints = append(o.StorageConstraints, c)
		}
	}
	if got.Profile != nil && !slices.Contains(o.StorageProfiles, got.Profile.Name) {
		o.StorageProfiles = append(o.StorageProfiles, got.Profile.Name)
	}
	if got.Datastore != nil && !slices.Contains(o.Datastores, got.Datastore.Name) {
		o.Datastores = append(o.Datastores, got.Datastore.Name)
	}
}

// Running returns the machines of some projects' deployments, as an inventory would
// list them; nil projects means all. Where the inventory has seen one, its word on
// where the machine is now counts, and the machine has the name that it has there.
func Running(ctx context.Context, q store.Queries, state *reservations.State, projects []string) ([]inventory.Machine, error) {
	rows, err := q.HeldResources(ctx, projects)
	if err != nil {
		return nil, err
	}
	var machines []inventory.Machine
	for _, row := range rows {
		var r Resource
		if err := json.Unmarshal(row.State, &r); err != nil {
			return nil, fmt.Errorf("resource %s: %w", row.ID, err)
		}
		if !r.IsMachine() || r.Stage == Removed || r.Gone {
			continue
		}
		m := r.running(row)
		if seen, found := state.Imported[r.Handle.ID]; found {
			moveTo(&m, &seen)
		}
		machines = append(machines, m)
	}
	provider.Distinguish(machines, func(m *inventory.Machine) *inventory.Meta { return &m.Meta })
	return machines, nil
}

func (r *Resource) running(row store.HeldResource) inventory.Machine {
	m := inventory.Machine{
		Meta:   inventory.Meta{Name: cmp.Or(r.Handle.Name, row.Deployment+"/"+r.Name), ID: cmp.Or(r.Handle.CloudID, r.Handle.ID)},
		Region: r.Handle.Region, Compute: r.Compute, Zone: r.Zone,
		Project: row.Project, Deployment: row.Deployment, Template: row.Template, Resource: r.Instance.Name, Type: string(r.Type),
		Size: r.Footprint.Size, Tags: tag.NewSet(tagging.Plain(r.Tags.Metadata)...),
	}
	for _, nic := range r.Interfaces {
		if nic.Network != "" && !slices.Contains(m.Networks, nic.Network) {
			m.Networks = append(m.Networks, nic.Network)
		}
	}
	o := r.Origin
	if o == nil {
		m.ConstraintsUnknown = true
		return m
	}
	m.Template = o.File
	m.Flavor = o.Flavor
	m.Image = o.Image
	m.Constraints = tag.Constraints(o.Constraints)
	m.StorageConstraints = tag.Constraints(o.StorageConstraints)
	m.StorageGB = o.StorageGB
	m.StorageProfiles = o.StorageProfiles
	m.Datastores = o.Datastores
	for _, network := range o.Networks {
		m.Interfaces = append(m.Interfaces, inventory.Interface{NetworkType: string(network.Type), Constraints: tag.Constraints(network.Constraints)})
	}
	return m
}

// moveTo takes over what an import saw of a machine.
func moveTo(m, seen *inventory.Machine) {
	m.Name = seen.Name
	m.AntiAffinity = seen.AntiAffinity
	if m.Compute != seen.Compute {
		m.Compute = seen.Compute
		m.Zone = ""
	}
	if len(seen.Networks) > 0 {
		m.Networks = seen.Networks
	}
	if len(seen.Datastores) > 0 && !slices.Equal(slices.Sorted(slices.Values(m.Datastores)), seen.Datastores) {
		m.Datastores = seen.Datastores
		m.StorageProfiles = nil
	}
}
