//go:build e2e

package deploy_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/clouds"
	"github.com/tagplane/tagplane/internal/provider/discover"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// shop puts a database with a volume on one compute, and two web servers on another.
const shop = `
resources:
  back: {type: Cloud.Network, properties: {constraints: [{tag: "net:back"}]}}
  front: {type: Cloud.Network, properties: {constraints: [{tag: "net:front"}]}}
  data: {type: Cloud.Volume, properties: {capacityGb: 2, tags: [{key: backup, value: daily}]}}
  db:
    type: Cloud.Machine
    properties:
      flavor: small
      image: linux
      constraints: [{tag: "tier:data"}]
      tags: [{key: role, value: db}, {key: "owner?", value: "r&d"}]
      attachedDisks: [{source: "${resource.data.id}"}]
      networks: [{network: "${resource.back.id}", assignment: static}]
      remoteAccess: &access {authentication: publicPrivateKey, username: ops, sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA test}
  web:
    type: Cloud.Machine
    properties:
      count: 2
      flavor: small
      image: linux
      constraints: [{tag: "tier:web"}]
      tags: [{key: role, value: web}]
      cloudConfig: "runcmd: [connect ${resource.db.address}]"
      networks: [{network: "${resource.front.id}"}]
      remoteAccess: *access
`

const project = `
org: acme
projects: [{name: web, zones: [main], resourceTags: {cost-center: "42"}}]
hooks: [{name: size, topic: compute.allocation.pre, script: 'tags = {size: inputProperties.customProperties.flavor}'}]
` + deploytest.Leases

// sighting is a machine as its cloud's own API shows it.
type sighting struct {
	Compute string
	// Tags has vSphere's custom attributes too.
	Tags tag.Set
	On   bool
}

// site is a cloud to deploy to.
type site struct {
	account inventory.Account
	env     provider.Env
	dialect string
	// written is the part of the inventory that an import cannot know.
	written string
	more    []string
	// look returns every machine there is, by name.
	look func() map[string]sighting
}

func (s site) rig(t *testing.T, db storetest.Database) *deploytest.Rig {
	r := deploytest.New(t, db, func(c *deploy.Config) {
		c.Open, c.Env, c.AccountFiles = clouds.Open, s.env, filepath.Dir(t.TempDir())
	})
	s.importInto(t, r)
	return r
}

func (s site) importInto(t *testing.T, r *deploytest.Rig) {
	t.Helper()
	inv, err := discover.Importer{Open: clouds.Open, Env: s.env}.Account(t.Context(), s.account, nil)
	r.Must(err)
	imported, err := discover.File(inv)
	r.Must(err)
	r.Apply(append([]string{string(imported), s.written, project}, s.more...)...)
}

// promised is what a simulation showed, with the real ids in place of its stand-in.
func (s site) promised(simulated *report.Document, detail *deploy.Detail, on bool, extra ...tag.Tag) map[string]sighting {
	machines := map[string]sighting{}
	for _, made := range detail.Resources {
		at := slices.IndexFunc(simulated.Resources, func(r report.Resource) bool { return r.Name == made.Name })
		shown := simulated.Resources[at]
		if shown.Compute == "" {
			continue
		}
		tags := tag.Union(shown.CloudTags[s.dialect], extra)
		if s.dialect == "vsphere" {
			tags = tag.Union(tags, shown.StandardTags)
		}
		tags[slices.Index(tags, tag.Tag{Key: provider.IDKey, Value: tagging.SimulatedID})].Value = made.Handle.ID
		machines[made.Handle.Name] = sighting{shown.Compute, tags, on}
	}
	return machines
}

// live takes a deployment from its simulation to the end of its lease.
func (s site) live(t *testing.T) {
	r := s.rig(t, storetest.SQLite(t))
	simulated, err := r.Engine.Simulate(t.Context(), deploytest.Request("shop", shop))
	r.Must(err)
	r.Start()
	id := r.Deploy(deploytest.Request("shop", shop))
	detail := r.Await(id, store.Ready)
	check := func(when string, want map[string]sighting) {
		t.Helper()
		if diff := cmp.Diff(want, s.look(), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("%s (-want +got):\n%s", when, diff)
		}
	}
	want := s.promised(simulated, detail, true)
	if db := want[detail.Resources[1].Handle.Name]; len(want) != 3 || !db.Tags.Has(tag.Tag{Key: "size", Value: "small"}) {
		t.Fatalf("the simulation shows %v", want)
	}
	check("deployed", want)

	s.importInto(t, r)
	if used := r.Used(); used.Machines != 3 {
		t.Errorf("after another import, %+v is used", used)
	}

	added := tag.Tag{Key: "env", Value: "prod"}
	_, _, err = r.Engine.Tag(t.Context(), id, deploy.TagChange{Set: []tag.Tag{added}})
	r.Must(err)
	r.Await(id, store.Ready)
	check("tagged", s.promised(simulated, detail, true, added))

	r.Clock.Advance(30 * deploytest.Day)
	r.Await(id, store.Expired)
	check("expired", s.promised(simulated, detail, false, added))

	r.Clock.Advance(7 * deploytest.Day)
	r.Await(id, store.Deleted)
	check("after the grace period", nil)
	if used := r.Used(); used.Machines != 0 {
		t.Errorf("%+v is still used", used)
	}
}
