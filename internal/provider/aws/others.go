package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	tagging "github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi"
	taggingtypes "github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// The types that have no kind go through the Resource Groups Tagging API, under
// its names for them: SERVICE:TYPE.

// typeOf returns the tagging API's name for what an ARN names, and the resource's own.
func typeOf(a arn.ARN) (_ provider.Type, name string) {
	resource := strings.TrimPrefix(a.Resource, "/")
	if at := strings.IndexAny(resource, "/:"); at >= 0 {
		return provider.Type(a.Service + ":" + resource[:at]), resource[at+1:]
	}
	// The ARNs of these services hold a name alone.
	sole := map[string]string{"s3": "bucket", "sqs": "queue", "sns": "topic", "codecommit": "repository", "codepipeline": "pipeline"}
	return provider.Type(a.Service + ":" + cmp.Or(sole[a.Service], "resource")), resource
}

// qualified is the tagging API's name for the kind.
func (k kind) qualified() provider.Type {
	switch k.common {
	case provider.LoadBalancer:
		return "elasticloadbalancing:loadbalancer"
	case provider.ScaleSet:
		return "autoscaling:autoScalingGroup"
	}
	return "ec2:" + k.native
}

// describedKind returns the kind whose own call lists what an ARN names.
func describedKind(a arn.ARN) (kind, bool) {
	name, rest := typeOf(a)
	for _, k := range kinds() {
		classic := k.common == provider.LoadBalancer && !strings.Contains(rest, "/")
		if k.qualified() == name && !classic {
			return k, true
		}
	}
	return kind{}, false
}

// servicesOf returns the services of the types that only the tagging API lists.
func servicesOf(types []provider.Type) (services []string) {
	for _, t := range types {
		whole := func(k kind) bool {
			return k.common != provider.LoadBalancer && strings.EqualFold(string(k.qualified()), string(t))
		}
		if service, _, ok := strings.Cut(strings.ToLower(string(t)), ":"); ok && !slices.ContainsFunc(kinds(), whole) {
			services = append(services, service)
		}
	}
	slices.Sort(services)
	return slices.Compact(services)
}

// listOthers lists the types that have no kind. A query for everything means all
// that the credentials and the endpoint serve, so there a refusal is only a gap.
func (c *client) listOthers(ctx context.Context, q provider.Query) provider.Listing {
	const what = "types other than those of EC2, load balancers and Auto Scaling"
	services := servicesOf(q.Types)
	if len(q.Types) > 0 && len(services) == 0 {
		return provider.Chain()
	}
	in := &tagging.GetResourcesInput{ResourceTypeFilters: services, ResourcesPerPage: new(int32(100))}
	return func(yield func([]provider.Resource, error) bool) {
		for page, err := range provider.Resources(c.mappings(ctx, in), c.otherResource) {
			if len(q.Types) == 0 && isUnserved(err) {
				q.Report(provider.Gap{What: what, Reason: err.Error()})
				return
			}
			if err != nil {
				err = fmt.Errorf("%s: %w", c.region, err)
			}
			if !yield(page, err) || err != nil {
				return
			}
		}
		q.Report(provider.Gap{What: what, Reason: "AWS's tagging API does not list those that never had a tag", Inherent: true})
	}
}

// isUnserved reports whether asking again would be refused again.
func isUnserved(err error) bool {
	if answer, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return answer.HTTPStatusCode() < http.StatusTooManyRequests || answer.HTTPStatusCode() == http.StatusNotImplemented
	}
	return errors.Is(err, provider.ErrDenied) || errors.Is(err, provider.ErrRefused)
}

func (c *client) mappings(ctx context.Context, in *tagging.GetResourcesInput) iter.Seq2[[]taggingtypes.ResourceTagMapping, error] {
	return pages(ctx, c.getResources, in, &in.PaginationToken,
		func(out *tagging.GetResourcesOutput) ([]taggingtypes.ResourceTagMapping, *string) {
			return out.ResourceTagMappingList, out.PaginationToken
		})
}

// otherResource reports false for what a kind lists.
func (c *client) otherResource(mapping taggingtypes.ResourceTagMapping) (provider.Resource, bool) {
	parsed, err := arn.Parse(text(mapping.ResourceARN))
	if _, described := describedKind(parsed); err != nil || described {
		return provider.Resource{}, false
	}
	r := provider.Resource{ID: text(mapping.ResourceARN), Region: c.region}
	if parsed.Region != c.region {
		r.ID = c.region + "/" + r.ID
	}
	r.Type, r.Name = typeOf(parsed)
	r.NativeType = r.Type
	for _, t := range mapping.Tags {
		r.Tags = append(r.Tags, tag.Tag{Key: text(t.Key), Value: text(t.Value)})
	}
	r.Tags = tag.NewSet(r.Tags...)
	return r, true
}

// listOther yields one resource. The API answers alike for one that has no tags
// and one that does not exist, so it is taken to have none: only a write can tell.
func listOther(ctx context.Context, c *client, id string) provider.Listing {
	found := taggingtypes.ResourceTagMapping{ResourceARN: &id}
	all, err := provider.All(c.mappings(ctx, &tagging.GetResourcesInput{ResourceARNList: []string{id}}))
	if at := slices.IndexFunc(all, func(m taggingtypes.ResourceTagMapping) bool { return text(m.ResourceARN) == id }); at >= 0 {
		found = all[at]
	}
	r, _ := c.otherResource(found) // locate has seen that no kind lists it
	return func(yield func([]provider.Resource, error) bool) { yield([]provider.Resource{r}, err) }
}

func otherCalls(_ context.Context, c *client, id string, _ provider.Change) (provider.TagCalls, error) {
	return provider.TagCalls{
		Add: func(ctx context.Context, tags tag.Set) error {
			out, err := c.tagResources(ctx, &tagging.TagResourcesInput{ResourceARNList: []string{id}, Tags: provider.ToMap(tags)})
			if err != nil {
				return err
			}
			return failureIn("TagResources", out.FailedResourcesMap)
		},
		Remove: func(ctx context.Context, tags tag.Set) error {
			out, err := c.untagResources(ctx, &tagging.UntagResourcesInput{ResourceARNList: []string{id}, TagKeys: keysOf(tags)})
			if err != nil {
				return err
			}
			return failureIn("UntagResources", out.FailedResourcesMap)
		},
	}, nil
}

// failureIn returns the failure that the tagging API reports inside a success.
func failureIn(operation string, failed map[string]taggingtypes.FailureInfo) error {
	for _, failure := range failed {
		answer := &apiError{operation, string(failure.ErrorCode), text(failure.ErrorMessage)}
		switch kind := kindOf(answer.code); {
		case kind != nil && !errors.Is(kind, provider.ErrGone): // a read would not bear it out
			return provider.Mark(kind, answer)
		case failure.StatusCode < http.StatusInternalServerError:
			return provider.Mark(provider.ErrRefused, answer)
		default:
			return answer
		}
	}
	return nil
}
