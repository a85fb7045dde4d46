package awstest

import (
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

func tagsIn(form url.Values, list string) (tags tag.Set) {
	for _, prefix := range members(form, list) {
		tags = append(tags, tag.Tag{Key: form.Get(prefix + ".Key"), Value: form.Get(prefix + ".Value")})
	}
	return tags
}

// merge gives each of the added keys its one value, within the limits.
func merge(held, added tag.Set) (tag.Set, *failure) {
	for i, t := range added {
		if t.Key == "" || strings.HasPrefix(strings.ToLower(t.Key), "aws:") || added[:i].HasKey(t.Key) ||
			utf8.RuneCountInString(t.Key) > 128 || utf8.RuneCountInString(t.Value) > 256 {
			return nil, invalid("InvalidParameterValue", "The tag %q is not valid", t.Key)
		}
	}
	tags := append(slices.DeleteFunc(held, func(t tag.Tag) bool { return added.HasKey(t.Key) }), added...)
	own := slices.DeleteFunc(slices.Clone(tags), func(t tag.Tag) bool { return strings.HasPrefix(t.Key, "aws:") })
	if len(own) > 50 {
		return nil, invalid("TagLimitExceeded", "The maximum number of Tags for a resource has been reached.")
	}
	return tags, nil
}

// write is one tag write. It lets go of the fake meanwhile, for BeforeWrite to use.
func (c *Cloud) write(id, notFound string, edit func(tag.Set) (tag.Set, *failure)) (string, *failure) {
	gone := invalid(notFound, "The ID '%s' does not exist", id)
	if it := c.items[id]; it != nil && it.late > 0 {
		it.late--
		return "", gone
	}
	c.serving.Unlock()
	defer c.serving.Lock()
	err := c.Update(key(id), func(r provider.Resource) (tag.Set, error) {
		tags, failed := edit(r.Tags)
		if failed != nil {
			return nil, failed
		}
		return tags, nil
	})
	if errors.Is(err, provider.ErrGone) {
		return "", gone
	}
	failed, _ := errors.AsType[*failure](err)
	return "", failed
}

func (c *Cloud) createTags(form url.Values) (string, *failure) {
	if !form.Has("Tag.1.Key") {
		return "", invalid("MissingParameter", "The request must contain the parameter tagSet")
	}
	if it := c.items[form.Get("ResourceId.1")]; it != nil && it.fields["metadata tags"] == "enabled" {
		for _, t := range tagsIn(form, "Tag") {
			if strings.ContainsAny(t.Key, "/ ") {
				return "", invalid("InvalidParameterValue", "'%s' is not a valid tag key", t.Key)
			}
		}
	}
	return c.write(form.Get("ResourceId.1"), "InvalidInstanceID.NotFound", func(held tag.Set) (tag.Set, *failure) {
		return merge(held, tagsIn(form, "Tag"))
	})
}

// deleteTags deletes every tag if none is named, and any value if none is given.
func (c *Cloud) deleteTags(form url.Values) (string, *failure) {
	named := members(form, "Tag")
	return c.write(form.Get("ResourceId.1"), "InvalidInstanceID.NotFound", func(held tag.Set) (tag.Set, *failure) {
		return slices.DeleteFunc(held, func(t tag.Tag) bool {
			return len(named) == 0 || slices.ContainsFunc(named, func(p string) bool {
				return form.Get(p+".Key") == t.Key && (!form.Has(p+".Value") || form.Get(p+".Value") == t.Value)
			})
		}), nil
	})
}

func (c *Cloud) memberTags(it *item) string {
	var tags []string
	for _, t := range c.Tags(it.id) {
		propagates := leaf("PropagateAtLaunch", strconv.FormatBool(it.fields["propagate "+t.Key] == "true"))
		tags = append(tags, element("member", leaf("Key", t.Key), leaf("Value", t.Value), propagates))
	}
	return element("Tags", tags...)
}

// BalancerPageSize is more than the load balancers whose tags one call returns.
const BalancerPageSize = 22

func (c *Cloud) describeBalancers(form url.Values) (string, *failure) {
	items, next := c.page("loadbalancer", form.Get("Marker"), BalancerPageSize)
	if arn := form.Get("LoadBalancerArns.member.1"); arn != "" {
		if items, next = []*item{c.existing(arn)}, ""; items[0] == nil {
			return "", invalid("LoadBalancerNotFound", "One or more load balancers not found")
		}
	}
	var entries []string
	for _, it := range items {
		entries = append(entries, element("member", leaf("LoadBalancerArn", it.id), leaf("LoadBalancerName", it.fields["name"])))
	}
	return element("LoadBalancers", entries...) + leaf("NextMarker", next), nil
}

func (c *Cloud) describeBalancerTags(form url.Values) (string, *failure) {
	arns := values(form, "ResourceArns.member")
	if len(arns) > 20 {
		return "", invalid("ValidationError", "Member must have length less than or equal to 20")
	}
	var entries []string
	for _, arn := range arns {
		it := c.existing(arn)
		if it == nil {
			return "", invalid("LoadBalancerNotFound", "One or more load balancers not found")
		}
		entries = append(entries, element("member", leaf("ResourceArn", arn), c.memberTags(it)))
	}
	return element("TagDescriptions", entries...), nil
}

func (c *Cloud) addBalancerTags(form url.Values) (string, *failure) {
	return c.write(form.Get("ResourceArns.member.1"), "LoadBalancerNotFound", func(held tag.Set) (tag.Set, *failure) {
		return merge(held, tagsIn(form, "Tags.member"))
	})
}

func (c *Cloud) removeBalancerTags(form url.Values) (string, *failure) {
	keys := values(form, "TagKeys.member")
	return c.write(form.Get("ResourceArns.member.1"), "LoadBalancerNotFound", func(held tag.Set) (tag.Set, *failure) {
		return slices.DeleteFunc(held, func(t tag.Tag) bool { return slices.Contains(keys, t.Key) }), nil
	})
}

// group returns the Auto Scaling group of a name, or nil.
func (c *Cloud) group(name string) *item {
	groups, _ := c.page("auto-scaling-group", "", -1)
	if at := slices.IndexFunc(groups, func(it *item) bool { return it.fields["name"] == name }); at >= 0 {
		return groups[at]
	}
	return nil
}

func (c *Cloud) describeGroups(form url.Values) (string, *failure) {
	items, next := c.page("auto-scaling-group", form.Get("NextToken"), PageSize)
	if name := form.Get("AutoScalingGroupNames.member.1"); name != "" {
		items = []*item{c.group(name)}
		next = ""
	}
	var entries []string
	for _, it := range items {
		if it != nil {
			entries = append(entries, element("member",
				leaf("AutoScalingGroupARN", it.id), leaf("AutoScalingGroupName", it.fields["name"]), c.memberTags(it)))
		}
	}
	return element("AutoScalingGroups", entries...) + leaf("NextToken", next), nil
}

func (c *Cloud) setGroupTags(form url.Values) (string, *failure) {
	group := c.group(form.Get("Tags.member.1.ResourceId"))
	if group == nil {
		return "", invalid("ValidationError", "group does not exist")
	}
	for _, prefix := range members(form, "Tags.member") {
		group.fields["propagate "+form.Get(prefix+".Key")] = form.Get(prefix + ".PropagateAtLaunch")
	}
	return c.write(group.id, "ValidationError", func(held tag.Set) (tag.Set, *failure) {
		return merge(held, tagsIn(form, "Tags.member"))
	})
}

func (c *Cloud) deleteGroupTags(form url.Values) (string, *failure) {
	group := c.group(form.Get("Tags.member.1.ResourceId"))
	if group == nil {
		return "", invalid("ValidationError", "group does not exist")
	}
	return c.write(group.id, "ValidationError", func(held tag.Set) (tag.Set, *failure) {
		return slices.DeleteFunc(held, tagsIn(form, "Tags.member").Has), nil
	})
}
