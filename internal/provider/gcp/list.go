package gcp

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
)

// object has the fields that tagplane reads, of any kind of resource.
type object struct {
	ID               string            `json:"id"`
	Name             string            `json:"name"`
	SelfLink         string            `json:"selfLink"`
	Status           string            `json:"status"`
	Labels           map[string]string `json:"labels"`
	LabelFingerprint string            `json:"labelFingerprint"`

	Users             []string `json:"users"`       // of a disk or an address
	AddressType       string   `json:"addressType"` // of an address
	MachineType       string   `json:"machineType"` // of an instance
	GuestAccelerators []struct {
		Count int64 `json:"acceleratorCount"`
	} `json:"guestAccelerators"`
	CPU          int64 `json:"guestCpus"` // of a machine type
	MemoryMB     int64 `json:"memoryMb"`
	Accelerators []struct {
		Count int64 `json:"guestAcceleratorCount"`
	} `json:"accelerators"`
	Deprecated struct {
		State string `json:"state"`
	} `json:"deprecated"`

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
	return provider.Pages(func(token string) ([]object, string, error) {
		query := url.Values{"maxResults": {"500"}}
		if token != "" {
			query.Set("pageToken", token)
		}
		answer, err := p.page(ctx, collection, query)
		return answer.Items, answer.Next, err
	})
}

type page[Items any] struct {
	Items        Items    `json:"items"`
	Next         string   `json:"nextPageToken"`
	Unreachables []string `json:"unreachables"`
}

// scoped is one zone or region of an aggregated page. It has the list that was
// asked for or, with nothing on this page, none.
type scoped struct {
	Instances, Disks, DiskTypes, Addresses, ForwardingRules, Subnetworks []object
}

func (p *Project) page(ctx context.Context, collection string, query url.Values) (flat page[[]object], err error) {
	if !strings.HasPrefix(collection, "aggregated/") {
		err = p.call(ctx, http.MethodGet, collection+"?"+query.Encode(), nil, &flat)
		return flat, err
	}
	var answer page[map[string]scoped]
	if err := p.call(ctx, http.MethodGet, collection+"?includeAllScopes=true&"+query.Encode(), nil, &answer); err != nil {
		return flat, err
	}
	if len(answer.Unreachables) > 0 {
		return flat, fmt.Errorf("listing %s: Google cannot reach %s", collection, strings.Join(answer.Unreachables, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(answer.Items)) {
		s := answer.Items[name]
		for _, list := range [][]object{s.Instances, s.Disks, s.DiskTypes, s.Addresses, s.ForwardingRules, s.Subnetworks} {
			flat.Items = append(flat.Items, list...)
		}
	}
	flat.Next = answer.Next
	return flat, nil
}
