package aws

import (
	"context"
	"fmt"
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
// a load balancer or an Auto Scaling group.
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
			if q.Wants(k.common, k.native) {
				listings = append(listings, k.find(ctx, c.client(region), ""))
			}
		}
	}
	return provider.Chain(listings...)
}

// find is k.list, with the type and the region filled in.
func (k kind) find(ctx context.Context, c *client, id string) provider.Listing {
	return func(yield func([]provider.Resource, error) bool) {
		for page, err := range k.list(ctx, c, id) {
			for i := range page {
				page[i].Type, page[i].NativeType, page[i].Region = k.common, k.native, c.region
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
	resource := local
	if parsed, err := arn.Parse(id); err == nil {
		region, local, resource = parsed.Region, id, parsed.Resource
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
	if err := checkCount(change.Apply(current.Tags)); err != nil {
		return err
	}
	edit := provider.Change{Add: change.Add, Remove: change.Deleted()}
	if err := k.write(ctx, c.client(region), local, edit); err != nil {
		return err
	}
	// Reads trail writes. Whether one was lost is for the caller's own read to say.
	return c.env.WaitBestEffort(ctx, settling, func() (bool, error) {
		now, err := c.Read(ctx, current.ID)
		missing := func(t tag.Tag) bool { return !now.Tags.Has(t) }
		return !slices.ContainsFunc(edit.Remove, now.Tags.Has) && !slices.ContainsFunc(edit.Add, missing), err
	})
}

// checkCount refuses a set before half of a change is made. The tags that AWS
// itself writes do not count.
func checkCount(tags tag.Set) error {
	keys := map[string]bool{}
	for _, t := range tags {
		if !strings.HasPrefix(t.Key, "aws:") {
			keys[t.Key] = true
		}
	}
	if len(keys) > maxTags {
		return provider.Refusef("it would have %d tags, and AWS allows %d", len(keys), maxTags)
	}
	return nil
}

// tagEC2 deletes first, to make room. A tag is deleted only if it still has the value.
func tagEC2(ctx context.Context, c *client, id string, edit provider.Change) error {
	// DeleteTags with no tags would delete them all.
	if len(edit.Remove) > 0 {
		if _, err := c.deleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{id}, Tags: toEC2(edit.Remove)}); err != nil {
			return err
		}
	}
	if len(edit.Add) == 0 {
		return nil
	}
	_, err := c.createTags(ctx, &ec2.CreateTagsInput{Resources: []string{id}, Tags: toEC2(edit.Add)})
	return err
}
