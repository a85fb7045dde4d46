package storage

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azblob "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
	"github.com/tagplane/tagplane/internal/provider/azure/blob"
)

// blobs is a blob.Container.
type blobs struct{ client *container.Client }

func (c blobs) List(ctx context.Context, prefix string, visit func(blob.Blob)) error {
	pager := c.client.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{
		Prefix:  &prefix,
		Include: container.ListBlobsInclude{Snapshots: true},
	})
	// A blob's snapshots are listed beside it, but perhaps on another page.
	var current blob.Blob
	flush := func() {
		if current.ETag != "" {
			visit(current)
		}
	}
	for pager.More() {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return explain(err)
		}
		for _, item := range value(page.Segment).BlobItems {
			if name := value(item.Name); name != current.Name {
				flush()
				current = blob.Blob{Name: name}
			}
			if value(item.Snapshot) != "" {
				current.Snapshots++
				continue
			}
			properties := value(item.Properties)
			current.Type = blob.Type(value(properties.BlobType))
			current.Bytes = value(properties.ContentLength)
			current.Written = value(properties.LastModified).UTC()
			if current.ETag = strings.Trim(string(value(properties.ETag)), `"`); current.ETag == "" {
				return fmt.Errorf("%q is listed without an ETag, so it cannot be deleted safely", current.Name)
			}
		}
	}
	flush()
	return nil
}

func (c blobs) Delete(ctx context.Context, b blob.Blob) error {
	_, err := c.client.NewBlobClient(b.Name).Delete(ctx, &azblob.DeleteOptions{
		DeleteSnapshots:  new(azblob.DeleteSnapshotsOptionTypeInclude),
		AccessConditions: onlyIf(azblob.ModifiedAccessConditions{IfMatch: etag(b)}),
	})
	return c.explainFor(ctx, b, err)
}

func (c blobs) Tags(ctx context.Context, b blob.Blob) (map[string]string, error) {
	answer, err := c.client.NewBlobClient(b.Name).GetTags(ctx, &azblob.GetTagsOptions{
		BlobAccessConditions: onlyIf(azblob.ModifiedAccessConditions{IfMatch: etag(b)}),
	})
	if err != nil {
		return nil, c.explainFor(ctx, b, err)
	}
	tags := map[string]string{}
	for _, t := range answer.BlobTagSet {
		tags[value(t.Key)] = value(t.Value)
	}
	return tags, nil
}

func (c blobs) ReplaceTags(ctx context.Context, b blob.Blob, old, tags map[string]string) error {
	_, err := c.client.NewBlobClient(b.Name).SetTags(ctx, tags, &azblob.SetTagsOptions{
		AccessConditions:             onlyIf(azblob.ModifiedAccessConditions{IfTags: hasTags(old)}),
		BlobModifiedAccessConditions: &azblob.BlobModifiedAccessConditions{IfMatch: etag(b)},
	})
	return c.explainFor(ctx, b, err)
}

func onlyIf(conditions azblob.ModifiedAccessConditions) *azblob.AccessConditions {
	return &azblob.AccessConditions{ModifiedAccessConditions: &conditions}
}

// hasTags returns the condition that a blob has all of tags, or nil for none.
// No quote can occur in a blob's tags.
func hasTags(tags map[string]string) *string {
	var clauses []string
	for _, t := range provider.FromMap(tags) {
		clauses = append(clauses, `"`+t.Key+`" = '`+t.Value+`'`)
	}
	if len(clauses) == 0 {
		return nil
	}
	return new(strings.Join(clauses, " AND "))
}

func etag(b blob.Blob) *azcore.ETag { return new(azcore.ETag(`"` + b.ETag + `"`)) }

func value[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// explainFor asks after the blob when a condition fails, since that is also the
// answer for a blob that is gone.
func (c blobs) explainFor(ctx context.Context, b blob.Blob, err error) error {
	if err = explain(err); !errors.Is(err, blob.ErrChanged) {
		return err
	}
	if _, lookErr := c.client.NewBlobClient(b.Name).GetProperties(ctx, nil); lookErr != nil {
		return explain(lookErr)
	}
	return err
}

func explain(err error) error {
	err = armclient.Explain(err)
	for code, kind := range map[string]error{
		"ContainerNotFound":           blob.ErrNoContainer,
		"BlobNotFound":                blob.ErrNotFound,
		"ConditionNotMet":             blob.ErrChanged,
		"BlobImmutableDueToPolicy":    blob.ErrImmutable,
		"BlobImmutableDueToLegalHold": blob.ErrLegalHold,
	} {
		if armclient.HasCode(err, code) {
			return provider.Mark(kind, err)
		}
	}
	return err
}
