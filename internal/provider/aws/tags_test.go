package aws_test

import (
	"fmt"
	"path"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/aws"
	"github.com/tagplane/tagplane/internal/provider/aws/awstest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

var tags = providertest.Tags

func start(t *testing.T) (*awstest.Cloud, *aws.Cloud) {
	t.Helper()
	fake := awstest.Start(t)
	return fake, open(t, fake.Account, fake.Env)
}

func open(t *testing.T, account inventory.Account, env provider.Env) *aws.Cloud {
	t.Helper()
	cloud, err := aws.Open(t.Context(), account, env)
	must(t, err)
	t.Cleanup(func() { cloud.Close() })
	return cloud
}

var must = providertest.Must

func list(t *testing.T, cloud *aws.Cloud, types ...provider.Type) (found []provider.Resource) {
	t.Helper()
	for page, err := range cloud.List(t.Context(), provider.Query{Types: types}) {
		must(t, err)
		found = append(found, page...)
	}
	return found
}

func write(t *testing.T, cloud *aws.Cloud, id string, change provider.Change) error {
	t.Helper()
	current, err := cloud.Read(t.Context(), id)
	must(t, err)
	return cloud.Write(t.Context(), current, change)
}

// making is a fake whose Create makes one kind of resource.
type making struct {
	*awstest.Cloud
	kind string
}

func (m making) Create(name string, tags tag.Set) string { return m.Add(m.kind, name, tags) }

func TestContract(t *testing.T) {
	for _, c := range []struct {
		kind     string
		common   provider.Type
		pageSize int
	}{
		{"instance", provider.VM, awstest.PageSize},
		{"loadbalancer", provider.LoadBalancer, awstest.BalancerPageSize},
		{"auto-scaling-group", provider.ScaleSet, awstest.PageSize},
	} {
		t.Run(c.kind, func(t *testing.T) {
			providertest.Run(t, func(t *testing.T) providertest.Subject {
				fake, cloud := start(t)
				return providertest.Subject{
					Provider: cloud, Fake: making{fake, c.kind}, Cloud: inventory.AWS, Type: c.common, PageSize: c.pageSize,
				}
			})
		})
	}
}

func TestEveryKindIsListedReadAndTagged(t *testing.T) {
	fake := awstest.Start(t)
	fake.Account.Regions = nil
	cloud := open(t, fake.Account, fake.Env)
	for _, kind := range []string{"instance", "volume", "network-interface", "elastic-ip", "loadbalancer", "auto-scaling-group"} {
		fake.Add(kind, "one", nil)
	}
	fake.SetField(fake.Create("terminated", nil), "state", "terminated")
	var types []provider.Type
	for _, r := range list(t, cloud) {
		types = append(types, r.Type)
		must(t, write(t, cloud, r.ID, provider.Change{Add: tags("owner:us")}))
		providertest.WantTags(t, fake, r.ID, append(r.Tags.Strings(), "owner:us")...)
	}
	const want = "[vm disk nic publicIP network network vpc securityGroup loadBalancer scaleSet]"
	if got := fmt.Sprint(types); got != want {
		t.Errorf("listed %s, want %s", got, want)
	}
}

func TestDeletingSparesAValueThatHasChanged(t *testing.T) {
	fake, cloud := start(t)
	id := fake.Create("web", tags("flag"))
	fake.BeforeWrite(func() { fake.SetTag(id, tag.Tag{Key: "flag", Value: "theirs"}) })
	must(t, write(t, cloud, id, provider.Change{Remove: tags("flag")}))
	providertest.WantTags(t, fake, id, "flag:theirs")
}

func TestAFullSetCanSwapButNotGrow(t *testing.T) {
	fake, cloud := start(t)
	var held []string
	for i := range 50 {
		held = append(held, fmt.Sprint("k", i))
	}
	id := fake.Create("web", append(tags(held...), tag.Tag{Key: "aws:cloudformation:stack-name", Value: "s"}))
	err := write(t, cloud, id, provider.Change{Remove: tags("k0"), Add: tags("a", "b")})
	providertest.WantError(t, err, provider.ErrRefused, "51 tags")
	if fake.Writes() > 0 {
		t.Error("half of the change was made")
	}
	must(t, write(t, cloud, id, provider.Change{Remove: tags("k0"), Add: tags("a")}))
}

func TestAGroupsTagKeepsItsPropagation(t *testing.T) {
	fake, cloud := start(t)
	id := fake.Add("auto-scaling-group", "workers", tags("env:dev"))
	fake.SetField(id, "propagate env", "true")
	must(t, write(t, cloud, id, provider.Change{Remove: tags("env:dev"), Add: tags("env:prod", "new:x")}))
	if old, added := fake.Field(id, "propagate env"), fake.Field(id, "propagate new"); old != "true" || added != "false" {
		t.Errorf("the old key propagates: %s; the new one: %s", old, added)
	}
}

func TestALoadBalancerThatVanishesHidesNoOther(t *testing.T) {
	fake, cloud := start(t)
	var last string
	for i := range 5 {
		last = fake.Add("loadbalancer", fmt.Sprint("lb", i), tags("a:b"))
	}
	fake.Decide(func(action string) providertest.Fate {
		if action == "DescribeTags" {
			fake.Delete(last)
		}
		return providertest.Serve
	})
	if found := list(t, cloud, provider.LoadBalancer); len(found) != 4 {
		t.Errorf("listed %v", found)
	}
}

func TestWrongSettings(t *testing.T) {
	fake := awstest.Start(t)
	_, err := aws.Open(t.Context(), fake.Account, providertest.Env(nil))
	providertest.WantError(t, err, provider.ErrSetup, "FAKE_AWS_KEY")
	env := providertest.Env(map[string]string{"FAKE_AWS_KEY": "mistyped", "FAKE_AWS_SECRET": "x"})
	_, err = open(t, fake.Account, env).Discover(t.Context())
	providertest.WantError(t, err, provider.ErrUnauthenticated, "AuthFailure")
}

func TestDiscover(t *testing.T) {
	fake, cloud := start(t)
	fake.Create("theirs", nil)
	fake.SetField(fake.Create("gone", nil), "state", "terminated")
	ours := fake.Create("ours", tags("tagplane.id:42"))
	fake.Add("security-group", "web", tags("sg:web"))
	fake.SetField(fake.Add("security-group", "without-subnets", nil), "vpc-id", "vpc-empty")
	fake.SetField(fake.Add("security-group", "far", nil), "vpc-id", "vpc-far")
	far := fake.Add("subnet", "far", tags("Name:far"))
	fake.SetField(far, "vpc-id", "vpc-far")
	fake.SetField(ours, "subnet-id", path.Base(far))
	fake.SetField(far, "cidr", "10.1.0.0/24")
	fake.Decide(func(action string) providertest.Fate {
		if action == "DescribeLoadBalancers" {
			return providertest.Deny
		}
		return providertest.Serve
	})
	inv, err := cloud.Discover(t.Context())
	must(t, err)
	var got []string
	for _, c := range inv.Computes {
		got = append(got, fmt.Sprintln(c.Region, c.Name, c.Used, c.Managed))
	}
	for _, n := range inv.Networks {
		got = append(got, fmt.Sprintln(n.Name, n.CIDR, *n.FreeIPs, n.Computes, n.ExternalTags))
	}
	for _, g := range inv.SecurityGroups {
		got = append(got, fmt.Sprintln(g.Name, g.Networks, g.ExternalTags))
	}
	for _, m := range inv.Machines {
		got = append(got, fmt.Sprintln(m.Compute, m.Size, m.Networks, m.Tags))
	}
	got = append(got, fmt.Sprintln(inv.NetworkProfiles[0].Name, inv.NetworkProfiles[0].Networks, inv.NotImported), fmt.Sprintln(inv.Flavors[0].Name, inv.Flavors[0].Size))
	want := []string{
		"aws/us-east-1 us-east-1a {2 {4 4096 0}} [42]\n", "aws/us-east-1 us-east-1b {0 {0 0 0}} []\n",
		"app-a 10.0.0.0/24 251 [us-east-1a] [Name:app-a aws.vpc:vpc-00000001 aws.zone:us-east-1a]\n",
		"app-b 10.0.1.0/24 251 [us-east-1b] [Name:app-b aws.vpc:vpc-00000001 aws.zone:us-east-1b]\n",
		"far 10.1.0.0/24 251 [us-east-1a] [Name:far aws.vpc:vpc-far aws.zone:us-east-1a]\n",
		"web-sg-00000004 [app-a app-b] [aws.vpc:vpc-00000001]\n", "web-sg-00000008 [app-a app-b] [aws.vpc:vpc-00000001 sg:web]\n",
		"far [far] [aws.vpc:vpc-far]\n",
		"us-east-1a {2 2048 0} [] []\n", "us-east-1a {2 2048 0} [far] [tagplane.id:42]\n",
		"main [app-a app-b] [loadBalancers]\n", "t3.small {2 2048 0}\n",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func numbered(n int, more ...string) []string {
	for i := range n {
		more = append(more, fmt.Sprint("k", i))
	}
	return more
}

func TestARefusedWriteLosesNoTag(t *testing.T) {
	for _, kind := range []string{"instance", "loadbalancer", "auto-scaling-group", "bucket"} {
		for _, others := range []int{0, 49} {
			fake, cloud := start(t)
			held := numbered(others, "Env:prod")
			id := fake.Add(kind, "one", tags(held...))
			err := write(t, cloud, id, provider.Change{Remove: tags("Env:prod"), Add: tag.Set{{Key: "aws:env", Value: "prod"}}})
			providertest.WantError(t, err, provider.ErrRefused, "not valid")
			providertest.WantTags(t, fake, id, held...)
		}
	}
}

func TestAGroupsTagPropagatesAfterARenameAndAnUndo(t *testing.T) {
	fake, cloud := start(t)
	id := fake.Add("auto-scaling-group", "workers", tags("Env:dev", "old:x"))
	fake.SetField(id, "propagate Env", "true")
	fake.SetField(id, "propagate old", "true")
	h := providertest.NewHarness(t, fake.Account, cloud)
	run := h.Sync(h.Rules("{owner: a, rules: [{account: aws, select: {types: [scaleSet]}, rename: [{from: Env, to: env}], remove: old}]}")).Run
	fake.SetField(id, "propagate Env", "")
	fake.SetField(id, "propagate old", "")
	h.Undo(run.ID)
	for _, key := range []string{"env", "Env", "old"} {
		if got := fake.Field(id, "propagate "+key); got != "true" {
			t.Errorf("%s propagates: %s", key, got)
		}
	}
}

func TestOtherTypesGoThroughTheTaggingAPI(t *testing.T) {
	fake, cloud := start(t)
	for i := range 2 * awstest.PageSize {
		fake.Add("bucket", fmt.Sprint("b", i), tags("Env:prod"))
	}
	fake.Add("bucket", "never-tagged", nil)
	var gaps []provider.Gap
	q := provider.Query{Types: []provider.Type{"s3:bucket"}, OnGap: func(gap provider.Gap) { gaps = append(gaps, gap) }}
	found, err := provider.All(cloud.List(t.Context(), q))
	if err != nil || len(found) != 2*awstest.PageSize || !q.Matches(found[0]) || found[0].Name != "b0" || len(gaps) != 1 || !gaps[0].Inherent {
		t.Fatalf("listed %v with the gaps %v, %v", found, gaps, err)
	}
	id := found[0].ID
	must(t, write(t, cloud, id, provider.Change{Remove: tags("Env:prod")}))
	must(t, write(t, cloud, id, provider.Change{Add: tags("env:prod")}))
	providertest.WantTags(t, fake, id, "env:prod")

	fake.Decide(func(action string) providertest.Fate {
		return map[string]providertest.Fate{"GetResources": providertest.Deny}[action]
	})
	_, err = provider.All(cloud.List(t.Context(), q))
	providertest.WantError(t, err, provider.ErrDenied, "GetResources")
	q.Types = nil
	if found, err := provider.All(cloud.List(t.Context(), q)); err != nil || len(found) == 0 || len(gaps) != 2 || gaps[1].Inherent {
		t.Errorf("listed %v with the gaps %v, %v", found, gaps, err)
	}
}
