package azure

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
)

// identity is the properties that say which resource this is, across the known kinds.
type identity struct {
	VMID         string    `json:"vmId"`
	UniqueID     string    `json:"uniqueId"`
	ResourceGUID string    `json:"resourceGuid"`
	ScaleSet     reference `json:"virtualMachineScaleSet"`
	Machine      reference `json:"virtualMachine"`
	// Configuration is an address's, and a child of its interface or load balancer.
	Configuration reference `json:"ipConfiguration"`
}

// resource lower-cases ids: Azure spells one id differently from API to API.
func resource[Properties any](e envelope[Properties], who identity) provider.Resource {
	id, _ := armclient.ParseID(e.ID) // what lies in no group has no Scope
	r := provider.Resource{
		ID:          strings.ToLower(e.ID),
		SpelledID:   e.ID,
		Name:        e.Name,
		Type:        provider.Type(cmp.Or(e.Type, id.Type)),
		Region:      regionName(e.Location),
		Scope:       strings.ToLower(id.Group),
		Parent:      strings.ToLower(cmp.Or(who.ScaleSet.ID, who.Machine.ID, e.ManagedBy)),
		Tags:        provider.FromMap(e.Tags),
		Incarnation: cmp.Or(who.VMID, who.UniqueID, who.ResourceGUID),
	}
	r.NativeType = r.Type
	if holder := strings.ToLower(path.Dir(path.Dir(who.Configuration.ID))); isIDOf(holder, interfaces.native) {
		r.Parent = holder
	}
	if group, _, ok := strings.Cut(r.ID, "/providers/"); ok && id.Group != "" {
		r.Containers = []string{group}
	}
	if k, ok := kindOf(string(r.Type)); ok {
		r.Type = k.common
		r.NativeType = provider.Type(k.native)
	}
	return r
}

// List implements provider.Tagger. It asks each known kind's own API, which is
// never behind and tells a resource from an earlier one of the same name. Only
// other types come from the general list, which is a cache. It never filters by
// tag, since Azure then leaves the tags out.
func (p *Provider) List(ctx context.Context, q provider.Query) provider.Listing {
	scope, err := p.scopeOf(ctx, q.Scope)
	if err != nil {
		return provider.Failed(err)
	}
	var listings []provider.Listing
	if len(q.Types) == 0 || slices.ContainsFunc(q.Types, isOtherType) {
		if err := p.checkTypes(ctx, q.Types); err != nil {
			return provider.Failed(err)
		}
		listings = append(listings, p.listOthers(ctx, scope))
	}
	if len(q.Types) > 0 && q.Wants(provider.ResourceGroup) {
		listings = append(listings, p.listGroups(ctx))
	}
	for _, k := range kinds {
		// "Everything" means everything that these credentials can see.
		unseen := func(err error) bool {
			denied := len(q.Types) == 0 && errors.Is(err, provider.ErrDenied)
			if denied {
				q.Report(provider.Gap{What: string(k.common), Reason: err.Error()})
			}
			return denied || unregistered(err)
		}
		if q.Wants(k.common, provider.Type(k.native)) {
			own := provider.Resources(armclient.Pages[envelope[identity]](ctx, p.client, k.in(scope)),
				func(e envelope[identity]) (provider.Resource, bool) { return resource(e, e.Properties), true })
			listings = append(listings, endingAt(unseen, own))
		}
	}
	// A group that does not exist holds nothing, like any scope that matches nothing.
	noGroup := func(err error) bool { return armclient.HasCode(err, "ResourceGroupNotFound") }
	return endingAt(noGroup, provider.Chain(listings...))
}

// endingAt takes an error that is harmless for the end of a listing.
func endingAt(harmless func(error) bool, listing provider.Listing) provider.Listing {
	return func(yield func([]provider.Resource, error) bool) {
		for page, err := range listing {
			if harmless(err) || !yield(page, err) {
				return
			}
		}
	}
}

func (p *Provider) listOthers(ctx context.Context, scope string) provider.Listing {
	target := armclient.Target{Path: scope + "/resources", Version: armclient.ResourcesVersion}
	return provider.Resources(armclient.Pages[envelope[struct{}]](ctx, p.client, target),
		func(e envelope[struct{}]) (provider.Resource, bool) {
			if _, known := kindOf(e.Type); known {
				return provider.Resource{}, false
			}
			return resource(e, identity{}), true
		})
}

// checkTypes refuses a type that its service does not have. If the service cannot
// be asked, the listing goes on.
func (p *Provider) checkTypes(ctx context.Context, types []provider.Type) error {
	for _, t := range types {
		if !isOtherType(t) {
			continue
		}
		if _, err := p.versionOf(ctx, string(t)); errors.Is(err, provider.ErrSetup) {
			return err
		} else if armclient.HasCode(err, "InvalidResourceNamespace") {
			return provider.Setupf("there is no type %q: %s", t, err.Error())
		}
	}
	return nil
}

func isOtherType(t provider.Type) bool {
	_, known := kindOf(string(t))
	return !known && strings.Contains(string(t), "/") && !strings.EqualFold(string(t), string(provider.ResourceGroup))
}

// unregistered reports that the subscription has never used a service, and so
// has none of its resources.
func unregistered(err error) bool {
	return armclient.HasCode(err, "MissingSubscriptionRegistration", "SubscriptionNotRegistered")
}

// scopeOf returns the id to list under: a resource group's, unless name may be a region.
func (p *Provider) scopeOf(ctx context.Context, name string) (string, error) {
	if name = strings.Trim(name, "/"); armclient.CheckGroupName(name) != nil {
		return p.client.Subscription, nil
	}
	if strings.ContainsAny(name, "_-.()") {
		return p.client.Group(name), nil
	}
	regions, err := p.locations(ctx)
	if err != nil && !errors.Is(err, provider.ErrDenied) {
		return "", err
	}
	if slices.ContainsFunc(regions, func(l location) bool { return strings.EqualFold(l.Name, name) }) {
		return p.client.Subscription, nil
	}
	return p.client.Group(name), nil
}

type location struct {
	Name  string `json:"name"`
	Zones []struct {
		Logical string `json:"logicalZone"`
	} `json:"availabilityZoneMappings"`
}

func (p *Provider) locations(ctx context.Context) ([]location, error) {
	return armclient.All[location](ctx, p.client, armclient.Target{Path: p.client.Subscription + "/locations", Version: "2022-12-01"})
}
