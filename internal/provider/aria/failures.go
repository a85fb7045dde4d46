package aria

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/base/suggest"
)

// Failure is a request that Aria failed.
type Failure struct {
	Deployment, DeploymentID string
	// Project is empty if its name could not be read.
	Project, ProjectID string
	// Template is its name in Aria, and Version is empty for a draft.
	Template, Version string
	// File is the template's text, without secrets, under the name that an import gives it.
	File File
	// Unknown says why the request cannot be made again. File has no text then.
	Unknown string
	// Inputs may hold secrets.
	Inputs    json.RawMessage
	Requester string
	At        time.Time
	Message   string
}

// ErrNoFailure marks a deployment that does not exist or has not failed.
var ErrNoFailure = errors.New("there is no failure to explain")

var failedStatuses = []string{"CREATE_FAILED", "UPDATE_FAILED"}

// FailuresOf returns the last failed request of the deployment with an id, or of each with a name.
func FailuresOf(ctx context.Context, source Source, nameOrID string) ([]Failure, error) {
	f := &failureFetcher{reader: &reader{source: source}}
	if err := f.run(ctx, func() []step { return []step{f.find(nameOrID)} }); err != nil {
		return nil, err
	}
	failures, err := f.read(ctx)
	if err == nil && len(failures) == 0 {
		err = fmt.Errorf("%w: no request of the deployment %q has failed, and its status is %s", ErrNoFailure, nameOrID, f.cases[0].Status.word())
	}
	return failures, err
}

// FailuresSince returns the last failed request of each deployment that is in a
// failed state, the newest first.
func FailuresSince(ctx context.Context, source Source, since time.Time, progress func(done, total int)) ([]Failure, error) {
	f := &failureFetcher{reader: &reader{source: source, progress: progress}}
	failed, err := f.listFailed(ctx)
	if err != nil {
		return nil, err
	}
	for _, d := range failed {
		lastRequestIsNew := d.LastRequest != nil && !d.LastRequest.CreatedAt.Before(since)
		if d.UpdatedAt.IsZero() || !d.UpdatedAt.Before(since) || lastRequestIsNew {
			f.cases = append(f.cases, &failureCase{deployment: d})
		}
	}
	failures, err := f.read(ctx)
	return slices.DeleteFunc(failures, func(failure Failure) bool { return !failure.At.IsZero() && failure.At.Before(since) }), err
}

type failureFetcher struct {
	*reader
	cases        []*failureCase
	projects     []object
	catalogItems []object
	library      *library
}

// failureCase is what has been read of one deployment.
type failureCase struct {
	deployment
	requests          []request
	blueprintRequests []blueprintRequest
}

func (f *failureFetcher) listFailed(ctx context.Context) ([]deployment, error) {
	var failed []deployment
	for _, status := range failedStatuses {
		var listed []deployment
		if err := list(f.reader, with(deploymentsRoute, "status", status, "expand", "lastRequest"), &listed)(ctx); err != nil {
			return nil, err
		}
		failed = append(failed, slices.DeleteFunc(listed, func(d deployment) bool { return d.Status.word() != status })...)
	}
	return failed, nil
}

func (f *failureFetcher) find(nameOrID string) step {
	return func(ctx context.Context) error {
		var found []deployment
		if err := list(f.reader, with(deploymentsRoute, "name", nameOrID, "expand", "lastRequest"), &found)(ctx); err != nil {
			return err
		}
		found = slices.DeleteFunc(found, func(d deployment) bool { return !strings.EqualFold(d.Name.trimmed(), nameOrID) })
		if len(found) == 0 && strings.Trim(nameOrID, ".") != "" {
			var d deployment
			read := get(f.reader, with(below(deploymentsRoute, text(nameOrID)), "expand", "lastRequest"), &d)
			if err := f.ifOffered(read, ignore)(ctx); err != nil {
				return err
			} else if d.ID != "" {
				found = append(found, d)
			}
		}
		for _, d := range found {
			f.cases = append(f.cases, &failureCase{deployment: d})
		}
		if len(found) > 0 {
			return nil
		}
		failed, err := f.listFailed(ctx)
		if err != nil {
			return err
		}
		var names []string
		for _, d := range failed {
			names = append(names, d.Name.trimmed())
		}
		slices.Sort(names)
		return fmt.Errorf("%w: Aria has no deployment %q that this user may see%s", ErrNoFailure, nameOrID, suggest.HintOrList(nameOrID, names))
	}
}

func (f *failureFetcher) read(ctx context.Context) ([]Failure, error) {
	if err := f.run(ctx, f.requests, f.templates, f.ownRequests, f.ownTexts); err != nil {
		return nil, err
	}
	var failures []Failure
	for _, c := range f.cases {
		if r := c.failedRequest(); r != nil {
			failures = append(failures, f.failure(c, r))
		}
	}
	slices.SortStableFunc(failures, func(a, b Failure) int { return b.At.Compare(a.At) })
	return failures, nil
}

func (f *failureFetcher) requests() []step {
	var steps []step
	fromCatalog := false
	for _, c := range f.cases {
		fromCatalog = fromCatalog || c.BlueprintID == "" && c.CatalogItemID != ""
		if last := c.LastRequest; last == nil || !last.failed() || !last.places() || last.Details == "" {
			steps = append(steps, f.ifOffered(list(f.reader, below(deploymentsRoute, c.ID)+"/requests", &c.requests), ignore))
		}
	}
	if len(f.cases) > 0 {
		steps = append(steps, f.ifOffered(list(f.reader, iaas+"projects", &f.projects), ignore))
	}
	if fromCatalog {
		steps = append(steps, f.ifOffered(list(f.reader, catalogItemsRoute, &f.catalogItems), ignore))
	}
	return steps
}

// failedRequest prefers one that applied a template to an action on what runs.
func (c *failureCase) failedRequest() *request {
	all := slices.Clone(c.requests)
	if c.LastRequest != nil {
		all = append(all, *c.LastRequest)
	}
	all = slices.DeleteFunc(all, func(r request) bool { return !r.failed() })
	if slices.ContainsFunc(all, request.places) {
		all = slices.DeleteFunc(all, func(r request) bool { return !r.places() })
	}
	if len(all) > 0 {
		return new(slices.MaxFunc(all, func(a, b request) int { return a.CreatedAt.Compare(b.CreatedAt.Time) }))
	}
	if slices.Contains(failedStatuses, c.Status.word()) {
		return &request{Status: "FAILED", CreatedAt: cmp.Or(c.UpdatedAt, c.CreatedAt)}
	}
	return nil
}

func (f *failureFetcher) originOf(c *failureCase, r *request) origin {
	from := f.library.originOf(c.origin())
	own := f.library.originOf(newOrigin(r.BlueprintID, "", r.CatalogItemID, ""))
	if own.blueprint != "" && (own.blueprint != from.blueprint || own.version != "") {
		return own
	}
	return from
}

func (f *failureFetcher) templates() []step {
	f.library = newLibrary(nil, f.catalogItems)
	var steps []step
	for _, c := range f.cases {
		r := c.failedRequest()
		if r == nil {
			continue
		}
		from := f.originOf(c, r)
		if id := from.blueprint; id != "" && id != inlineBlueprint && f.library.drafts[id] == nil {
			f.library.drafts[id] = &blueprint{}
			steps = append(steps, f.ifOffered(get(f.reader, below(blueprintsRoute, id), f.library.drafts[id]), ignore))
		}
		if read := f.library.want(f.reader, from.blueprint, version{Version: from.version}); read != nil {
			steps = append(steps, f.ifOffered(read, ignore))
		}
	}
	return steps
}

// ownRequests asks the template service for what the deployment service could not tell.
func (f *failureFetcher) ownRequests() []step {
	var steps []step
	for _, c := range f.cases {
		r := c.failedRequest()
		if r == nil || !r.places() {
			continue
		}
		if _, unknown := f.library.textOf(f.originOf(c, r), r.CreatedAt.Time, nil); unknown != "" || r.Details == "" {
			steps = append(steps, f.ifOffered(list(f.reader, with(blueprintRequestsRoute, "deploymentId", string(c.ID)), &c.blueprintRequests), ignore))
		}
	}
	return steps
}

func (f *failureFetcher) ownTexts() []step {
	var steps []step
	for _, c := range f.cases {
		if own := c.ownRequest(); own != nil && own.Content == "" {
			steps = append(steps, f.ifOffered(get(f.reader, below(blueprintRequestsRoute, own.ID), own), ignore))
		}
	}
	return steps
}

func (c *failureCase) ownRequest() *blueprintRequest {
	return latestRequests(c.blueprintRequests, "FAILED")[c.ID]
}

func (f *failureFetcher) failure(c *failureCase, r *request) Failure {
	from := f.originOf(c, r)
	own := c.ownRequest()
	failure := Failure{
		Deployment: c.base().label(), DeploymentID: string(c.ID),
		Project: c.Project.Name.trimmed(), ProjectID: string(c.projectID()),
		Version:   string(from.version),
		Inputs:    c.Inputs,
		Requester: string(cmp.Or(r.RequestedBy, c.CreatedBy)),
		At:        r.CreatedAt.Time,
	}
	if strings.ContainsRune(string(r.Inputs), ':') {
		failure.Inputs = r.Inputs
	}
	if i := slices.IndexFunc(f.projects, func(p object) bool { return p.ID == c.projectID() }); i >= 0 {
		failure.Project = f.projects[i].label()
	}
	if draft := f.library.drafts[from.blueprint]; draft != nil {
		failure.Template = cmp.Or(draft.Name, cmp.Or(f.library.versions[from], &version{}).Name, draft.ID).trimmed()
	}
	failure.Message, _ = secret.RedactYAML(cmp.Or(r.Details, cmp.Or(own, &blueprintRequest{}).Failure).trimmed())
	content, unknown := f.library.textOf(from, r.CreatedAt.Time, own)
	if !r.places() {
		content = ""
		unknown = fmt.Sprintf("what failed is the action %q, which places nothing", cmp.Or(r.Name, r.ActionID))
	}
	failure.Unknown = unknown
	failure.File.Name = versionFile(fileName(cmp.Or(failure.Template, failure.Deployment)), from.version)
	failure.File.Text, failure.File.Redacted = secret.RedactYAML(string(content))
	return failure
}
