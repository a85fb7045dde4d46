package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report/view"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
)

// simulator is the page, and the request that its form holds.
type simulator struct {
	Templates, Projects []option
	// Template is the stored one that Text began as, if any. File is what messages call it.
	Template, File, Text string
	Edited               bool
	Name                 string
	ReserveOnly          bool
	MayDeploy            bool

	Fields fields
	// While the text is Unreadable there are no Fields, and Carried keeps their values.
	Unreadable  bool
	Carried     []typedField
	HoldsSecret bool

	Problems  diag.List
	Placement *view.Placement
	Mended    *mended
	// Line is the one that a link points at, or 0.
	Line int

	project, stored string
	// version is the library's.
	version string
	groups  *template.Groups
}

// mended says what a fix did, and holds the text before it.
type mended struct{ Message, Previous string }

// Shape tells the page's script whether to draw the fields again.
func (s *simulator) Shape() string { return s.Fields.shape() }

func showSimulator(v *visit) error {
	s, err := v.readSimulator()
	if err != nil {
		return err
	}
	if err = s.simulate(v); err == nil && v.form.Has("fix") {
		err = s.tryFix(v, v.form.Get("fix"))
	} else if err == nil && v.form.Has("mend") {
		err = s.mendSlip(v, v.form.Get("mend"))
	}
	return s.show(v, err)
}

func deployTemplate(v *visit) error {
	s, err := v.readSimulator()
	if err != nil {
		return err
	}
	result, err := v.Service.Deploy(v.ctx, v.who, apitypes.Order{Request: s.request(), ReserveOnly: s.ReserveOnly})
	if err == nil && result.Deployment != nil {
		return v.redirect(deploymentAddress(result.Deployment.ID))
	}
	if err == nil {
		s.Placement = view.NewPlacement(result.Document)
		s.offerFixes()
		return s.show(v, apitypes.Refused.Errorf("nothing was deployed; the reasons are below"))
	}
	_ = s.simulate(v) // the deployment's own failure is the one to tell
	return s.show(v, err)
}

func (v *visit) readSimulator() (*simulator, error) {
	library, err := v.library()
	if err != nil {
		return nil, err
	}
	form := v.form
	posted := v.r.Method == http.MethodPost
	s := &simulator{Template: form.Get("template"), Name: form.Get("name"), ReserveOnly: form.Has("reserve"), groups: library.Groups()}
	s.version = library.version
	s.Line, _ = strconv.Atoi(form.Get("line"))
	switch {
	case form.Has("load"):
		s.Template = form.Get("pick")
	case !form.Has("template") && !posted && len(library.paths) > 0:
		s.Template = library.paths[0]
	case posted && !library.has(s.Template):
		s.Template = "" // it was deleted meanwhile, and the text is what matters
	}
	var owner string
	if s.Template != "" {
		stored, err := v.Service.Template(v.ctx, v.who, s.Template)
		if err != nil {
			return nil, err
		}
		s.stored = unixLines(stored.Text)
		owner = stored.Project
	}
	projects := projectNames(library.Estate)
	if s.project = cmp.Or(form.Get("project"), owner); s.project == "" && len(projects) > 0 {
		s.project = v.likelyProject(projects, source.File{Name: s.Template, Text: []byte(s.stored)})
	}
	s.Templates = options("Paste your own", s.Template, library.paths)
	s.Projects = options("", s.project, projects)
	s.File = cmp.Or(s.Template, "template.yaml")
	s.MayDeploy = v.who.Changes(s.project)
	switch {
	case !posted:
		s.setText(s.stored, withoutSecrets(form))
	case form.Has("load"):
		s.setText(s.stored, nil)
	case form.Has("undo"):
		s.setText(form.Get("previous"), form)
	default:
		s.setText(form.Get("text"), form)
	}
	return s, nil
}

// likelyProject prefers a project that the template is for, and then one that the visitor may deploy in.
func (v *visit) likelyProject(projects []string, stored source.File) string {
	file := choices.Parse(stored)
	if fitting := slices.DeleteFunc(slices.Clone(projects), func(name string) bool { return !file.UsedBy(name) }); len(fitting) > 0 {
		projects = fitting
	}
	return projects[max(slices.IndexFunc(projects, v.who.Changes), 0)]
}

func withoutSecrets(form url.Values) url.Values {
	inputs := url.Values{}
	for name := range form {
		if strings.HasPrefix(name, inputField) {
			inputs.Set(name, form.Get(name))
		}
	}
	return inputs
}

// unixLines undoes what a browser does to a textarea's lines, and what editors do to files.
func unixLines(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
}

func (s *simulator) setText(text string, form url.Values) {
	s.Text = unixLines(text)
	s.Edited = s.Text != s.stored
	s.Fields = nil
	s.Carried = nil
	s.HoldsSecret = false
	file := source.File{Name: s.File, Text: []byte(s.Text)}
	var t *template.Template
	if template.Limit.CheckText(s.File, file.Text) == nil {
		t, _ = template.Parse(file) // simulating reports what is wrong
		root, _ := file.Document("a template")
		s.HoldsSecret = root == nil && slices.ContainsFunc(strings.Fields(s.Text), secret.IsName) || holdsSecret(root)
	}
	if s.Unreadable = t == nil && strings.TrimSpace(s.Text) != ""; t != nil {
		s.Fields = newFields(t.Inputs(s.groups), form)
		return
	}
	for name, values := range withoutSecrets(form) {
		s.Carried = append(s.Carried, typedField{name, values[0]})
	}
}

func (s *simulator) request() apitypes.Request {
	r := apitypes.Request{Stored: s.Template, Project: s.project, Deployment: strings.TrimSpace(s.Name), Inputs: s.Fields.values()}
	if s.Edited {
		r.Stored = ""
		r.File = s.File
		r.Template = s.Text
	}
	return r
}

// simulate takes a mistake in the template for an answer, and not for a failure.
func (s *simulator) simulate(v *visit) error {
	s.Problems = nil
	s.Placement = nil
	if strings.TrimSpace(s.Text) == "" {
		return nil
	}
	doc, err := v.Service.Simulate(v.ctx, v.who, apitypes.Simulation{Request: s.request()})
	if err != nil && service.Explain(err).Kind == apitypes.Invalid {
		s.Problems = s.Fields.blame(service.Explain(err).Problems)
		return nil
	} else if err != nil {
		return err
	}
	s.Placement = view.NewPlacement(doc)
	s.offerFixes()
	return nil
}

func (s *simulator) show(v *visit, failure error) error {
	p := page{Name: "simulator", Title: "Simulator", Body: s}
	if failure != nil {
		p.Alert = v.alertOf(failure)
		p.Alert.Problems = s.Fields.blame(p.Alert.Problems)
	}
	p.Address = addressWith("/simulator", s.query(), "name", s.Name)
	return v.show(p)
}

// query is the request as an address holds it.
func (s *simulator) query() url.Values {
	query := url.Values{"template": {s.Template}}
	if s.project != "" {
		query.Set("project", s.project)
	}
	for _, f := range s.Fields {
		if f.Value != "" {
			query.Set(f.Name, f.Value)
		}
	}
	return query
}
