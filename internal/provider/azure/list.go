package azure

import (
	"cmp"
	"context"
	"errors"
	"iter"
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
}

// resource lower-cases ids: Azure spells one id differently from API to API.
func resource[Properties any](e envelope[Properties], who identity) provider.Resource {
	id, _ := armclient.ParseID(e.ID) // what lies in no group has no Scope
	r := provider.Resource{
		ID:          strings.ToLower(e.ID),
		Name:        e.Name,
		Type:        provider.Type(cmp.Or(e.Type, id.Type)),
		Region:      regionName(e.Location),
		Scope:       strings.ToLower(id.Group),
		Parent:      strings.ToLower(who.ScaleSet.ID),
		Tags:        provider.FromMap(e.Tags),
		Incarnation: cmp.Or(who.VMID, who.UniqueID, who.ResourceGUID),
	}
	r.NativeType = r.Type
	if k, ok := kindOf(string(r.Type)); ok {
		r.Type, r.NativeType = k.common, provider.Type(k.native)
	}
	return r
}

var errStop = errors.New("the caller has had enough")

// List implements provider.Tagger. It never filters by tag, since Azure then
// leaves the tags out.
func (p *Provider) List(ctx context.Context, q provider.Query) iter.Seq2[[]provider.Resource, error] {
	return func(yield func([]provider.Resource, error) bool) {
		err := p.list(ctx, q, func(page []provider.Resource) error {
			if len(page) > 0 && !yield(page, nil) {
				return errStop
			}
			return nil
		})
		// A group that does not exist holds nothing, like any scope that matches nothing.
		if err != nil && !errors.Is(err, errStop) && !armclient.HasCode(err, "ResourceGroupNotFound") {
			yield(nil, err)
		}
	}
}

// list asks each known kind's own API, which is never behind and tells a
// resource from an earlier one of the same name. Only other types come from the
// general list, which is a cache.
func (p *Provider) list(ctx context.Context, q provider.Query, emit sink) error {
	scope, err := p.scopeOf(ctx, q.Scope)
	if err != nil {
		return err
	}
	wanted := slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return !q.Wants(k.common, provider.Type(k.native)) })
	if len(q.Types) == 0 || slices.ContainsFunc(q.Types, isOtherType) {
		if err := p.listOthers(ctx, scope, emit); err != nil {
			return err
		}
	}
	for _, k := range wanted {
		err := emitPages(armclient.Pages[envelope[identity]](ctx, p.client, k.in(scope)), emit,
			func(e envelope[identity]) (provider.Resource, bool) { return resource(e, e.Properties), true })
		// "Everything" means everything that these credentials can see.
		if unseen := len(q.Types) == 0 && errors.Is(err, provider.ErrDenied); err != nil && !unseen && !unregistered(err) {
			return err
		}
	}
	return nil
}

func (p *Provider) listOthers(ctx context.Context, scope string, emit sink) error {
	target := armclient.Target{Path: scope + "/resources", Version: armclient.ResourcesVersion}
	return emitPages(armclient.Pages[envelope[struct{}]](ctx, p.client, target), emit,
		func(e envelope[struct{}]) (provider.Resource, bool) {
			if _, known := kindOf(e.Type); known {
				return provider.Resource{}, false
			}
			return resource(e, identity{}), true
		})
}

// sink takes a page of resources.
type sink func([]provider.Resource) error

func emitPages[T any](pages iter.Seq2[[]T, error], emit sink, convert func(T) (provider.Resource, bool)) error {
	for page, err := range pages {
		if err != nil {
			return err
		}
		resources := make([]provider.Resource, 0, len(page))
		for _, item := range page {
			if r, ok := convert(item); ok {
				resources = append(resources, r)
			}
		}
		if err := emit(resources); err != nil {
			return err
		}
	}
	return nil
}

func isOtherType(t provider.Type) bool {
	_, known := kindOf(string(t))
	return !known && strings.Contains(string(t), "/")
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
