// Package auth says who someone is and what they may do, and describes tokens
// and the audit log. It stores nothing and enforces nothing: control does both.
package auth

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Role is what a grant allows.
type Role string

// The roles. Each may do all that those after it may.
const (
	// Admin may do everything, in every project.
	Admin Role = "admin"
	// Member deploys, and changes deployments and templates.
	Member Role = "member"
	// Viewer reads, simulates and lints.
	Viewer Role = "viewer"
)

// AllProjects stands for every project, present and future.
const AllProjects = "*"

// Grant is a role in a project. An administrator's names no project.
type Grant struct {
	Role    Role   `json:"role" enum:"admin,member,viewer"`
	Project string `json:"project,omitempty" doc:"A project's name, or * for all. An administrator has none."`
}

// ParseGrant reads "admin", "member:PROJECT" or "viewer:PROJECT".
func ParseGrant(text string) (Grant, error) {
	role, project, _ := strings.Cut(text, ":")
	grant := Grant{Role(strings.ToLower(strings.TrimSpace(role))), strings.TrimSpace(project)}
	return grant, grant.Check()
}

// Check refuses a grant that could be taken for more or less than it is.
func (g Grant) Check() error {
	switch {
	case g.Role != Admin && g.Role != Member && g.Role != Viewer:
		return fmt.Errorf("%q is not a role; there are admin, member and viewer", g.Role)
	case g.Role == Admin && g.Project != "":
		return errors.New("an administrator has every project; leave the project out, or choose member")
	case g.Role != Admin && g.Project == "":
		return fmt.Errorf("a %s needs a project, or %s for all of them", g.Role, AllProjects)
	}
	return nil
}

func (g Grant) String() string {
	if g.Project == "" {
		return string(g.Role)
	}
	return string(g.Role) + ":" + g.Project
}

// Grants are all that someone may do. None allows nothing.
type Grants []Grant

// IsAdmin reports whether everything is allowed.
func (gs Grants) IsAdmin() bool { return slices.Contains(gs, Grant{Role: Admin}) }

// Sees reports whether a project may be read.
func (gs Grants) Sees(project string) bool { return gs.Changes(project) || gs.has(Viewer, project) }

// Changes reports whether a project's deployments and templates may be changed.
func (gs Grants) Changes(project string) bool { return gs.IsAdmin() || gs.has(Member, project) }

func (gs Grants) has(role Role, project string) bool {
	return project != "" && (slices.Contains(gs, Grant{role, project}) || slices.Contains(gs, Grant{role, AllProjects}))
}

// Projects returns the sorted names of the projects that may be read. It is nil
// for all of them, and empty for none.
func (gs Grants) Projects() []string {
	if gs.Sees(AllProjects) {
		return nil
	}
	projects := []string{}
	for _, g := range gs {
		if gs.Sees(g.Project) {
			projects = append(projects, g.Project)
		}
	}
	slices.Sort(projects)
	return slices.Compact(projects)
}

// Summary returns "member:web, viewer:data".
func (gs Grants) Summary() string {
	texts := make([]string, len(gs))
	for i, g := range gs {
		texts[i] = g.String()
	}
	return strings.Join(texts, ", ")
}

// Principal is someone whose credential has been checked.
type Principal struct {
	// Name is for people, and becomes a deployment's requester.
	Name string `json:"name"`
	// Subject identifies the credential, as "token:ID" or "oidc:SUBJECT".
	Subject string `json:"subject"`
	Grants  `json:"grants"`
	// ExpiresAt is zero if the credential lasts as long as the server's configuration.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}
