package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/service/records"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/directive"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/template"
)

// StoreTemplate adds or replaces a project's template or, with no project, one
// that all projects share.
func (s *Service) StoreTemplate(ctx context.Context, who auth.Principal, project, name, text string) (*apitypes.Template, error) {
	if project != "" {
		if _, err := s.findProject(ctx, who, project); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(mayChangeTemplates(who, project), checkName("a template", name)); err != nil {
		return nil, err
	}
	t := apitypes.Template{Path: apitypes.TemplatePath(project, name), Name: name, Project: project, UpdatedBy: who.Name, UpdatedAt: s.Now()}
	file, err := decode(t.Path, text, template.Limit)
	if err != nil {
		return nil, err
	}
	if _, err := template.Parse(file); err != nil {
		return nil, apitypes.Invalid.Wrap(err)
	}
	t.Text = string(file.Text)
	stored := s.sealTemplate(records.Template{Template: t, Digest: s.config.Engine.Key.Fingerprint(file.Text)})
	entry := auth.Entry{Action: auth.TemplateStored, Project: project, Target: name}
	return &t, s.change(ctx, who, entry, func(w records.Writer) error { return w.PutTemplate(ctx, stored) })
}

func mayChangeTemplates(who auth.Principal, project string) error {
	if project == "" {
		return needAdmin(who, "change a shared template; name your project")
	}
	return needMember(who, project)
}

// Template returns the stored template at a path, with its text. Its secrets are
// redacted for all but those who could replace it, and so must edit it whole.
func (s *Service) Template(ctx context.Context, who auth.Principal, path string) (*apitypes.Template, error) {
	t, _, err := s.findTemplate(ctx, who, path)
	if err == nil && mayChangeTemplates(who, t.Project) == nil {
		t.Text, _ = s.wholeText(t)
	}
	return &t.Template, err
}

func (s *Service) findTemplate(ctx context.Context, who auth.Principal, path string) (records.Template, *choices.File, error) {
	slash := strings.LastIndex(path, "/")
	t, err := s.read.Template(ctx, path[:max(slash, 0)], path[slash+1:])
	if err == nil {
		if file := visible(s.parse(t), who); file != nil {
			return t, file, nil
		}
	}
	return records.Template{}, nil, missing(cmp.Or(err, sqldb.ErrNotFound), "no template is stored as %q", path)
}

// DeleteTemplate removes a stored template. Its deployments stay as they are.
func (s *Service) DeleteTemplate(ctx context.Context, who auth.Principal, path string) error {
	t, _, err := s.findTemplate(ctx, who, path)
	if err := cmp.Or(err, mayChangeTemplates(who, t.Project)); err != nil {
		return err
	}
	entry := auth.Entry{Action: auth.TemplateDeleted, Project: t.Project, Target: t.Name}
	err = s.change(ctx, who, entry, func(w records.Writer) error { return w.DeleteTemplate(ctx, t.Project, t.Name) })
	s.parsed.files.Delete(t.Path)
	return missing(err, "no template is stored as %q", path)
}

// Templates lists the stored templates that a principal sees, by path.
func (s *Service) Templates(ctx context.Context, who auth.Principal, paging apitypes.Paging) (*apitypes.Page[apitypes.Template], error) {
	var all []apitypes.Template
	if err := s.eachTemplate(ctx, who, func(t apitypes.Template, _ *choices.File) { all = append(all, t) }); err != nil {
		return nil, err
	}
	return apitypes.SortedPage(paging, func(t apitypes.Template) string { return t.Path }, all)
}

func (s *Service) storedFiles(ctx context.Context, who auth.Principal) (files []*choices.File, err error) {
	err = s.eachTemplate(ctx, who, func(_ apitypes.Template, file *choices.File) { files = append(files, file) })
	slices.SortFunc(files, func(a, b *choices.File) int { return cmp.Compare(a.Name, b.Name) })
	return files, err
}

func (s *Service) eachTemplate(ctx context.Context, who auth.Principal, visit func(apitypes.Template, *choices.File)) error {
	all, err := s.read.Templates(ctx)
	for _, t := range all {
		if t.Project != "" && !who.Sees(t.Project) {
			continue
		}
		file := s.parsed.get(t)
		if file == nil {
			whole, err := s.read.Template(ctx, t.Project, t.Name)
			if errors.Is(err, sqldb.ErrNotFound) {
				continue
			} else if err != nil {
				return err
			}
			file = s.parse(whole)
		}
		if file = visible(file, who); file != nil {
			visit(t.Template, file)
		}
	}
	return err
}

// visible returns a template without the projects that a principal does not see,
// or nil if it is only for those.
func visible(file *choices.File, who auth.Principal) *choices.File {
	if len(file.Projects) == 0 {
		return file
	}
	seen := func(name *string) bool { return who.Sees(*name) }
	shown := *file
	if shown.Projects = keep(file.Projects, seen); len(shown.Projects) == 0 {
		return nil
	}
	shown.Directives = slices.Clone(file.Directives)
	for i, d := range shown.Directives {
		if d.Verb == directive.Projects {
			shown.Directives[i].Names = keep(d.Names, seen)
		}
	}
	return &shown
}

func (s *Service) parse(t records.Template) *choices.File {
	t.Text, _ = s.wholeText(t)
	return s.parsed.put(t)
}

// templateCache holds the latest parse of each stored template, by path.
type templateCache struct{ files sync.Map }

type parsedTemplate struct {
	digest string
	file   *choices.File
}

func (c *templateCache) get(t records.Template) *choices.File {
	entry, _ := c.files.Load(t.Path)
	if parsed, ok := entry.(parsedTemplate); ok && parsed.digest == t.Digest {
		return parsed.file
	}
	return nil
}

// put takes a template with its text.
func (c *templateCache) put(t records.Template) *choices.File {
	if file := c.get(t); file != nil {
		return file
	}
	file := choices.Parse(source.File{Name: t.Path, Text: []byte(t.Text)})
	if t.Project != "" {
		file.Projects = []string{t.Project}
	}
	c.files.Store(t.Path, parsedTemplate{t.Digest, file})
	return file
}
