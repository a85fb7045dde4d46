package records

import (
	"context"
	"database/sql"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/sqldb"
)

// Template is a stored template. Its Digest changes with its text.
type Template struct {
	apitypes.Template
	Digest string
	// Sealed is the whole text, encrypted, if secrets were redacted from Text.
	Sealed []byte
}

func scanTemplate(rows *sql.Rows) (t Template, err error) {
	err = rows.Scan(&t.Project, &t.Name, &t.Digest, &t.UpdatedBy, sqldb.Time(&t.UpdatedAt), &t.Text, &t.Sealed)
	t.Path = apitypes.TemplatePath(t.Project, t.Name)
	return t, err
}

// PutTemplate adds or replaces a template.
func (w Writer) PutTemplate(ctx context.Context, t Template) error {
	return w.exec(ctx, `
		INSERT INTO templates VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (project, name)
		DO UPDATE SET digest = $3, content = $4, updated_by = $5, updated_at = $6, sealed = $7`,
		t.Project, t.Name, t.Digest, []byte(t.Text), t.UpdatedBy, t.UpdatedAt, t.Sealed)
}

const selectTemplates = `SELECT project, name, digest, updated_by, updated_at, content, sealed FROM templates `

// UnsealedTemplates returns, with their text, those that were not searched for secrets.
func (r Reader) UnsealedTemplates(ctx context.Context) ([]Template, error) {
	return sqldb.Collect(ctx, r.Q, scanTemplate, selectTemplates+`WHERE sealed IS NULL`)
}

// SealTemplate stores the text of one of those. It returns ErrNotFound if that was done meanwhile.
func (w Writer) SealTemplate(ctx context.Context, t Template) error {
	return w.exec(ctx, `UPDATE templates SET content = $3, sealed = $4 WHERE project = $1 AND name = $2 AND sealed IS NULL`,
		t.Project, t.Name, []byte(t.Text), t.Sealed)
}

// Template returns a template with its text.
func (r Reader) Template(ctx context.Context, project, name string) (Template, error) {
	return sqldb.One(ctx, r.Q, scanTemplate, selectTemplates+`WHERE project = $1 AND name = $2`, project, name)
}

// Templates returns all templates without their text, in no order.
func (r Reader) Templates(ctx context.Context) ([]Template, error) {
	return sqldb.Collect(ctx, r.Q, scanTemplate, `SELECT project, name, digest, updated_by, updated_at, '', NULL FROM templates`)
}

// DeleteTemplate removes a template.
func (w Writer) DeleteTemplate(ctx context.Context, project, name string) error {
	return w.exec(ctx, `DELETE FROM templates WHERE project = $1 AND name = $2`, project, name)
}

const selectRules = `SELECT name, spec, updated_by, updated_at, checked_at, outcome, grade FROM tag_rules `

func scanRules(rows *sql.Rows) (r apitypes.Rules, err error) {
	err = rows.Scan(&r.Name, sqldb.JSON(&r.RulesSpec), &r.UpdatedBy, sqldb.Time(&r.UpdatedAt), sqldb.Time(&r.CheckedAt), &r.Outcome, &r.Grade)
	if r.CheckedAt.IsZero() {
		r.Grade = ""
	}
	return r, err
}

// PutRules adds or replaces rules, and forgets their last outcome.
func (w Writer) PutRules(ctx context.Context, r apitypes.Rules) error {
	return w.exec(ctx, `
		INSERT INTO tag_rules (name, spec, updated_by, updated_at, outcome) VALUES ($1, $2, $3, $4, '') ON CONFLICT (name)
		DO UPDATE SET spec = $2, updated_by = $3, updated_at = $4, checked_at = NULL, outcome = ''`,
		r.Name, sqldb.JSON(&r.RulesSpec), r.UpdatedBy, r.UpdatedAt)
}

// SetOutcome records a scheduled run. It returns ErrNotFound if the rules have changed since.
func (w Writer) SetOutcome(ctx context.Context, r apitypes.Rules) error {
	return w.exec(ctx, `UPDATE tag_rules SET checked_at = $3, outcome = $4, grade = $5 WHERE name = $1 AND updated_at = $2`,
		r.Name, r.UpdatedAt, r.CheckedAt, r.Outcome, r.Grade)
}

// Rules returns the rules of a name.
func (r Reader) Rules(ctx context.Context, name string) (apitypes.Rules, error) {
	return sqldb.One(ctx, r.Q, scanRules, selectRules+`WHERE name = $1`, name)
}

// AllRules returns all rules, in no order.
func (r Reader) AllRules(ctx context.Context) ([]apitypes.Rules, error) {
	return sqldb.Collect(ctx, r.Q, scanRules, selectRules)
}

// DeleteRules removes rules.
func (w Writer) DeleteRules(ctx context.Context, name string) error {
	return w.exec(ctx, `DELETE FROM tag_rules WHERE name = $1`, name)
}

// AddPlan keeps a plan until it expires.
func (w Writer) AddPlan(ctx context.Context, plan *apitypes.Plan, expires time.Time) error {
	return w.exec(ctx, `INSERT INTO tag_plans VALUES ($1, $2, $3)`, plan.ID, sqldb.JSON(plan), expires)
}

// Plan returns a plan that has not expired.
func (r Reader) Plan(ctx context.Context, id string, now time.Time) (*apitypes.Plan, error) {
	return sqldb.One(ctx, r.Q, scanDocument[*apitypes.Plan], `SELECT content FROM tag_plans WHERE id = $1 AND expires_at > $2`, id, now)
}

// HasPlan reports whether Plan would find one.
func (r Reader) HasPlan(ctx context.Context, id string, now time.Time) (bool, error) {
	ids, err := sqldb.Collect(ctx, r.Q, sqldb.Column[string], `SELECT id FROM tag_plans WHERE id = $1 AND expires_at > $2`, id, now)
	return len(ids) > 0, err
}
