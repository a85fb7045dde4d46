package aria

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

type blueprint struct {
	object
	Content   text   `json:"content"`
	ProjectID text   `json:"projectId"`
	UpdatedAt moment `json:"updatedAt"`
	// Shared lets every project of the organization request it.
	Shared   flag    `json:"requestScopeOrg"`
	Released *amount `json:"totalReleasedVersions"`

	versions []version
}

type version struct {
	ID      text `json:"id"`
	Name    text `json:"name"`
	Version text `json:"version"`
	Status  text `json:"status"`
	Content text `json:"content"`
}

func (v version) base() object { return object{ID: cmp.Or(v.Version, v.ID)} }

func (b blueprint) releasedVersions() []version {
	return slices.DeleteFunc(slices.Clone(b.versions), func(v version) bool {
		return v.Version == "" || v.Status != "" && v.Status.word() != "RELEASED"
	})
}

// blueprintRequest is the only record of a template that was sent with its
// request, or whose draft has been edited since.
type blueprintRequest struct {
	object
	DeploymentID text   `json:"deploymentId"`
	Content      text   `json:"content"`
	Status       text   `json:"status"`
	Failure      text   `json:"failureMessage"`
	CreatedAt    moment `json:"createdAt"`
	Simulate     flag   `json:"simulate"`
	Plan         flag   `json:"plan"`
	Destroy      flag   `json:"destroy"`
}

// latestRequests returns each deployment's last request that ended in a status.
func latestRequests(requests []blueprintRequest, status string) map[text]*blueprintRequest {
	latest := map[text]*blueprintRequest{}
	for i, r := range requests {
		earlier := latest[r.DeploymentID]
		if r.Status.word() == status && !bool(r.Simulate || r.Plan || r.Destroy) && (earlier == nil || r.CreatedAt.After(earlier.CreatedAt.Time)) {
			latest[r.DeploymentID] = &requests[i]
		}
	}
	return latest
}

// origin is the template that a request was made from. With no version, it is the draft.
type origin struct{ blueprint, version, catalogItem text }

const inlineBlueprint = "inline-blueprint"

// newOrigin reads ids that may end in their version, as in ID:1.2.
func newOrigin(blueprint, version, catalogItem, catalogVersion text) origin {
	id, idVersion, _ := strings.Cut(string(blueprint), ":")
	item, itemVersion, _ := strings.Cut(string(catalogItem), ":")
	return origin{text(id), cmp.Or(text(idVersion), version, text(itemVersion), catalogVersion), text(item)}
}

// library holds the texts of templates.
type library struct {
	drafts   map[text]*blueprint
	catalog  map[text]text // a catalog item's blueprint
	versions map[origin]*version
}

func newLibrary(blueprints []blueprint, catalogItems []object) *library {
	l := &library{drafts: map[text]*blueprint{}, catalog: map[text]text{}, versions: map[origin]*version{}}
	for i, b := range blueprints {
		l.drafts[b.ID] = &blueprints[i]
	}
	for _, item := range catalogItems {
		if strings.Contains(string(item.ExternalID), blueprintsRoute) {
			l.catalog[item.ID] = text(path.Base(string(item.ExternalID)))
		}
	}
	return l
}

// originOf puts a catalog item's blueprint in its place.
func (l *library) originOf(from origin) origin {
	return origin{blueprint: cmp.Or(from.blueprint, l.catalog[from.catalogItem]), version: from.version}
}

// want returns the step that reads a version's text, or nil if there is nothing more to read.
func (l *library) want(r *reader, blueprint text, v version) step {
	key := origin{blueprint: blueprint, version: v.Version}
	if v.Version == "" || blueprint == "" || blueprint == inlineBlueprint || l.versions[key] != nil {
		return nil
	}
	if l.versions[key] = &v; v.Content != "" {
		return nil
	}
	return func(ctx context.Context) error {
		return get(r, below(below(blueprintsRoute, blueprint)+"/versions", key.version), &v)(ctx)
	}
}

// needsRequest reports whether only the request can tell what text it was made from.
func (l *library) needsRequest(from origin, at time.Time) bool {
	if from.blueprint == inlineBlueprint {
		return true
	}
	draft := l.drafts[from.blueprint]
	return from.blueprint != "" && from.version == "" && (draft == nil || !at.IsZero() && draft.UpdatedAt.After(at))
}

// textOf returns the text that a request was made from, or else why it is not known.
func (l *library) textOf(from origin, at time.Time, request *blueprintRequest) (content text, unknown string) {
	draft := l.drafts[from.blueprint]
	switch v := l.versions[from]; {
	case v != nil && v.Content != "":
		return v.Content, ""
	case request != nil && request.Content != "":
		return request.Content, ""
	case from.blueprint == "":
		return "", "it was not made from a cloud template"
	case from.blueprint == inlineBlueprint:
		return "", "its template was sent with the request, and Aria no longer has it"
	case from.version != "":
		return "", fmt.Sprintf("version %s of its template is deleted or may not be read", from.version)
	case draft == nil || draft.Content == "":
		return "", "its template is deleted or may not be read"
	case l.needsRequest(from, at):
		return "", "it was made from a draft that has been edited since"
	}
	return draft.Content, ""
}
