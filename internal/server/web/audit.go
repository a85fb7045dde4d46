package web

import (
	"net/url"
	"strings"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
)

type auditPage struct {
	apitypes.AuditQuery
	Projects []option
	Entries  []auditEntry
	Pager    pager
}

type auditEntry struct {
	auth.Entry
	// Address is that of its target's page, if it has one.
	Address string
}

func showAudit(v *visit) error {
	field := func(name string) string { return strings.TrimSpace(v.form.Get(name)) }
	q := apitypes.AuditQuery{Paging: v.paging(), Project: field("project"), Actor: field("actor"), Action: field("action"), TargetID: field("target")}
	list, err := v.Service.Audit(v.ctx, v.who, q)
	if err != nil {
		return err
	}
	entries := mapped(list.Items, func(e auth.Entry) auditEntry {
		switch noun, _, _ := strings.Cut(string(e.Action), "."); {
		case noun == "deployment" && e.TargetID != "":
			return auditEntry{e, deploymentAddress(e.TargetID)}
		case noun == "tags" && e.TargetID != "":
			return auditEntry{e, "/runs/" + url.PathEscape(e.TargetID)}
		}
		return auditEntry{Entry: e}
	})
	return v.show(page{Name: "audit", Title: "Audit log", Body: auditPage{q, v.projectFilter(), entries, v.cursorPager(list.Next)}, Address: v.here()})
}
