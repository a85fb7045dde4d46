package armclient

import (
	"net/url"
	"path"
	"testing"
)

const group = "/subscriptions/s/resourceGroups/G/providers/"

func TestParseID(t *testing.T) {
	for id, want := range map[string]ID{
		group + "Microsoft.Compute/disks/d":                {"G", "Microsoft.Compute/disks", "d"},
		group + "Microsoft.Network/vnets/v/subnets/s":      {"G", "Microsoft.Network/vnets/subnets", "s"},
		group + "Microsoft.A/bs/b/providers/Other.C/ds/d":  {"G", "Other.C/ds", "d"},
		group + "Microsoft.Compute/disks/providers":        {"G", "Microsoft.Compute/disks", "providers"},
		group + "Microsoft.Compute/disks":                  {},
		group + "Microsoft.Compute/disks/":                 {},
		group + "Microsoft.Compute/disks/d/../..":          {},
		"/subscriptions/s/providers/Microsoft.A/bs/b/cs/c": {},
	} {
		if got, err := ParseID(id); got != want || (err == nil) != (want != ID{}) {
			t.Errorf("ParseID(%q) = %+v, %v; want %+v", id, got, err, want)
		}
	}
}

// FuzzParseID checks that a request for an accepted id goes to that id.
func FuzzParseID(f *testing.F) {
	f.Add(group + "Microsoft.Compute/disks/50% #1?")
	f.Add(group + "Microsoft.Compute/disks/..")
	f.Fuzz(func(t *testing.T, id string) {
		if _, err := ParseID(id); err != nil {
			return
		}
		if sent, err := url.Parse(path.Clean(Escape(id))); err != nil || sent.Path != id {
			t.Errorf("%q is sent as %v: %v", id, sent, err)
		}
	})
}

func TestOriginIgnoresTheDefaultPortAndCase(t *testing.T) {
	home := origin(&url.URL{Scheme: "https", Host: "arm.invalid"})
	for link, same := range map[string]bool{
		"https://ARM.invalid:443/next": true, "http://arm.invalid:443": false, "https://arm.invalid:8443": false, "https://arm.invalid.test": false,
	} {
		if parsed, _ := url.Parse(link); (origin(parsed) == home) != same {
			t.Errorf("%s has the origin %s", link, origin(parsed))
		}
	}
}
