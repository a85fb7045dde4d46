package aria

import (
	"context"
	"errors"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// part is something that an import can do without. Most are a kind of the inventory.
type part string

// The parts that are no kind, named as a warning starts.
const (
	templatesPart  part = "templates"
	versionsPart   part = "released versions"
	settingsPart   part = "the settings for overallocation"
	addressesPart  part = "IP ranges"
	policyListPart part = "storage policies"
	actionsPart    part = "ABX actions"
)

type fetcher struct {
	*reader
	options Options
	estate
}

func fetch(ctx context.Context, source Source, options Options) (*estate, error) {
	f := &fetcher{reader: &reader{source: source, progress: options.Progress}, options: options}
	f.unread = map[part]error{}
	if err := f.run(ctx, f.listings, f.details, f.finalDetails); err != nil {
		return nil, err
	}
	return &f.estate, nil
}

func (f *fetcher) listings() []step {
	r := f.reader
	kind := func(k inventory.Kind, read step) step { return f.optional(part(k), read) }
	steps := []step{
		list(r, iaas+"cloud-accounts", &f.accounts),
		// The longest comes early. In this order, a new deployment shifts no page.
		kind(inventory.Machines, list(r, with(deploymentsRoute, "expand", "resources", "$orderby", "createdAt asc"), &f.deployments)),
		list(r, iaas+"regions", &f.regions),
		list(r, iaas+"zones", &f.zones),
		list(r, iaas+"projects", &f.projects),
		list(r, iaas+"flavor-profiles", &f.flavorProfiles),
		list(r, iaas+"image-profiles", &f.imageProfiles),
		list(r, iaas+"network-profiles", &f.networkProfiles),
		list(r, iaas+"fabric-networks", &f.networks),
		list(r, iaas+"security-groups", &f.securityGroups),
		list(r, iaas+"storage-profiles", &f.storageProfiles),
		f.ofTemplates(list(r, blueprintsRoute, &f.blueprints)),
		// It only adds to what zones and machines say of their computes.
		r.ifOffered(list(r, iaas+"fabric-computes", &f.computes), ignore),
		kind(inventory.Datastores, list(r, iaas+"fabric-vsphere-datastores", &f.datastores)),
		kind(inventory.LoadBalancers, list(r, iaas+"load-balancers", &f.loadBalancers)),
		kind(inventory.Integrations, list(r, iaas+"integrations", &f.integrations)),
		// Without expandTags there are only links to tags.
		kind(inventory.KubernetesZones, list(r, with(kubernetesZonesRoute, "expandTags", "true"), &f.kubernetesZones)),
		kind(inventory.PropertyGroups, list(r, propertyGroupsRoute, &f.propertyGroups)),
		kind(inventory.LeasePolicies, list(r, with(policiesRoute, "expandDefinition", "true"), &f.policies)),
		kind(inventory.Hooks, list(r, with(subscriptionsRoute, "$filter", "type eq 'RUNNABLE'"), &f.subscriptions)),
		f.optional(settingsPart, list(r, iaas+"configuration-properties", &f.settings)),
		f.optional(addressesPart, list(r, iaas+"network-ip-ranges", &f.ipRanges)),
		r.ifOffered(list(r, iaas+"external-network-ip-ranges", &f.externalRanges), ignore),
	}
	if f.options.Hooks {
		steps = append(steps, f.optional(actionsPart, list(r, actionsRoute, &f.actions)))
	}
	return steps
}

// details reads what the listings leave out.
func (f *fetcher) details() []step {
	r := f.reader
	var steps []step
	for i, z := range f.zones {
		steps = append(steps, list(r, below(iaas+"zones", z.ID)+"/computes", &f.zones[i].computes))
	}
	for i, p := range f.projects {
		steps = append(steps, get(r, below(iaas+"projects", p.ID)+"/resource-metadata", &f.projects[i].metadata))
	}
	for i, p := range f.policies {
		if p.lacksDefinition() {
			steps = append(steps, f.optional(part(inventory.LeasePolicies), get(r, below(policiesRoute, p.ID), &f.policies[i])))
		}
	}
	for i, a := range f.actions {
		runs := func(s subscription) bool { return s.RunnableID == a.ID }
		if a.Source == "" && a.Compressed == "" && slices.ContainsFunc(f.subscriptions, runs) {
			route := with(below(actionsRoute, a.ID), "projectId", string(a.ProjectID), "groupByProject", "false", "allProjects", "false")
			steps = append(steps, r.ifOffered(get(r, route, &actionReply{&f.actions[i]}), ignore))
		}
	}
	return slices.Concat(steps, f.storageDetails(), f.addressDetails(), f.templateDetails(), f.deploymentDetails())
}

func (f *fetcher) storageDetails() []step {
	var steps []step
	namesPolicy := false
	for i, p := range f.storageProfiles {
		namesPolicy = namesPolicy || len(p.linked("storage-policy")) > 0
		if filter := p.Filter.word(); filter == "MANUAL" || filter == "TAG_BASED" {
			read := list(f.reader, below(iaas+"storage-profiles", p.ID)+associations, &f.storageProfiles[i].associations)
			steps = append(steps, f.ifOffered(read, ignore))
		}
	}
	if namesPolicy {
		steps = append(steps, f.optional(policyListPart, list(f.reader, iaas+"fabric-vsphere-storage-policies", &f.storagePolicies)))
	}
	return steps
}

// addressDetails reads each range's counters, which the listing may leave out,
// and each network's ranges if these do not say whose they are.
func (f *fetcher) addressDetails() []step {
	var steps []step
	for i, span := range f.ipRanges {
		if span.Available == nil {
			steps = append(steps, f.ifOffered(get(f.reader, below(iaas+"network-ip-ranges", span.ID), &f.ipRanges[i]), ignore))
		}
	}
	if !slices.ContainsFunc(f.ipRanges, func(span ipRange) bool { return len(span.networks()) == 0 }) {
		return steps
	}
	inProfile := map[text]bool{}
	for _, profile := range f.networkProfiles {
		for _, id := range profile.linked("fabric-networks") {
			inProfile[id] = true
		}
	}
	for i, n := range f.networks {
		if inProfile[n.ID] {
			steps = append(steps, f.ifOffered(list(f.reader, below(iaas+"fabric-networks", n.ID)+"/network-ip-ranges", &f.networks[i].ranges), ignore))
		}
	}
	return steps
}

func (f *fetcher) templateDetails() []step {
	var steps []step
	for i, b := range f.blueprints {
		if b.Content == "" {
			steps = append(steps, f.ofTemplates(get(f.reader, below(blueprintsRoute, b.ID), &f.blueprints[i])))
		}
		read := list(f.reader, with(below(blueprintsRoute, b.ID)+"/versions", "status", "RELEASED"), &f.blueprints[i].versions)
		if b.Released == nil {
			steps = append(steps, f.optional(versionsPart, read))
		} else if *b.Released > 0 {
			steps = append(steps, f.ofVersions(read))
		}
	}
	return steps
}

func (f *fetcher) deploymentDetails() []step {
	var steps []step
	fromCatalog := false
	embeds := slices.ContainsFunc(f.deployments, func(d deployment) bool { return d.Resources != nil })
	for i, d := range f.deployments {
		fromCatalog = fromCatalog || d.BlueprintID == "" && d.CatalogItemID != ""
		read := list(f.reader, below(deploymentsRoute, d.ID)+"/resources", &f.deployments[i].Resources)
		if len(d.Resources) >= mostEmbedded || !embeds && d.Status.word() != "CREATE_FAILED" {
			steps = append(steps, f.optional(part(inventory.Machines), read))
		} else if len(d.Resources) >= fewestCut {
			steps = append(steps, f.ifOffered(read, ignore))
		}
	}
	if fromCatalog {
		steps = append(steps, f.ifOffered(list(f.reader, catalogItemsRoute, &f.catalogItems), ignore))
	}
	return steps
}

// finalDetails reads the text of each version that is released or that runs.
func (f *fetcher) finalDetails() []step {
	f.library = newLibrary(f.blueprints, f.catalogItems)
	var steps []step
	for _, b := range f.blueprints {
		for _, v := range b.releasedVersions() {
			if read := f.library.want(f.reader, b.ID, v); read != nil {
				steps = append(steps, f.ofVersions(read))
			}
		}
	}
	needsRequests := false
	for _, d := range f.deployments {
		if !slices.ContainsFunc(d.Resources, resource.isMachine) {
			continue
		}
		from := f.library.originOf(d.origin())
		if read := f.library.want(f.reader, from.blueprint, version{Version: from.version}); read != nil {
			steps = append(steps, f.ifOffered(read, ignore))
		}
		needsRequests = needsRequests || f.library.needsRequest(from, d.CreatedAt.Time)
	}
	if needsRequests {
		steps = append(steps, f.ifOffered(list(f.reader, blueprintRequestsRoute, &f.requests), ignore))
	}
	return steps
}

// optional lets a part go unread if it is not offered.
func (f *fetcher) optional(what part, read step) step {
	return f.ifOffered(read, func(err error) {
		if first := f.unread[what]; first == nil || err.Error() < first.Error() {
			f.unread[what] = err
		}
	})
}

// ofTemplates is optional, unless templates were asked for.
func (f *fetcher) ofTemplates(read step) step {
	if f.options.Templates {
		return read
	}
	return f.optional(templatesPart, read)
}

// ofVersions is ofTemplates, but a folder of saved replies may hold only drafts.
func (f *fetcher) ofVersions(read step) step {
	return func(ctx context.Context) error {
		err := read(ctx)
		if f.options.Templates && !errors.Is(err, errNotSaved) {
			return err
		}
		return f.optional(versionsPart, func(context.Context) error { return err })(ctx)
	}
}
