package server_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/discover"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/servertest"
	"github.com/tagplane/tagplane/inventory"
)

// busyCloud has one compute of four processors, of which some are used.
type busyCloud struct {
	provider.Provider
	used int64
}

func (busyCloud) Close() error { return nil }

func (c busyCloud) Discover(context.Context) (*inventory.Inventory, error) {
	return inventory.Parse(inventory.File{Name: "found.yaml", Data: fmt.Appendf(nil, `
accounts: [{name: vc, type: vsphere, regions: [dc1]}]
computes: [{name: one, region: vc/dc1, capacity: {cpu: 4}, used: {machines: %d, cpu: %[1]d}}]`, c.used)})
}

func TestApplyKeepsTheUseThatTheServerImported(t *testing.T) {
	const written = `
accounts: [{name: vc, type: vsphere, regions: [dc1]}]
computes: [{name: one, region: vc/dc1, tags: [gold]}]
zones: [{name: london, region: vc/dc1}]
flavors: [{name: small, region: vc/dc1, cpu: 1, memoryMB: 1024}]
images: [{name: ubuntu, region: vc/dc1, image: ubuntu-24}]
projects: [{name: web, zones: [london]}]
`
	importOf := func(used int64) apitypes.File {
		found, err := busyCloud{used: used}.Discover(t.Context())
		providertest.Must(t, err)
		text, err := discover.File(found)
		providertest.Must(t, err)
		return apitypes.File{Name: "vc.yaml", Text: string(text)}
	}
	edited := importOf(1)
	edited.Text += "org: acme\n"
	for name, c := range map[string]struct {
		before, after []apitypes.File
		fits          bool
	}{
		"no import of their own":   {nil, nil, false},
		"their older import":       {[]apitypes.File{importOf(1)}, []apitypes.File{importOf(1)}, false},
		"their older one, edited":  {[]apitypes.File{importOf(1)}, []apitypes.File{edited}, false},
		"their newer import holds": {[]apitypes.File{importOf(1)}, []apitypes.File{importOf(2)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var config server.Config
			config.Control.Engine.Open = func(context.Context, inventory.Account, provider.Env) (provider.Provider, error) {
				return busyCloud{used: 4}, nil
			}
			s, ctx := servertest.Start(t, config), t.Context()
			apply := func(files []apitypes.File, comment string) {
				inv := servertest.Inventory(written + comment)
				inv.Files = append(inv.Files, files...)
				_, err := s.Admin.Apply(ctx, apitypes.Application{Inventory: inv})
				s.Must(err)
			}
			apply(c.before, "")
			for i := range 2 {
				if got := s.Do(servertest.AdminToken, "POST /v1/inventory/accounts/vc/import", ""); got.Status != 200 {
					t.Fatal(got.Body)
				}
				apply(c.after, fmt.Sprint("# edit ", i))
				if !slices.Equal(c.before, c.after) {
					break
				}
			}
			_, err := s.Admin.Deploy(ctx, apitypes.Order{ReserveOnly: true, Request: apitypes.Request{Template: deploytest.Machine, Deployment: "a"}})
			if (err == nil) != c.fits {
				t.Errorf("reserving gave %v", err)
			}
		})
	}
}
