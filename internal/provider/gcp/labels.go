package gcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/rest"
)

// kind is a kind of resource that has labels.
type kind struct {
	collection     string
	common, native provider.Type
}

func kinds() []kind {
	return []kind{
		{"aggregated/instances", provider.VM, "instance"},
		{"aggregated/disks", provider.Disk, "disk"},
		{"aggregated/addresses", provider.PublicIP, "address"},
		{"aggregated/forwardingRules", provider.LoadBalancer, "forwardingRule"},
		{"global/snapshots", "snapshot", "snapshot"},
		{"global/images", "image", "image"},
	}
}

func (k kind) resource(o object) provider.Resource {
	r := provider.Resource{
		ID: withinProject(o.SelfLink), Name: o.Name, Type: k.common, NativeType: k.native,
		Tags: provider.FromMap(o.Labels), Version: o.LabelFingerprint, Incarnation: o.ID,
	}
	r.Region, r.Scope = o.location()
	if len(o.Users) == 1 && path.Base(path.Dir(o.Users[0])) == "instances" {
		r.Parent = withinProject(o.Users[0])
	}
	if o.AddressType == "INTERNAL" {
		r.Type = k.native
	}
	return r
}

// List implements provider.Tagger.
func (p *Project) List(ctx context.Context, q provider.Query) provider.Listing {
	var listings []provider.Listing
	for _, k := range kinds() {
		if q.Wants(k.common, k.native) {
			listings = append(listings, provider.Resources(p.pages(ctx, k.collection), func(o object) (provider.Resource, bool) {
				r := k.resource(o)
				return r, r.Region == "" || p.covers(r.Region)
			}))
		}
	}
	return provider.Chain(listings...)
}

func (p *Project) covers(region string) bool {
	return len(p.account.Regions) == 0 || slices.Contains(p.account.Regions, region)
}

// Read implements provider.Tagger.
func (p *Project) Read(ctx context.Context, id string) (provider.Resource, error) {
	for _, k := range kinds() {
		if path.Base(path.Dir(id)) == path.Base(k.collection) && fs.ValidPath(id) && !strings.ContainsAny(id, "?#%") {
			var o object
			err := p.call(ctx, http.MethodGet, id, nil, &o)
			return k.resource(o), err
		}
	}
	return provider.Resource{}, fmt.Errorf("%q is not the path of a resource with labels", id)
}

// Write implements provider.Tagger. The API replaces all labels, under a fingerprint.
func (p *Project) Write(ctx context.Context, current provider.Resource, change provider.Change) error {
	request := struct {
		Labels      map[string]string `json:"labels"`
		Fingerprint string            `json:"labelFingerprint"`
	}{provider.ToMap(change.Apply(current.Tags)), current.Version}
	var op operation
	if err := p.call(ctx, http.MethodPost, current.ID+"/setLabels", request, &op); err != nil {
		return rest.MarkInvalid(err)
	}
	link := withinProject(op.SelfLink)
	err := p.env.Await(ctx, "the operation "+link, 5*time.Minute, func() (done bool, err error) {
		if op.Status != "DONE" {
			err = p.call(ctx, http.MethodGet, link, nil, &op)
		}
		return op.Status == "DONE", err
	})
	if err != nil && ctx.Err() == nil {
		// Its kind is dropped: being refused a look at the operation refuses no write.
		return fmt.Errorf("the labels were sent, but %s", err.Error())
	}
	return cmp.Or(err, op.failure())
}

// operation is a write in progress.
type operation struct {
	SelfLink   string  `json:"selfLink"`
	Status     string  `json:"status"`
	HTTPStatus int     `json:"httpErrorStatusCode"`
	Error      failure `json:"error"`
}

func (op operation) failure() error {
	var errs []error
	for _, c := range op.Error.Errors {
		errs = append(errs, errors.New(c.Message))
	}
	return provider.MarkStatus(op.HTTPStatus, errors.Join(errs...))
}
