package provider

import "testing"

func TestIdentitiesCompare(t *testing.T) {
	recorded := NewIdentity("vCenter", "AB12", "vc.example.com")
	for now, want := range map[Identity]Match{
		NewIdentity("vCenter", "ab12", "https://VC.example.com:443/ui/"): SameCloud,
		NewIdentity("vCenter", "ab12", "clone.example.com"):              MaybeSameCloud,
		NewIdentity("vCenter", "", "vc.example.com"):                     MaybeSameCloud,
		NewIdentity("vCenter", "cd34", "vc.example.com"):                 OtherCloud,
		{}: MaybeSameCloud,
	} {
		if got := recorded.Compare(now); got != want {
			t.Errorf("%s against %s is %d, want %d", recorded, now, got, want)
		}
	}
}
