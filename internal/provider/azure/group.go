package azure

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
)

// groupNamed reports whether id is that of one of the subscription's resource groups.
func (p *Provider) groupNamed(id string) (name string, ok bool) {
	name, ok = strings.CutPrefix(strings.ToLower(id), strings.ToLower(p.client.Group("")))
	return name, ok && armclient.CheckGroupName(name) == nil
}

func (p *Provider) readGroup(ctx context.Context, name string) (provider.Resource, error) {
	id := p.client.Group(name)
	e, err := armclient.Get[envelope[struct{}]](ctx, p.client, armclient.Target{Path: id, Version: armclient.ResourcesVersion})
	e.ID = spelling(id, e.ID)
	return groupResource(e), err
}

func (p *Provider) listGroups(ctx context.Context) provider.Listing {
	target := armclient.Target{Path: p.client.Subscription + "/resourcegroups", Version: armclient.ResourcesVersion}
	return provider.Resources(armclient.Pages[envelope[struct{}]](ctx, p.client, target),
		func(e envelope[struct{}]) (provider.Resource, bool) { return groupResource(e), true })
}

func groupResource(e envelope[struct{}]) provider.Resource {
	return provider.Resource{
		ID: strings.ToLower(e.ID), SpelledID: e.ID, Name: e.Name, Type: provider.ResourceGroup, NativeType: provider.ResourceGroup,
		Region: regionName(e.Location), Scope: strings.ToLower(e.Name), Tags: provider.FromMap(e.Tags),
	}
}

// spelling returns an id as Azure answered it, if the answer is that id.
func spelling(asked, answered string) string {
	if strings.EqualFold(asked, answered) {
		return answered
	}
	return asked
}

// spelledID returns the id to write with. Azure keeps the spelling of the last
// write, so a lower-cased id would change the names that bills and Terraform see.
// Some services answer with the spelling that they were asked in; the resource's
// own name and its group's are the truth.
func (p *Provider) spelledID(ctx context.Context, r provider.Resource) (string, error) {
	id := cmp.Or(r.SpelledID, r.ID)
	if name, ok := p.groupNamed(id); ok {
		return p.client.Group(spelling(name, r.Name)), nil
	}
	parsed, err := p.parseID(id)
	if err != nil {
		return "", err
	}
	parts := strings.Split(id, "/")
	const groupsAt, groupAt, namespaceAt, typeAt = 3, 4, 6, 7
	parts[groupsAt] = "resourceGroups"
	if parsed.Group == strings.ToLower(parsed.Group) {
		if parts[groupAt], err = p.spelledGroup(ctx, parsed.Group); err != nil {
			return "", err
		}
	}
	if namespace, name, _ := strings.Cut(string(r.NativeType), "/"); len(parts) == typeAt+2 {
		parts[namespaceAt] = spelling(parts[namespaceAt], namespace)
		parts[typeAt] = spelling(parts[typeAt], name)
	}
	parts[len(parts)-1] = spelling(parsed.Name, r.Name)
	return strings.Join(parts, "/"), nil
}

// spelledGroup asks once for each group. One that may not be read keeps the spelling given.
func (p *Provider) spelledGroup(ctx context.Context, name string) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.groups[name] == "" {
		group, err := p.readGroup(ctx, name)
		answer, answered := errors.AsType[*armclient.Error](err)
		if err != nil && (!answered || answer.Status >= http.StatusTooManyRequests) {
			return "", err
		}
		p.groups[name] = spelling(name, group.Name)
	}
	return p.groups[name], nil
}
