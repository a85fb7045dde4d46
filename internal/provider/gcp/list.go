package gcp

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// object has the fields that tagplane reads, of any kind of resource.
type object struct {
	ID               string            `json:"id"`
	Name             string            `json:"name"`
	SelfLink         string            `json:"selfLink"`
	Status           string            `json:"status"`
	Labels           map[string]string `json:"labels"`
	LabelFingerprint string            `json:"labelFingerprint"`

	AddressType       string `json:"addressType"` // of an address
	MachineType       string `json:"machineType"` // of an instance
	GuestAccelerators []struct {
		Count int64 `json:"acceleratorCount"`
	} `json:"guestAccelerators"`
	Network string `json:"network"` // of a subnet
	CIDR    string `json:"ipCidrRange"`
	Gateway string `json:"gatewayAddress"`
	Purpose string `json:"purpose"`
}

// withinProject returns the path of a link below its project, as in
// zones/europe-west3-a/instances/web.
func withinProject(link string) string {
	_, rest, _ := strings.Cut(link, "projects/")
	_, rest, _ = strings.Cut(rest, "/")
	return rest
}

// location returns where an object is. Either may be empty.
func (o object) location() (region, zone string) {
	level, rest, _ := strings.Cut(withinProject(o.SelfLink), "/")
	name, _, _ := strings.Cut(rest, "/")
	switch level {
	case "zones":
		return name[:max(strings.LastIndexByte(name, '-'), 0)], name
	case "regions":
		return name, ""
	}
	return "", ""
}

// pages yields a collection such as global/images, or aggregated/disks for those
// of every zone and region.
func (p *Project) pages(ctx context.Context, collection string) iter.Seq2[[]object, error] {
	query := url.Values{"maxResults": {"500"}}
	if strings.HasPrefix(collection, "aggregated/") {
		query.Set("includeAllScopes", "true")
	}
	return func(yield func([]object, error) bool) {
		for query := maps.Clone(query); ; {
			var answer page
			var objects []object
			err := p.call(ctx, http.MethodGet, collection+"?"+query.Encode(), nil, &answer)
			if err == nil {
				objects, err = answer.objects(collection)
			}
			if err == nil && answer.Next != "" && answer.Next == query.Get("pageToken") {
				err = fmt.Errorf("listing %s: the pages go round in a circle", collection)
			}
			if !yield(objects, err) || err != nil || answer.Next == "" {
				return
			}
			query.Set("pageToken", answer.Next)
		}
	}
}

func (p *Project) all(ctx context.Context, collection string) (objects []object, err error) {
	for page, err := range p.pages(ctx, collection) {
		if err != nil {
			return nil, err
		}
		objects = append(objects, page...)
	}
	return objects, nil
}

type page struct {
	// Items is a list or, in an aggregated page, a map by scope.
	Items        json.RawMessage `json:"items"`
	Next         string          `json:"nextPageToken"`
	Unreachables []string        `json:"unreachables"`
}

func (a page) objects(collection string) (objects []object, err error) {
	switch {
	case len(a.Unreachables) > 0:
		return nil, fmt.Errorf("listing %s: Google cannot reach %s", collection, strings.Join(a.Unreachables, ", "))
	case len(a.Items) == 0:
		return nil, nil
	case !strings.HasPrefix(collection, "aggregated/"):
		err = json.Unmarshal(a.Items, &objects)
		return objects, err
	}
	var scopes map[string]map[string]json.RawMessage
	if err := json.Unmarshal(a.Items, &scopes); err != nil {
		return nil, err
	}
	for _, scope := range slices.Sorted(maps.Keys(scopes)) {
		var found []object
		// A scope with nothing on this page has only a warning.
		if list := scopes[scope][path.Base(collection)]; list != nil {
			if err := json.Unmarshal(list, &found); err != nil {
				return nil, err
			}
		}
		objects = append(objects, found...)
	}
	return objects, nil
}
