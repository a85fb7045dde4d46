package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
	"github.com/tagplane/tagplane/tag"
)

// Read implements provider.Tagger.
func (p *Provider) Read(ctx context.Context, id string) (provider.Resource, error) {
	parsed, err := p.parseID(id)
	if err != nil {
		return provider.Resource{}, err
	}
	if k, ok := kindOf(parsed.Type); ok {
		e, err := armclient.Get[envelope[identity]](ctx, p.client, k.at(id))
		e.ID = id
		return resource(e, e.Properties), err
	}
	version, err := p.versionOf(ctx, parsed.Type)
	if err != nil {
		return provider.Resource{}, err
	}
	e, err := armclient.Get[envelope[struct{}]](ctx, p.client, armclient.Target{Path: id, Version: version})
	e.ID = id
	return resource(e, identity{}), err
}

// parseID keeps a saved plan or a ledger from reaching into another subscription.
func (p *Provider) parseID(id string) (armclient.ID, error) {
	parsed, err := armclient.ParseID(id)
	if err == nil && !p.client.Holds(id) {
		err = fmt.Errorf("%s is not in the subscription of account %q", id, p.account.Name)
	}
	return parsed, err
}

// versionOf asks Azure, once for each service, which API version a type has.
func (p *Provider) versionOf(ctx context.Context, nativeType string) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	nativeType = strings.ToLower(nativeType)
	if p.versions[nativeType] == "" {
		namespace, _, _ := strings.Cut(nativeType, "/")
		service, err := p.client.Providers.Get(ctx, namespace, nil)
		if err != nil {
			return "", armclient.Explain(err)
		}
		for _, t := range service.ResourceTypes {
			if t != nil && t.ResourceType != nil {
				p.versions[namespace+"/"+strings.ToLower(*t.ResourceType)] = bestVersion(t.APIVersions)
			}
		}
	}
	if p.versions[nativeType] == "" {
		return "", fmt.Errorf("the subscription offers no API for the type %s", nativeType)
	}
	return p.versions[nativeType], nil
}

// bestVersion returns the newest that is not a preview, or else the newest.
func bestVersion(versions []*string) string {
	var stable, newest string
	for _, version := range versions {
		if version == nil {
			continue
		}
		if newest = max(newest, *version); len(*version) == len("2006-01-02") {
			stable = max(stable, *version)
		}
	}
	if stable != "" {
		return stable
	}
	return newest
}

// Write implements provider.Tagger. It deletes first, to make room on a
// resource that is at its limit of tags.
func (p *Provider) Write(ctx context.Context, current provider.Resource, change provider.Change) error {
	if _, err := p.parseID(current.ID); err != nil {
		return err
	}
	deleted := slices.DeleteFunc(slices.Clone(change.Remove), func(t tag.Tag) bool { return hasKey(change.Add, t.Key) })
	if err := p.patchTags(ctx, current.ID, armresources.TagsPatchOperationDelete, deleted); err != nil {
		return err
	}
	return p.patchTags(ctx, current.ID, armresources.TagsPatchOperationMerge, change.Add)
}

func hasKey(tags tag.Set, key string) bool {
	return slices.ContainsFunc(tags, func(t tag.Tag) bool { return strings.EqualFold(t.Key, key) })
}

func (p *Provider) patchTags(ctx context.Context, id string, operation armresources.TagsPatchOperation, tags tag.Set) error {
	if len(tags) == 0 {
		return nil
	}
	values := make(map[string]*string, len(tags))
	for _, t := range tags {
		values[t.Key] = &t.Value
	}
	patch := armresources.TagsPatchResource{Operation: &operation, Properties: &armresources.Tags{Tags: values}}
	poller, err := p.client.Tags.BeginUpdateAtScope(ctx, armclient.Escape(id), patch, nil)
	if err == nil {
		return armclient.Wait(ctx, p.client, poller)
	}
	err = armclient.Explain(err)
	answer, ok := errors.AsType[*armclient.Error](err)
	if ok && (answer.Status == http.StatusBadRequest || answer.Code == "ScopeLocked") {
		return provider.Mark(provider.ErrRefused, err)
	}
	return err
}
