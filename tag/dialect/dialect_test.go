package dialect_test

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

func named(t *testing.T, name string) dialect.Dialect {
	t.Helper()
	name, resourceType, _ := strings.Cut(name, " ")
	d, ok := dialect.Named(name)
	if !ok {
		t.Fatalf("no dialect %q", name)
	}
	return d.ForType(resourceType)
}

// pairs reads "k=v|k=v".
func pairs(text string) []tag.Tag {
	var tags []tag.Tag
	for pair := range strings.SplitSeq(text, "|") {
		key, value, _ := strings.Cut(pair, "=")
		tags = append(tags, tag.Tag{Key: key, Value: value})
	}
	return tags
}

func TestRender(t *testing.T) {
	long := strings.Repeat("é", 70)
	for _, c := range []struct {
		dialect     string
		policy      dialect.Policy
		given, want string
		warnings    int
	}{
		{dialect: "azure", given: "Cost Center=R&D|50%=x", want: "50_=x|Cost_Center=R&D"},
		{dialect: "azure", given: "Env=a|ENV=a", want: "ENV=a"},
		{dialect: "azure", given: "k=1|K=2|k=1", want: "k=1", warnings: 1},
		{dialect: "azure", policy: dialect.Suffix, given: "k=1|k=2|k=2", want: "k=1|k-@k@=2"},
		{dialect: "azure", policy: dialect.Suffix, given: "k=1|k=2|k=3", want: "k=1|k-@k@=2|k-@k=3#1@=3"},
		{dialect: "azure microsoft.network/dnszones/A", given: "1(ö)=1(ö)", want: "____=1(ö)"},
		{dialect: "azure Microsoft.Network/dnsZonesOther", given: "1(ö)=x", want: "1(ö)=x"},
		{dialect: "azure trafficManager", given: "1#a:b=x", want: "__a_b=x"},
		{dialect: "azure vm", given: "Cost Center=R&D|a/b=x", want: "Cost Center=R&D|a_b=x"},
		{dialect: "azure Microsoft.Storage/storageAccounts", given: "Cost Center=1", want: "Cost Center=1"},
		{dialect: "azure Microsoft.Network/frontDoors", given: "Cost Center#=1", want: "Cost Center_=1"},
		{dialect: "azure Microsoft.Network/dnsZones", given: "Cost Center=1", want: "Cost_Center=1"},
		{dialect: "azure trafficManager", given: "Cost Center=1", want: "Cost_Center=1"},
		{dialect: "aws instance", given: "R&D=cron(0 8 * * ?)", want: "R&D=cron(0 8 * * ?)"},
		{dialect: "aws ec2:snapshot", given: "team=R&D", want: "team=R&D"},
		{dialect: "aws loadbalancer", given: "team=R&D", want: "team=R_D", warnings: 1},
		{dialect: "aws " + dialect.InstanceWithMetadataTags, given: "a b/c,d=R&D x/y|_index=1", want: "a_b_c,d=R&D x/y|_index_=1"},
		{dialect: "azure-blob", given: "größe=a@b", want: "gr__e=a_b", warnings: 1},
		{dialect: "aws", given: "größe=a@b|awsome=1", want: "awsome=1|größe=a@b"},
		{dialect: "gcp", given: "_x=日本|Ünï=", want: "x_x=日本|ünï="},
		{dialect: "gcp", given: "k=" + long, want: "k=" + strings.Repeat("é", 54) + "-@" + long + "@", warnings: 1},
		{dialect: "gcp", policy: dialect.Refuse, given: "tagplane.zone=a|tagplane_zone=b", want: "tagplane_zone=a", warnings: 1},
		{
			dialect: "gcp", policy: dialect.Suffix, given: "tagplane_zone=b|tagplane.zone=a",
			want: "tagplane_zone=a|tagplane_zone-@tagplane_zone@=b", warnings: 1,
		},
		{dialect: "kubernetes", given: "Example.COM/A b=-x-|a b/c/d=1", want: "a_b_c_d=1|example.com/A_b=x", warnings: 1},
		{dialect: "kubernetes", given: "日本=東京", want: "@日本@=", warnings: 1},
		{dialect: "vsphere", given: "pci|Env=a|env=b|pci=pci", want: "Env=a|Env=b|pci=pci"},
		{dialect: "nsx", given: strings.Repeat("k", 200) + "|Env=a|env=b", want: "Env=a|env=b|" + strings.Repeat("k", 200) + "="},
	} {
		result, err := named(t, c.dialect).Render(pairs(c.given), dialect.Options{OnCollision: c.policy})
		want := tag.NewSet(pairs(withHashes(c.want))...)
		if err != nil || fmt.Sprint(result.Tags) != fmt.Sprint(want) || len(result.Warnings) != c.warnings {
			t.Errorf("%s %s: got %q, %v, %v; want %q", c.dialect, c.given, result.Tags, result.Warnings, err, want)
		}
	}
}

// withHashes replaces each @text@ by its hash.
func withHashes(text string) string {
	parts := strings.Split(text, "@")
	if len(parts)%2 == 0 {
		return text
	}
	for i := 1; i < len(parts); i += 2 {
		parts[i] = fmt.Sprintf("%.4x", sha256.Sum256([]byte(parts[i])))
	}
	return strings.Join(parts, "")
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ dialect, given, want string }{
		{"aws", "Aws:owner=1", `aws refuses "Aws:owner=1": keys that start with "aws:" are reserved`},
		{"hetzner", "Hetzner.Cloud/x", `hetzner refuses "Hetzner.Cloud/x": keys that start with "hetzner.cloud/" are reserved`},
		{"gcp", "=1", `gcp refuses "=1": a key cannot be empty`},
		{"azure", `a\b=1|a?b=2`, `on azure, "a?b=2" and "a\b=1" share the key "a_b"; rename or remove one of them, or set onCollision`},
	} {
		result, err := named(t, c.dialect).Render(pairs(c.given), dialect.Options{OnCollision: dialect.Refuse})
		if err == nil || err.Error() != c.want || result.Tags != nil {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestTheLimitIsExact(t *testing.T) {
	for _, r := range clouds {
		d := named(t, r.dialect+" "+r.resourceType)
		var tags tag.Set
		for i := range cmp.Or(r.most, 500) + 1 {
			tags = append(tags, tag.Tag{Key: "k" + strconv.Itoa(i), Value: "v"})
		}
		if _, err := d.Render(tags[1:], dialect.Options{}); err != nil {
			t.Errorf("%s: %v", d.Name(), err)
		}
		if _, err := d.Render(tags, dialect.Options{}); (err != nil) != (r.most > 0) {
			t.Errorf("%s with %d tags: %v", d.Name(), len(tags), err)
		}
	}
}

func TestAMisspeltPolicyDropsNoTag(t *testing.T) {
	if result, err := named(t, "azure").Render(pairs("a=1|A=2"), dialect.Options{OnCollision: "Suffix"}); err == nil {
		t.Errorf("got %v", result.Tags)
	}
}

func TestEveryTypeOfAccountHasADialect(t *testing.T) {
	for _, kind := range inventory.AWS.Choices() {
		named(t, string(kind))
	}
}
