package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/report/view"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/store"
)

// driftLifetime is short, since tags change behind our back, and spares the clouds a reload.
const driftLifetime = 5 * time.Second

type deploymentsPage struct {
	Projects, Statuses []option
	Name               string
	Filtered           bool
	Deployments        []*deploy.Deployment
	Pager              pager
}

func showDeployments(v *visit) error {
	q := apitypes.DeploymentQuery{Paging: v.paging(), Project: v.form.Get("project"), Status: v.form.Get("status"), Newest: true}
	q.Search = strings.TrimSpace(v.form.Get("name"))
	list, err := v.Service.Deployments(v.ctx, v.who, q)
	if err != nil {
		return err
	}
	p := deploymentsPage{
		Projects: v.projectFilter(), Statuses: options("All but the deleted", q.Status, store.Ready.Choices()),
		Name: q.Search, Filtered: q.Project+q.Status+q.Search+q.Cursor != "", Deployments: list.Items, Pager: v.cursorPager(list.Next),
	}
	busy := slices.ContainsFunc(list.Items, func(d *deploy.Deployment) bool { return !d.Status.Settled() })
	return v.show(page{Name: "deployments", Title: "Deployments", Body: p, Address: v.here(), Refresh: 3 * refreshUnless(!busy)})
}

type deploymentPage struct {
	*deploy.Detail
	// Done counts the resources that have reached Goal, which is empty unless work is under way.
	Goal string
	Done int

	Shown []deployment.Resource
	// Drift has an entry for each of those that was looked for in its cloud. It is nil while Reading.
	Drift   map[string]*deployment.Drift
	Reading bool
	// DriftGrade is the worst of those, and Drifted counts the ones that are not good.
	DriftGrade grade.Grade
	Drifted    int
	// Ended is set if it has no future, and so no lease to speak of.
	Ended bool

	Pager      pager
	OutputText string
	Targets    []option
	Reasons    *view.Placement

	MayTag, MayExtend, MayDelete, MayForce bool
}

func deploymentAddress(id string) string { return "/deployments/" + url.PathEscape(id) }

func showDeployment(v *visit) error { return v.showDeployment(nil) }

func (v *visit) showDeployment(notice *alert) error {
	d, err := v.Service.Show(v.ctx, v.who, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	v.path = deploymentAddress(d.ID) // and not a form's, after a change
	member := v.who.Changes(d.Project)
	standing := !slices.Contains([]store.Status{store.RollingBack, store.Failed, store.Deleting, store.Deleted}, d.Status)
	p := &deploymentPage{
		Detail: d, Ended: !standing, Reasons: view.NewPlacement(d.Placement),
		MayTag: member && standing && len(d.Resources) > 0, MayExtend: member && standing && !d.ExpiresAt.IsZero(),
		MayDelete: member && d.Status != store.Deleted, MayForce: v.who.IsAdmin(),
		Targets: options("All resources", "", slices.Compact(mapped(d.Resources, func(r deployment.Resource) string { return report.BaseName(r.Name) }))),
	}
	p.Reasons.Tagged = nil // the table above has them as they are now
	p.Shown, p.Pager = paged(v, "page", d.Resources)
	p.countProgress()
	if err := p.readDrift(v); err != nil {
		return err
	}
	var outputs bytes.Buffer
	if json.Indent(&outputs, d.Outputs, "", "  ") == nil && outputs.Len() > len("null") {
		p.OutputText = outputs.String()
	}
	return v.show(page{Name: "deployment", Title: d.Name, Body: p, Alert: notice, Address: v.here(), Refresh: refreshUnless(d.Status.Settled() && !p.Reading)})
}

// readDrift asks only about the resources on the page, and not while their tags may be changing.
func (p *deploymentPage) readDrift(v *visit) (err error) {
	if !p.Status.Settled() || !slices.ContainsFunc(p.Shown, func(r deployment.Resource) bool { return r.Exists() }) {
		return nil
	}
	service := v.Service
	who := v.who
	id := p.ID
	names := mapped(p.Shown, func(r deployment.Resource) string { return r.Name })
	version := fmt.Sprint(p.UpdatedAt.UnixMicro(), " ", p.Generation)
	var ready bool
	p.Drift, ready, err = await(v, topic{"drift " + id + " " + names[0], version, driftLifetime}, func(ctx context.Context) (map[string]*deployment.Drift, error) {
		return service.TagDrift(ctx, who, id, names)
	})
	p.Reading = !ready
	p.DriftGrade = grade.Good
	for _, drift := range p.Drift {
		if drift.Grade() != grade.Good {
			p.DriftGrade = grade.Worst(p.DriftGrade, drift.Grade())
			p.Drifted++
		}
	}
	return err
}

func (p *deploymentPage) countProgress() {
	var done []deployment.Stage
	switch p.Status {
	case store.Provisioning:
		p.Goal = "made"
		done = []deployment.Stage{deployment.Active}
	case store.Deleting, store.RollingBack:
		p.Goal = "removed"
		done = []deployment.Stage{deployment.Planned, deployment.Removed, deployment.Kept, deployment.Abandoned}
	}
	for _, r := range p.Resources {
		if slices.Contains(done, r.Stage) {
			p.Done++
		}
	}
}

// backToDeployment ends a change that went well.
func (v *visit) backToDeployment(err error) error {
	if err != nil {
		return err
	}
	return v.redirect(deploymentAddress(v.r.PathValue("id")))
}

func tagDeployment(v *visit) error {
	var change apitypes.TagChange
	if resource := v.form.Get("resource"); resource != "" {
		change.Resources = []string{resource}
	}
	if key := strings.TrimSpace(v.form.Get("key")); v.form.Has("remove") {
		change.Remove = []string{key}
	} else {
		change.Set = []apitypes.Pair{{Key: key, Value: v.form.Get("value")}}
	}
	_, warnings, err := v.Service.Tag(v.ctx, v.who, v.r.PathValue("id"), change)
	if err == nil && len(warnings) > 0 {
		return v.showDeployment(&alert{Heading: "The tags were changed, but not every cloud takes them as they are", Problems: warnings, Mild: true})
	}
	return v.backToDeployment(err)
}

func extendDeployment(v *visit) error {
	text := strings.TrimSpace(v.form.Get("days"))
	days, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 64)
	if err != nil || text != "" && days < 1 {
		return apitypes.Invalid.Errorf("give a whole number of days, from 1, or none for as many as the policy allows")
	}
	_, err = v.Service.Extend(v.ctx, v.who, v.r.PathValue("id"), apitypes.Extension{Days: days})
	return v.backToDeployment(err)
}

func deleteDeployment(v *visit) error {
	d, err := v.Service.Deployment(v.ctx, v.who, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	if strings.TrimSpace(v.form.Get("confirm")) != d.Name {
		return apitypes.Invalid.Errorf("nothing was deleted; type %q to confirm", d.Name)
	}
	_, err = v.Service.Delete(v.ctx, v.who, d.ID, v.form.Has("force"))
	return v.backToDeployment(err)
}
