package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// Read implements provider.Tagger.
func (p *Provider) Read(ctx context.Context, id string) (provider.Resource, error) {
	if name, ok := p.groupNamed(id); ok {
		return p.readGroup(ctx, name)
	}
	parsed, err := p.parseID(id)
	if err != nil {
		return provider.Resource{}, err
	}
	if k, ok := kindOf(parsed.Type); ok {
		e, err := armclient.Get[envelope[identity]](ctx, p.client, k.at(id))
		e.ID = spelling(id, e.ID)
		return resource(e, e.Properties), err
	}
	version, err := p.versionOf(ctx, parsed.Type)
	if err != nil {
		return provider.Resource{}, err
	}
	e, err := armclient.Get[envelope[struct{}]](ctx, p.client, armclient.Target{Path: id, Version: version})
	e.ID = spelling(id, e.ID)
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
		return "", provider.Setupf("the subscription has no type %q", nativeType)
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

// Write implements provider.Tagger.
func (p *Provider) Write(ctx context.Context, current provider.Resource, change provider.Change) error {
	id, err := p.spelledID(ctx, current)
	if err != nil {
		return err
	}
	patch := func(operation armresources.TagsPatchOperation) func(context.Context, tag.Set) error {
		return func(ctx context.Context, tags tag.Set) error { return p.patchTags(ctx, id, operation, tags) }
	}
	rules, _ := dialect.Named("azure")
	newKeys := slices.DeleteFunc(slices.Clone(change.Add), func(t tag.Tag) bool { return hasKey(current.Tags, t.Key) })
	calls := provider.TagCalls{
		Add:    patch(armresources.TagsPatchOperationMerge),
		Remove: patch(armresources.TagsPatchOperationDelete),
		Shows:  func(ctx context.Context, added tag.Set) (bool, error) { return p.shows(ctx, id, added) },
		Excess: len(current.Tags) + len(newKeys) - rules.ForType(current.TagRules()).MaxTags(),
	}
	deleted := slices.DeleteFunc(slices.Clone(change.Remove), func(t tag.Tag) bool { return hasKey(change.Add, t.Key) })
	return calls.Write(ctx, change.Add, deleted)
}

// shows looks for keys that were just written, which a policy may have dropped.
func (p *Provider) shows(ctx context.Context, id string, added tag.Set) (shown bool, err error) {
	err = p.env.WaitBestEffort(ctx, time.Second, func() (bool, error) {
		now, err := p.Read(ctx, id)
		shown = !slices.ContainsFunc(added, func(t tag.Tag) bool { return !hasKey(now.Tags, t.Key) })
		return shown, err
	})
	return shown, err
}

func hasKey(tags tag.Set, key string) bool {
	return slices.ContainsFunc(tags, func(t tag.Tag) bool { return strings.EqualFold(t.Key, key) })
}

func (p *Provider) patchTags(ctx context.Context, id string, operation armresources.TagsPatchOperation, tags tag.Set) error {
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
