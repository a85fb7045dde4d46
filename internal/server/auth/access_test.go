package auth

import "testing"

func TestAGrantAsPeopleTypeIt(t *testing.T) {
	if got, err := ParseGrant(" Member : Web "); err != nil || got != (Grant{Member, "Web"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzGrant(f *testing.F) {
	for _, seed := range []string{"admin", "admin:web", "member:a:b", "viewer:*", "member:", "viewer:a:"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		grant, err := ParseGrant(text)
		if err != nil {
			return
		}
		if again, err := ParseGrant(grant.String()); err != nil || again != grant {
			t.Errorf("%q reads back as %q, %v", grant, again, err)
		}
		grants, other := Grants{grant}, grant.Project+"x"
		if grant.Role != Admin && (grants.IsAdmin() || grant.Project != AllProjects && grants.Sees(other)) {
			t.Errorf("%q allows more than it names", text)
		}
	})
}
