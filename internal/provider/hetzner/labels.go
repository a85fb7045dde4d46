package hetzner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hetznercloud/hcloud-go/v2/hcloud/schema"

	"github.com/tagplane/tagplane/internal/provider"
)

// kind is a type of resource that has labels.
type kind struct {
	native provider.Type // also the field that holds one in an answer
	common provider.Type
	query  string
}

var kinds = []kind{
	{native: "server", common: provider.VM},
	{native: "volume", common: provider.Disk},
	{native: "primary_ip", common: provider.PublicIP},
	{native: "floating_ip", common: provider.PublicIP},
	{native: "network", common: provider.Network},
	{native: "load_balancer", common: provider.LoadBalancer},
	{native: "firewall", common: provider.SecurityGroup},
	{native: "image", query: "&type=snapshot&type=backup"}, // the others are Hetzner's
	{native: "placement_group"},
	{native: "certificate"},
	{native: "ssh_key"},
}

func (k kind) collection() string { return string(k.native) + "s" }

// kindOf reads an id such as servers/42.
func kindOf(id string) (kind, error) {
	collection, number, _ := strings.Cut(id, "/")
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.collection() == collection })
	if _, err := strconv.ParseUint(number, 10, 63); i < 0 || err != nil {
		return kind{}, fmt.Errorf("%q is not the id of a Hetzner resource, such as servers/42", id)
	}
	return kinds[i], nil
}

// labelled is what the kinds have in common.
type labelled struct {
	ID           int64                  `json:"id"`
	Name         string                 `json:"name"`
	Description  string                 `json:"description"`
	Labels       map[string]string      `json:"labels"`
	Location     schema.Location        `json:"location"`
	HomeLocation schema.Location        `json:"home_location"`
	Subnets      []schema.NetworkSubnet `json:"subnets"`
	// A volume and a floating IP name their Server, and a primary IP its Assignee.
	Server   int64 `json:"server"`
	Assignee int64 `json:"assignee_id"`
}

func (k kind) id(number int64) string { return fmt.Sprintf("%s/%d", k.collection(), number) }

func (k kind) resource(item labelled) provider.Resource {
	location := cmp.Or(item.Location, item.HomeLocation)
	if len(item.Subnets) > 0 {
		location.NetworkZone = item.Subnets[0].NetworkZone
	}
	var parent string
	if server := cmp.Or(item.Server, item.Assignee); server != 0 {
		parent = kinds[0].id(server)
	}
	return provider.Resource{
		Parent:     parent,
		ID:         k.id(item.ID),
		Name:       cmp.Or(item.Name, item.Description),
		Type:       cmp.Or(k.common, k.native),
		NativeType: k.native,
		Region:     location.Name,
		Scope:      location.NetworkZone,
		Tags:       provider.FromMap(item.Labels),
	}
}

// List implements provider.Tagger. Sorting by id keeps what is created meanwhile
// from shifting the pages.
func (p *Provider) List(ctx context.Context, q provider.Query) provider.Listing {
	var listings []provider.Listing
	for _, k := range kinds {
		if q.Wants(k.common, k.native) {
			listings = append(listings, provider.Resources(pages[labelled](ctx, p.reader, k.collection(), "&sort=id"+k.query),
				func(item labelled) (provider.Resource, bool) { return k.resource(item), true }))
		}
	}
	return provider.Chain(listings...)
}

// Read implements provider.Tagger.
func (p *Provider) Read(ctx context.Context, id string) (provider.Resource, error) {
	k, err := kindOf(id)
	if err != nil {
		return provider.Resource{}, err
	}
	fields, _, err := p.reader.call(ctx, http.MethodGet, id, nil)
	if err != nil {
		return provider.Resource{}, err
	}
	item, err := decode[labelled](fields, string(k.native))
	return k.resource(item), err
}

// Write implements provider.Tagger. The API has no precondition, so after any
// pause the labels are read again before they are replaced.
func (p *Provider) Write(ctx context.Context, current provider.Resource, change provider.Change) error {
	if _, err := kindOf(current.ID); err != nil {
		return err
	}
	body, err := json.Marshal(map[string]map[string]string{"labels": provider.ToMap(change.Apply(current.Tags))})
	if err != nil {
		return err
	}
	// Reading takes the first request that comes free, so a pause must earn several.
	paused := false
	return p.env.Retry(ctx, 8*time.Second, func() (again bool, err error) {
		if paused {
			if now, err := p.Read(ctx, current.ID); err != nil || !slices.Equal(now.Tags, current.Tags) {
				return false, cmp.Or(err, provider.ErrConflict)
			}
		}
		_, _, err = p.writer.call(ctx, http.MethodPut, current.ID, body)
		paused = errors.Is(err, provider.ErrThrottled)
		return paused, err
	})
}
