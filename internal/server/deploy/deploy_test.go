package deploy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

func TestADeploymentIsItsSimulation(t *testing.T) {
	r := rig(t)
	r.Deploy(reserving("filler", strings.Replace(deploytest.Machine, "flavor:", "count: 2, flavor:", 1)))
	simulated, err := r.Engine.Simulate(t.Context(), deploytest.Request("shop", deploytest.Shop))
	r.Must(err)
	equal(t, "used after simulating", r.Used().Machines, 2)
	detail := r.Show(r.Deploy(deploytest.Request("shop", deploytest.Shop)))

	want, _ := json.MarshalIndent(simulated, "", " ")
	got, _ := json.MarshalIndent(detail.Placement, "", " ")
	recorded := string(got)
	for _, resource := range detail.Resources {
		recorded = strings.ReplaceAll(recorded, resource.Handle.ID, tagging.SimulatedID)
		recorded = strings.ReplaceAll(recorded, "-"+resource.Handle.ID[30:], "-000000")
	}
	equal(t, "document", recorded, string(want))
	mentions(t, recorded, `"compute": "two"`, `"verdict": "chosen"`)
}

// machine is a template of one machine on a network, with more properties and resources.
func machine(properties, resources string) string {
	return fmt.Sprintf(`
inputs: {token: {type: string, encrypted: true, default: hush-hush}}
resources:
  net: {type: Cloud.Network}
  app: {type: Cloud.Machine, properties: {image: ubuntu, %s}}
  %s`, properties, resources)
}

func nic(fields string) string { return `networks: [{network: "${resource.net.id}", ` + fields + `}]` }

func TestWhatCannotBeMadeIsRefusedByNameButCanBeReserved(t *testing.T) {
	r := rig(t, `
accounts: [{name: lab, type: vsphere, regions: [dc2]}]
zones: [{name: lab, region: lab/dc2}]
networks: [{name: dhcp, region: vc/dc1, tags: [dhcp]}]
networkProfiles: [{name: plain, region: vc/dc1, networks: [dhcp]}]`)
	for i, c := range []struct{ template, want string }{
		{machine("", "lb: {type: Cloud.LoadBalancer}"), "shop.yaml:6:3: lb (Cloud.LoadBalancer) cannot be made"},
		{machine("", "sg: {type: Cloud.SecurityGroup}"), "sg (Cloud.SecurityGroup)"},
		{machine("", "own: {type: Cloud.Network, properties: {networkType: private}}"), "does not create a private one"},
		{machine("", "play: {type: Cloud.Ansible}"), "play (Cloud.Ansible)"},
		{machine("", "disk: {type: Cloud.Volume}"), "disk cannot be made: a volume needs a capacityGb"},
		{machine("", "disk: {type: Cloud.Volume, properties: {capacityGb: 1, persistent: 1}}"), "persistent of disk must be true or false"},
		{machine("", "disk: {type: Cloud.Volume, properties: {capacityGb: 1, persistent: ture}}"), "persistent of disk must be"},
		{machine(nic("assignPublicIpAddress: maybe"), ""), "assignPublicIpAddress of app must be"},
		{machine("networks: [{name: lan}]", ""), "names no network of the template"},
		{machine(`networks: [{network: "${resource.n.id}", assignment: static}]`,
			"n: {type: Cloud.Network, properties: {constraints: [dhcp]}}"), `"dhcp" has no ipRanges`},
		{machine(`count: 2, attachedDisks: [{source: "${resource.d.id}"}]`,
			"d: {type: Cloud.Volume, properties: {capacityGb: 1}}"), "attached to both app[0] and app[1]"},
	} {
		_, err := r.Engine.Deploy(t.Context(), deploytest.Request("a", c.template))
		r.Refuses(err, apitypes.Refused, c.want)
		r.Refuses(err, apitypes.Refused, "--reserve-only")
		equal(t, "used", r.Used().Machines, 0)
		id := r.Deploy(reserving(fmt.Sprint(i), c.template))
		r.Step(id, store.Reserved)
		r.Delete(id)
	}
	equal(t, "calls", r.Cloud.Calls(), nil)
}

func TestBadRequestsStoreNothing(t *testing.T) {
	r := rig(t)
	with := func(change func(*deploy.Request)) deploy.Request {
		request := deploytest.Request("a", deploytest.Machine)
		change(&request)
		return request
	}
	invalid := map[string]deploy.Request{
		"needs a name":         deploytest.Request(" ", deploytest.Machine),
		"cannot name":          deploytest.Request("a/b", deploytest.Machine),
		`"a\x00"`:              deploytest.Request("a\x00", deploytest.Machine),
		"at most 80":           deploytest.Request(strings.Repeat("é", 81), deploytest.Machine),
		"shop.yaml:2:1":        deploytest.Request("a", "resources: ["),
		`did you mean "web"`:   with(func(r *deploy.Request) { r.Project = "wbe" }),
		"inputs cannot be":     with(func(r *deploy.Request) { r.Inputs = []byte("{") }),
		"unused":               deploytest.Request("a", "inputs: {unused: {type: string}}"+deploytest.Machine),
		"resource.net.colour":  deploytest.Request("a", machine(`cloudConfig: "${resource.net.colour}"`, "")),
		"the secret key":       deploytest.Request("a", machine(`cloudConfig: "${secret.key}"`, "")),
		"holds no secret":      deploytest.Request("a", machine(`name: "${input.token}"`, "")),
		"made from a secret":   deploytest.Request("a", machine(nic(`address: "${input.token}"`), "")),
		"must be an IP":        deploytest.Request("a", machine(nic("address: 10.0.0"), "")),
		"static or dynamic":    deploytest.Request("a", machine(nic("assignment: statik"), "")),
		"needs an sshKey":      deploytest.Request("a", machine("remoteAccess: {authentication: publicPrivateKey}", "")),
		`authentication "pgp"`: deploytest.Request("a", machine("remoteAccess: {authentication: pgp}", "")),
		"needs an image":       deploytest.Request("a", "resources: {app: {type: Cloud.Machine}}"),
	}
	for want, request := range invalid {
		_, err := r.Engine.Deploy(t.Context(), request)
		if r.Refuses(err, apitypes.Invalid, want); strings.Contains(fmt.Sprint(err), "hush") {
			t.Errorf("%v shows a secret", err)
		}
	}
	_, err := r.Engine.Deploy(t.Context(), deploytest.Request("a", machine(`tags: [{key: ip, value: "${self.address}"}]`, "")))
	r.Refuses(err, apitypes.Refused, "a tag of app")
	page, err := r.Engine.List(t.Context(), deploy.Query{})
	r.Must(err)
	equal(t, "stored", []int{len(page.Items), int(r.Used().Machines)}, []int{0, 0})
}

func TestStaticAddresses(t *testing.T) {
	r := rig(t)
	// The machine that will take any comes first, and must leave the other its wish.
	first := r.Deploy(reserving("a", machine(nic("assignment: static"),
		"zed: {type: Cloud.Machine, properties: {"+nic("address: 10.0.0.10")+`}}
outputs: {at: {value: "${resource.app.address} ${resource.zed.address}"}}`)))
	equal(t, "outputs", string(r.Show(first).Outputs), `{"at":"10.0.0.11 10.0.0.10"}`)

	eleven := reserving("b", machine(nic("address: 10.0.0.11"), ""))
	_, err := r.Engine.Deploy(t.Context(), eleven)
	r.Refuses(err, apitypes.Conflict, `10.0.0.11 of network "lan" is taken`)
	outside, err := r.Engine.Deploy(t.Context(), reserving("b", machine(nic("address: 10.0.0.99"), "")))
	r.Must(err)
	mentions(t, outside.Document.Refused().Error(), "outside the ipRanges")
	equal(t, "used", r.Used().Machines, 2)

	// A replica that saw the address held then sees it change hands in one go.
	other := r.Replica()
	other.Used()
	r.Delete(first)
	r.Deploy(eleven)
	eleven.Name = "c"
	_, err = other.Engine.Deploy(t.Context(), eleven)
	r.Refuses(err, apitypes.Conflict, "is taken")
}

func TestALongChainThatLosesItsRoomIsPlacedAgain(t *testing.T) {
	r := rig(t)
	chain := "resources:\n  m0: {type: Cloud.Machine, properties: {image: ubuntu, cpuCount: 4}}\n"
	for i := range 40 {
		chain += fmt.Sprintf("  m%d: {type: Cloud.Machine, dependsOn: [m%d], properties: {image: ubuntu}}\n", i+1, i)
	}
	overtake := sync.OnceFunc(func() { r.Deploy(reserving("quick", deploytest.Machine)) })
	slow := r.Replica(func(c *deploy.Config) {
		c.Open = func(ctx context.Context, account inventory.Account, env provider.Env) (provider.Provider, error) {
			overtake()
			return r.Cloud.Open(ctx, account, env)
		}
	})
	equal(t, "compute", r.Show(slow.Deploy(deploytest.Request("chain", chain))).Resources[0].Compute, "two")
}

func TestNoRoomIsAnAnswer(t *testing.T) {
	r := rig(t)
	result, err := r.Engine.Deploy(t.Context(), deploytest.Request("a", machine("cpuCount: 5", "")))
	r.Must(err)
	if result.Deployment != nil || result.Document.Status != placement.Failed {
		t.Errorf("got %+v", result)
	}
}

func TestAKeyStandsForOneRequestOfOneRequester(t *testing.T) {
	r := rig(t)
	request := reserving("a", deploytest.Machine)
	request.IdempotencyKey = "k"
	id := r.Deploy(request)
	equal(t, "repeated", r.Replica().Deploy(request), id)
	request.Name = "b"
	_, err := r.Engine.Deploy(t.Context(), request)
	r.Refuses(err, apitypes.Conflict, "another request")
	request.By.Name = "bob"
	r.Deploy(request)
	equal(t, "used", r.Used().Machines, 2)
}

func TestAChangeAndItsAuditEntryStandOrFallTogether(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("a", deploytest.Machine))
	r.Step(id, store.Ready)
	r.Delete(id)
	r.Step(id, store.Deleted)
	entries, err := r.Store.AuditLog(t.Context(), store.AuditFilter{Limit: 9})
	r.Must(err)
	var trail []string
	for _, e := range slices.Backward(entries) {
		trail = append(trail, fmt.Sprint(e.Actor, "|", e.Action, "|", e.Target, "|", e.Detail))
	}
	equal(t, "trail", trail, []string{
		"admin|inventory.apply|revision 1|", "ann|deployment.create|a|from shop", "|deployment.status|a|ready",
		"ann|deployment.delete|a|asked for", "|deployment.status|a|deleted",
	})

	// Requests that share a transaction do not share a failure.
	_, err = r.Store.DB().Pool().Exec(`CREATE TRIGGER refuse BEFORE INSERT ON audit_log WHEN NEW.actor = '0'
		BEGIN SELECT RAISE(ABORT, 'the log is full'); END`)
	r.Must(err)
	var all sync.WaitGroup
	for i := range 40 {
		all.Go(func() {
			request := reserving(fmt.Sprint(i), machine("", ""))
			request.By.Name = fmt.Sprint(i % 2)
			if _, err := r.Engine.Deploy(t.Context(), request); (err != nil) != (i%2 == 0) {
				t.Errorf("request %d: %v", i, err)
			}
		})
	}
	all.Wait()
	equal(t, "used, here and after a restart", []int64{r.Used().Machines, r.Replica().Used().Machines}, []int64{20, 20})
}

func TestAPanicWhileReservingFailsOnlyItsRequest(t *testing.T) {
	r := rig(t)
	err := reservations.New(r.Store).Commit(t.Context(), reservations.Entry{Take: func(context.Context, *reservations.Taker, int64) (store.NewDeployment, error) { panic("a bug") }})
	mentions(t, fmt.Sprint(err), "a bug")
}

func TestListing(t *testing.T) {
	r := rig(t, "projects: [{name: data, zones: [london]}]")
	for _, name := range []string{"web/a", "data/a", "web/b", "web/c"} {
		request := reserving("", deploytest.Machine)
		request.Project, request.Name, _ = strings.Cut(name, "/")
		r.Deploy(request)
	}
	var names []string
	for query := (deploy.Query{Projects: []string{"web"}, Paging: apitypes.Paging{Limit: 2}}); len(names) == 0 || query.Cursor != ""; {
		page, err := r.Engine.List(t.Context(), query)
		r.Must(err)
		for _, d := range page.Items {
			names = append(names, d.Name)
		}
		query.Cursor = page.Next
	}
	equal(t, "names", names, []string{"a", "b", "c"})
	for _, query := range []deploy.Query{
		{Paging: apitypes.Paging{Cursor: "x"}}, {Paging: apitypes.Paging{Limit: -1}}, {Paging: apitypes.Paging{Limit: 1001}}, {Status: "gone"},
	} {
		_, err := r.Engine.List(t.Context(), query)
		r.Refuses(err, apitypes.Invalid, "")
	}
	_, err := r.Engine.Show(t.Context(), "nonsense")
	r.Refuses(err, apitypes.NotFound, "")
}
