package aws

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

const (
	maxTags = 50
	// settling is how long EC2's reads may trail a write.
	settling = 15 * time.Second
)

// List yields each region's resources. An ID is REGION/ID in EC2, and the ARN of
// anything else, after REGION/ if the ARN names no region.
func (c *Cloud) List(ctx context.Context, q provider.Query) provider.Listing {
	regions, err := c.regions(ctx)
	if err != nil {
		return provider.Failed(err)
	}
	if scope := strings.ToLower(q.Scope); slices.Contains(regions, scope) {
		regions = []string{scope}
	}
	var listings []provider.Listing
	for _, region := range regions {
		for _, k := range kinds() {
			if q.Wants(k.common, k.native, k.qualified()) {
				listings = append(listings, k.find(ctx, c.client(region), ""))
			}
		}
		listings = append(listings, c.client(region).listOthers(ctx, q))
	}
	return provider.Chain(listings...)
}

// find is k.list, with the type and the region filled in.
func (k kind) find(ctx context.Context, c *client, id string) provider.Listing {
	return func(yield func([]provider.Resource, error) bool) {
		for page, err := range k.list(ctx, c, id) {
			for i := range page {
				page[i].Region = c.region
				if k.common != "" {
					page[i].Type = k.common
					page[i].NativeType = k.native
					page[i].Alias = k.qualified()
				}
			}
			if err != nil {
				err = fmt.Errorf("%s: %w", c.region, err)
			}
			if !yield(page, err) {
				return
			}
		}
	}
}

// locate splits a resource's ID into its kind, its region and the id that its service knows.
func locate(id string) (k kind, region, local string, err error) {
	region, local, _ = strings.Cut(id, "/")
	if parsed, err := arn.Parse(id); err == nil {
		region = parsed.Region
		local = id
	}
	resource := local
	if parsed, err := arn.Parse(local); err == nil && region != "" {
		if _, described := describedKind(parsed); !described {
			return kind{list: listOther, calls: otherCalls}, region, local, nil
		}
		resource = parsed.Resource
	}
	for _, k := range kinds() {
		if strings.HasPrefix(resource, k.prefix) && region != "" {
			return k, region, local, nil
		}
	}
	return kind{}, "", "", fmt.Errorf("%q is not the id of an AWS resource, such as us-east-1/i-0abc", id)
}

// Read implements provider.Tagger.
func (c *Cloud) Read(ctx context.Context, id string) (provider.Resource, error) {
	k, region, local, err := locate(id)
	if err != nil {
		return provider.Resource{}, err
	}
	resources, err := provider.All(k.find(ctx, c.client(region), local))
	if err != nil {
		return provider.Resource{}, err
	}
	for _, r := range resources {
		if r.ID == id {
			return r, nil
		}
	}
	return provider.Resource{}, fmt.Errorf("%s: %w", id, provider.ErrGone)
}

// Write implements provider.Tagger.
func (c *Cloud) Write(ctx context.Context, current provider.Resource, change provider.Change) error {
	k, region, local, err := locate(current.ID)
	if err != nil {
		return err
	}
	calls, err := k.calls(ctx, c.client(region), local, change)
	if err != nil {
		return err
	}
	calls.Shows = func(ctx context.Context, added tag.Set) (bool, error) { return c.await(ctx, current.ID, added, nil) }
	if err := write(ctx, calls, current.Tags, change); err != nil {
		return err
	}
	// Whether a write was lost is for the caller's own read to say.
	_, err = c.await(ctx, current.ID, change.Add, change.Deleted())
	return err
}

// await gives reads, which trail writes, a moment to show a change, and reports whether they do.
func (c *Cloud) await(ctx context.Context, id string, added, removed tag.Set) (shown bool, err error) {
	err = c.env.WaitBestEffort(ctx, settling, func() (bool, error) {
		now, err := c.Read(ctx, id)
		missing := func(t tag.Tag) bool { return !now.Tags.Has(t) }
		shown = !slices.ContainsFunc(removed, now.Tags.Has) && !slices.ContainsFunc(added, missing)
		return shown, err
	})
	return shown, err
}

// write changes the tags of a resource that holds these now. A set that is too
// big is refused before half of the change is made.
func write(ctx context.Context, calls provider.TagCalls, held tag.Set, change provider.Change) error {
	if err := checkCount(change.Apply(held)); err != nil {
		return err
	}
	calls.Excess = count(slices.Concat(held, change.Add)) - maxTags
	leaving := slices.DeleteFunc(change.Deleted(), func(t tag.Tag) bool { return !held.Has(t) })
	return calls.Write(ctx, change.Add, leaving)
}

func checkCount(tags tag.Set) error {
	if n := count(tags); n > maxTags {
		return provider.Refusef("it would have %d tags, and AWS allows %d", n, maxTags)
	}
	return nil
}

// count leaves out the tags that AWS itself writes, as its limit does.
func count(tags tag.Set) int {
	return len(slices.DeleteFunc(keysOf(tags), func(key string) bool { return strings.HasPrefix(key, "aws:") }))
}

func keysOf(tags tag.Set) []string { return slices.Sorted(maps.Keys(provider.ToMap(tags))) }

// ec2Calls delete a tag only if it still has the value.
func (c *client) ec2Calls(id string) provider.TagCalls {
	return provider.TagCalls{
		Add: func(ctx context.Context, tags tag.Set) error {
			_, err := c.createTags(ctx, &ec2.CreateTagsInput{Resources: []string{id}, Tags: toEC2(tags)})
			return err
		},
		Remove: func(ctx context.Context, tags tag.Set) error {
			_, err := c.deleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{id}, Tags: toEC2(tags)})
			return err
		},
	}
}
