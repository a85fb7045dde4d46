package records_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/control/records"
	"github.com/tagplane/tagplane/internal/store/sqldb"
)

func TestRowsOfTheFirstVersionAreRead(t *testing.T) {
	ctx, now := t.Context(), time.Unix(1, 0)
	must := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(t.TempDir(), "control.db"))
	must(err)
	defer db.Close()
	sample, err := os.ReadFile("testdata/v1.sql")
	must(err, db.Migrate(ctx, records.Schema()))
	_, err = db.Pool().ExecContext(ctx, string(sample))
	must(err)

	r := records.Reader{Q: db.Reader()}
	token, tokenErr := r.TokenByHash(ctx, "hash")
	who, sessionErr := r.Session(ctx, "hash", now)
	log, logErr := r.AuditLog(ctx, records.AuditFilter{Projects: []string{"web"}, Limit: 1})
	template, templateErr := r.Template(ctx, "web", "app")
	rules, rulesErr := r.Rules(ctx, "cost")
	plan, planErr := r.Plan(ctx, "p1", now)
	key, keyErr := r.Key(ctx, "k1")
	must(tokenErr, sessionErr, logErr, templateErr, rulesErr, planErr, keyErr)
	got := fmt.Sprintln(token.Grants.Summary(), token.State(now), who.Name, who.IsAdmin(), log[0].Action, template.Path, template.Text,
		rules.Shoot.Account, rules.Enforce, rules.MaxRemovals, plan.Plan.Steps[0].ID, key)
	if want := "member:web active ana true template.store web/app resources: {} az true 5 vm d1 5\n"; got != want {
		t.Errorf("got %s", got)
	}
}
