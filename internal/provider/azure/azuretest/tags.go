package azuretest

import (
	"errors"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/tag"
)

const tagsSuffix = "/providers/microsoft.resources/tags/default"

type tagsDocument struct {
	Operation  string `json:"operation,omitempty"`
	Properties struct {
		Tags map[string]string `json:"tags"`
	} `json:"properties"`
}

func (f *fault) Error() string { return f.Code }

func (a *ARM) getTags(c call) *fault {
	r, ok := a.find(c.id(tagsSuffix))
	if !ok {
		return notFound(c.id(tagsSuffix))
	}
	var document tagsDocument
	document.Properties.Tags = r.Tags
	providertest.WriteJSON(c.w, http.StatusOK, document)
	return nil
}

// patchTags refuses Replace, which Azure has but which tagplane must never use.
func (a *ARM) patchTags(c call) *fault {
	var patch tagsDocument
	if failure := readJSON(c.Body, &patch); failure != nil {
		return failure
	}
	if patch.Operation != "Merge" && patch.Operation != "Delete" || len(patch.Properties.Tags) == 0 {
		return invalid("InvalidRequestContent", "%q of %d tags is not allowed.", patch.Operation, len(patch.Properties.Tags))
	}
	id := c.id(tagsSuffix)
	if id == strings.ToLower(a.group(Group).ID) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.GroupTags = patch.applyTo(provider.ToMap(provider.FromMap(a.GroupTags)))
		providertest.WriteJSON(c.w, http.StatusOK, patch)
		return nil
	}
	err := a.Update(id, func(r provider.Resource) (tag.Set, error) {
		tags := patch.applyTo(provider.ToMap(r.Tags))
		if failure := checkTags(tags); failure != nil {
			return nil, failure
		}
		return provider.FromMap(tags), nil
	})
	if failure, ok := errors.AsType[*fault](err); ok {
		return failure
	}
	if err != nil {
		return notFound(id)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.begin(c, "", func() *fault { return nil })
	c.w.WriteHeader(http.StatusAccepted)
	return nil
}

// applyTo keeps the spelling that a key already has.
func (d tagsDocument) applyTo(tags map[string]string) map[string]string {
	for key, value := range d.Properties.Tags {
		switch key = spelling(tags, key); {
		case d.Operation == "Merge":
			tags[key] = value
		case value == "" || tags[key] == value:
			delete(tags, key)
		}
	}
	return tags
}

func spelling(tags map[string]string, key string) string {
	for have := range tags {
		if strings.EqualFold(have, key) {
			return have
		}
	}
	return key
}

func checkTags(tags map[string]string) *fault {
	if len(tags) > 50 {
		return invalid("TooManyTags", "A resource can have 50 tags.")
	}
	seen := map[string]bool{}
	for key, value := range tags {
		switch {
		case key == "" || utf8.RuneCountInString(key) > 512 || strings.ContainsAny(key, `<>%&\?/`):
			return invalid("InvalidTagNameCharacters", "The tag name '%s' is not allowed.", key)
		case utf8.RuneCountInString(value) > 256:
			return invalid("InvalidTagValueLength", "The value of '%s' is too long.", key)
		case seen[strings.ToLower(key)]:
			return invalid("DuplicateTagKey", "The tag name '%s' is given twice.", key)
		}
		seen[strings.ToLower(key)] = true
	}
	return nil
}
