package awstest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/tag"
)

type taggingRequest struct {
	ResourceARNList, TagKeys []string
	PaginationToken          string
	Tags                     map[string]string
}

// serveTagging is the Resource Groups Tagging API, which speaks JSON, for buckets.
func (c *Cloud) serveTagging(w http.ResponseWriter, r *http.Request) {
	refuse := func(code string) {
		providertest.WriteJSON(w, http.StatusBadRequest, map[string]string{"__type": code, "Message": "The request was refused."})
	}
	_, action, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	var in taggingRequest
	switch {
	case !c.Admit():
		refuse("ThrottledException")
	case c.FateOf(action) == providertest.Deny:
		refuse("AccessDeniedException")
	case json.NewDecoder(r.Body).Decode(&in) != nil:
		refuse("InvalidParameterException")
	default:
		c.serving.Lock()
		defer c.serving.Unlock()
		if action == "GetResources" {
			providertest.WriteJSON(w, http.StatusOK, c.getResources(in))
		} else {
			providertest.WriteJSON(w, http.StatusOK, c.changeTags(in))
		}
	}
}

// getResources leaves out what has no tags.
func (c *Cloud) getResources(in taggingRequest) map[string]any {
	items, next := c.page("bucket", in.PaginationToken, PageSize)
	if len(in.ResourceARNList) > 0 {
		items = []*item{c.existing(in.ResourceARNList[0])}
		next = ""
	}
	mappings := []map[string]any{}
	for _, it := range items {
		if it == nil || len(c.Tags(key(it.id))) == 0 {
			continue
		}
		var tags []map[string]string
		for _, t := range c.Tags(key(it.id)) {
			tags = append(tags, map[string]string{"Key": t.Key, "Value": t.Value})
		}
		mappings = append(mappings, map[string]any{"ResourceARN": it.id, "Tags": tags})
	}
	return map[string]any{"ResourceTagMappingList": mappings, "PaginationToken": next}
}

// changeTags reports a failure inside a success.
func (c *Cloud) changeTags(in taggingRequest) map[string]any {
	failures := map[string]any{}
	for _, arn := range in.ResourceARNList {
		_, failed := c.write(arn, "NoSuchBucket", func(held tag.Set) (tag.Set, *failure) {
			kept := slices.DeleteFunc(held, func(t tag.Tag) bool { return slices.Contains(in.TagKeys, t.Key) })
			return merge(kept, provider.FromMap(in.Tags))
		})
		if failed != nil {
			failures[arn] = map[string]any{"StatusCode": failed.status, "ErrorCode": failed.code, "ErrorMessage": failed.message}
		}
	}
	return map[string]any{"FailedResourcesMap": failures}
}
