package aria

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// running is a deployment's machine on its compute.
type running struct {
	resource
	deployment *deployment
	host       *host
}

// locateMachines finds each machine's compute. It comes before the computes
// are named, since a machine may run on one that is in no zone.
func (c *converter) locateMachines() {
	var missing, nowhere []string
	for i := range c.deployments {
		d := &c.deployments[i]
		for _, r := range d.Resources {
			if !r.isMachine() {
				continue
			}
			name := machineName(d, r)
			if r.SyncStatus.word() == "MISSING" {
				missing = append(missing, name)
			} else if host := c.hostOf(r.machine); host != nil {
				r.machine.ResourceName = text(name)
				c.running = append(c.running, running{r, d, host})
			} else if !strings.HasPrefix(d.Status.word(), "CREATE_") || d.Status.word() == "CREATE_SUCCESSFUL" {
				nowhere = append(nowhere, name)
			}
		}
	}
	c.warnOfEach(missing, "machine", "left out, as Aria no longer finds them in their cloud")
	c.warnOfEach(nowhere, "machine", "left out, as Aria does not say where they run")
}

// machineName is the one in its cloud. A resource's own is usually the template's, which repeats.
func machineName(d *deployment, r resource) string {
	if name := r.machine.ResourceName.trimmed(); name != "" {
		return name
	}
	if inRequest := r.machine.NameInRequest; inRequest != "" && !strings.HasPrefix(string(inRequest), string(r.Name)) {
		return r.Name.trimmed()
	}
	return d.base().label() + "/" + r.Name.trimmed()
}

func (c *converter) convertMachines() {
	claims := make([]claim, len(c.running))
	for i, m := range c.running {
		claims[i] = claim{id: m.deployment.ID + m.base().ID, scope: string(m.host.region), name: string(m.machine.ResourceName), hint: m.deployment.base().label()}
	}
	requests := newRequestReader(c)
	unknown := map[string][]string{}
	for i, name := range c.name("machine", claims) {
		m := c.running[i]
		machine := c.machine(m, name)
		if why := requests.describe(&machine, m); why != "" {
			machine.ConstraintsUnknown = true
			unknown[why] = append(unknown[why], name)
		}
		c.inv.Machines = append(c.inv.Machines, machine)
	}
	for _, why := range slices.Sorted(maps.Keys(unknown)) {
		c.warnOfEach(unknown[why], "machine", "without known constraints ("+why+")")
	}
}

// warnOfEach gives one warning for many objects.
func (c *converter) warnOfEach(names []string, noun, what string) {
	const shown = 5
	if slices.Sort(names); len(names) > 0 {
		c.warn("%s %s: %s", words.Count(len(names), noun), what, words.Some(names, shown))
	}
}

// machine returns what Aria knows of a machine as it runs.
func (c *converter) machine(m running, name string) inventory.Machine {
	p := m.machine
	region := m.host.region
	machine := inventory.Machine{
		Meta:       inventory.Meta{Name: name, ID: cmp.Or(p.Moref, p.HiddenMoref, p.ExternalID, p.ProviderID).trimmed(), AriaID: string(m.ID)},
		Region:     region,
		Compute:    m.host.name,
		Deployment: m.deployment.base().label(),
		Resource:   m.instanceID().Name,
		Type:       m.Type.trimmed(),
		Size:       inventory.Size{CPU: p.CPU.number(), MemoryMB: p.MemoryMB.number()},
		Tags:       tag.NewSet(c.tags(name, p.Tags)...),
	}
	if project := c.projectByID[m.deployment.projectID()]; project != nil {
		machine.Project = project.Name
	}
	if c.zoneRegions[p.CloudZone] == region {
		machine.Zone = c.zoneNames[p.CloudZone]
	}
	add := func(list *[]string, names map[inRegion]string, given text) {
		if name, ok := names[inRegion{region, bareID(given)}]; ok && given != "" && !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	add(&machine.Datastores, c.datastoreNames, p.Datastore)
	for _, disk := range p.Storage.Disks {
		machine.StorageGB = min(machine.StorageGB+disk.CapacityGB.number(), inventory.MaxAmount)
		add(&machine.Datastores, c.datastoreNames, disk.Datastore)
	}
	for _, network := range p.Networks {
		add(&machine.Networks, c.networkNames, network.Name)
	}
	return machine
}

// instanceID reads the template's name for a machine, as in web[1].
func (m running) instanceID() placement.ID {
	name, index, counted := strings.Cut(cmp.Or(m.machine.NameInRequest, m.Name).trimmed(), "[")
	number, _ := strconv.Atoi(strings.TrimSuffix(index, "]")) // no number is the first
	return placement.ID{Name: name, Counted: counted, Index: number}
}

// requestReader works out what deployments asked for.
type requestReader struct {
	*converter
	groups   *template.Groups
	finished map[text]*blueprintRequest
	parsed   map[text]*template.Template // by its text; nil if it is broken

	// A deployment's machines come one after another.
	last      *deployment
	instances []template.Instance
	unknown   string
}

func newRequestReader(c *converter) *requestReader {
	return &requestReader{
		converter: c,
		groups:    template.NewGroups(c.inv.PropertyGroups),
		finished:  latestRequests(c.requests, "FINISHED"),
		parsed:    map[text]*template.Template{},
	}
}

// describe adds what a machine's request asked for, or else says why that is not known.
func (r *requestReader) describe(machine *inventory.Machine, m running) (unknown string) {
	from := r.library.originOf(m.deployment.origin())
	machine.Template = r.templateFile(from)
	if r.last != m.deployment {
		r.last = m.deployment
		r.instances, r.unknown = r.evaluate(m.deployment, from)
	}
	if r.unknown != "" {
		return r.unknown
	}
	in := findInstance(r.instances, m.instanceID())
	if in == nil {
		return "its template has no such resource"
	}
	machine.Type = string(in.Type)
	machine.Flavor = in.Flavor
	machine.Image = in.Image
	machine.Constraints = in.Constraints
	machine.StorageConstraints = in.BootDisk
	// Not every cloud's machines state their size.
	flavor := r.flavors[mappingKey{region: machine.Region, name: in.Flavor}]
	machine.CPU = cmp.Or(machine.CPU, *cmp.Or(in.CPU, &flavor.CPU))
	machine.MemoryMB = cmp.Or(machine.MemoryMB, *cmp.Or(in.MemoryMB, &flavor.MemoryMB))
	for _, id := range in.Networks {
		if network := findInstance(r.instances, id); network != nil {
			networkType := string(cmp.Or(network.NetworkType, placement.NetworkExisting))
			machine.Interfaces = append(machine.Interfaces, inventory.Interface{NetworkType: networkType, Constraints: network.Constraints})
		}
	}
	return ""
}

// findInstance takes the first for a machine that was added by scaling out, and
// for any of a unit, which is placed as its first is.
func findInstance(instances []template.Instance, id placement.ID) *template.Instance {
	first, found := slices.BinarySearchFunc(instances, id.Name, func(in template.Instance, name string) int { return strings.Compare(in.ID.Name, name) })
	if !found {
		return nil
	}
	own := first + id.Index
	isUnit := instances[first].Type.Kind() == placement.Machine && !instances[first].PerInstance
	if own > first && own < len(instances) && instances[own].ID.Name == id.Name && !isUnit {
		return &instances[own]
	}
	return &instances[first]
}

func (r *requestReader) evaluate(d *deployment, from origin) (instances []template.Instance, unknown string) {
	content, unknown := r.library.textOf(from, d.CreatedAt.Time, r.finished[d.ID])
	if unknown != "" {
		return nil, unknown
	}
	t, known := r.parsed[content]
	if !known {
		if file, err := source.Decode("", []byte(content)); err == nil {
			t, _ = template.Parse(file) // lint says what is wrong with it
		}
		r.parsed[content] = t
	}
	if t == nil {
		return nil, "its template cannot be read"
	}
	options := template.Options{
		Inputs:        t.RecordedValues(d.Inputs, r.groups),
		Groups:        r.groups,
		Env:           template.Env{Deployment: string(d.Name), DeploymentID: string(d.ID), Requester: string(d.CreatedBy), ProjectID: string(d.projectID())},
		Now:           d.CreatedAt.Time,
		PlacementOnly: true,
	}
	if draft := r.library.drafts[from.blueprint]; draft != nil {
		options.Env.TemplateName = draft.label()
	}
	if project := r.projectByID[d.projectID()]; project != nil {
		options.Env.Project = project.Name
		options.ProjectProperties = project.Properties
	}
	evaluation, err := t.Evaluate(options)
	if err != nil {
		return nil, "its template cannot be evaluated with its inputs"
	}
	return evaluation.Instances, ""
}

// lastRequest returns when a deployment was last made or changed.
func (e *estate) lastRequest() string {
	var last time.Time
	for _, d := range e.deployments {
		last = slices.MaxFunc([]time.Time{last, d.CreatedAt.Time, d.UpdatedAt.Time}, time.Time.Compare)
	}
	if last.IsZero() {
		return ""
	}
	return last.UTC().Format(time.RFC3339)
}
