package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/spelling"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// fromUser is the source of a tag that Engine.Tag set.
const fromUser tagging.Source = "user"

// TagChange asks for other metadata tags on a deployment's machines and volumes.
type TagChange struct {
	By auth.Principal
	// Resources are names such as "app" or "app[0]". None means all.
	Resources []string
	// Set replaces all the values of its keys, and Remove names keys.
	Set    []tag.Tag
	Remove []string
}

// Tag changes metadata tags, and returns the clouds' warnings about them. If any
// cloud would refuse any resource's new set, nothing changes.
func (e *Engine) Tag(ctx context.Context, id string, c TagChange) (*Deployment, diag.List, error) {
	state, err := e.Current(ctx)
	if err != nil {
		return nil, nil, err
	}
	var warnings diag.List
	d, err := e.amend(ctx, amendment{id, c.By, auth.DeploymentTagged, func(tx *store.Tx, r *deployment.Record, now time.Time) (string, error) {
		if err := requireLive(r, "tagged", store.Provisioning); err != nil {
			return "", err
		}
		resources, err := deployment.DecodeResources(tx.Resources(ctx, id))
		if err != nil {
			return "", err
		}
		changed, problems, err := c.apply(state.Inventory(), r.Project, resources, now)
		if warnings = problems; err != nil || len(changed) == 0 {
			return "", err
		}
		for _, res := range changed {
			if err := res.Save(ctx, tx); err != nil {
				return "", err
			}
		}
		switch {
		case r.ReserveOnly:
		case r.Status == store.Expiring || r.Status == store.Expired:
			r.SetStatus(store.Expiring)
		default:
			r.SetStatus(store.Updating)
		}
		return c.String(), nil
	}})
	return d, warnings, err
}

// apply changes the chosen resources, and returns those that are not as they were.
func (c TagChange) apply(inv *inventory.Inventory, project string, all []*deployment.Resource, now time.Time) ([]*deployment.Resource, diag.List, error) {
	if err := c.check(inv.Project(project)); err != nil {
		return nil, nil, apitypes.Invalid.Wrap(err)
	}
	chosen, err := c.choose(all)
	if err != nil {
		return nil, nil, err
	}
	var changed []*deployment.Resource
	var problems diag.List
	for _, r := range chosen {
		metadata := c.edit(r.Tags.Metadata)
		for _, warning := range c.lookalikes(r.Tags.Metadata) {
			problems.Warningf(diag.Pos{}, "%s: %s", r.Name, warning)
		}
		// A tag that is set again is written again: the cloud may have another value by now.
		if len(c.Set) == 0 && len(metadata) == len(r.Tags.Metadata) {
			continue
		}
		tags, found := r.Retagged(inv, metadata, now, c.Set...)
		for _, problem := range found {
			problem.Message = r.Name + ": " + problem.Message
			problems.Add(problem)
		}
		r.SetTags(tags)
		changed = append(changed, r)
	}
	return changed, problems.Only(diag.Warning), apitypes.Refused.Wrap(problems.Err())
}

func (c TagChange) edit(tags []tagging.Tag) []tagging.Tag {
	metadata := tagging.Metadata{Tags: tags}
	by := tagging.Origin{Source: fromUser}
	for _, key := range c.Remove {
		metadata = metadata.Put(key, by)
	}
	for _, t := range c.Set {
		metadata = metadata.Put(t.Key, by, tag.Set(c.Set).Values(t.Key)...)
	}
	return metadata.Tags
}

// lookalikes warns of the named keys that a resource has only in another spelling.
func (c TagChange) lookalikes(tags []tagging.Tag) (warnings []string) {
	held := tag.Set(tagging.Plain(tags))
	for _, key := range c.keys() {
		at := slices.IndexFunc(held, func(t tag.Tag) bool { return spelling.Bare(t.Key) == spelling.Bare(key) })
		if at >= 0 && !held.HasKey(key) && !slices.Contains(c.keys(), held[at].Key) {
			warnings = append(warnings, fmt.Sprintf("it has the key %q, which differs from %q only in spelling", held[at].Key, key))
		}
	}
	return warnings
}

// keys returns those that the change names.
func (c TagChange) keys() []string {
	keys := slices.Clone(c.Remove)
	for _, t := range c.Set {
		keys = append(keys, t.Key)
	}
	return keys
}

const maxTagChanges = 200

func (c TagChange) check(project *inventory.Project) error {
	var problems diag.List
	refuse := func(format string, args ...any) { problems.Errorf(diag.Pos{}, format, args...) }
	keys := c.keys()
	if len(keys) == 0 || len(keys) > maxTagChanges {
		refuse("give 1 to %d tags to set or keys to remove", maxTagChanges)
		return problems
	}
	for _, key := range keys {
		switch {
		case strings.TrimSpace(key) == "":
			refuse("a tag's key is empty")
		case tag.IsStandard(key):
			refuse("the tag %q cannot be changed: keys that start with %q are tagplane's own", key, tag.StandardPrefix)
		// Some clouds compare keys without their case.
		case slices.ContainsFunc(project.ResourceTags, func(t tag.Tag) bool { return strings.EqualFold(t.Key, key) }):
			refuse("the tag %q cannot be changed: it is among the resourceTags of the project %q", key, project.Name)
		case slices.Contains(c.Remove, key) && tag.Set(c.Set).HasKey(key):
			refuse("the tag %q is both set and removed", key)
		}
	}
	return problems.Err()
}

func (c TagChange) choose(all []*deployment.Resource) ([]*deployment.Resource, error) {
	if len(all) == 0 {
		return nil, apitypes.Refused.Errorf("the deployment has no machine or volume to tag")
	}
	isNamed := func(r *deployment.Resource, name string) bool {
		return r.Name == name || strings.HasPrefix(r.Name, name+"[")
	}
	for _, name := range c.Resources {
		if !slices.ContainsFunc(all, func(r *deployment.Resource) bool { return isNamed(r, name) }) {
			names := make([]string, len(all))
			for i, r := range all {
				names[i] = r.Name
			}
			return nil, apitypes.Invalid.Errorf("the deployment has no machine or volume %q%s", name, suggest.HintOrList(name, names))
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(r *deployment.Resource) bool {
		return len(c.Resources) > 0 && !slices.ContainsFunc(c.Resources, func(name string) bool { return isNamed(r, name) })
	}), nil
}

// String says what the change does.
func (c TagChange) String() string {
	var parts []string
	add := func(verb string, items []string) {
		if len(items) > 0 {
			parts = append(parts, verb+" "+strings.Join(items, ", "))
		}
	}
	add("set", tag.Set(c.Set).Strings())
	add("remove", c.Remove)
	add("on", c.Resources)
	return strings.Join(parts, "; ")
}
