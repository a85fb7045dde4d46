package web

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/service"
)

// alert is a failure in words, with what to do next.
type alert struct {
	Heading, Advice string
	Problems        diag.List
	// Mild is set if what was asked for did happen.
	Mild   bool
	status int
}

func (v *visit) alertOf(err error) *alert {
	if errors.Is(err, errNoPage) {
		err = apitypes.NotFound.Wrap(err)
	}
	problem := service.Explain(err)
	a := &alert{Problems: problem.Problems, status: problem.Status}
	switch problem.Kind {
	case apitypes.Unauthenticated:
		a.Heading = "You are not signed in"
	case apitypes.Forbidden:
		a.Heading = "That is not allowed"
	case apitypes.NotFound:
		a.Heading = "Not found"
		a.Advice = "Check the address. It may be of something that has gone, or of a project that you have no role in."
	case apitypes.Upstream:
		a.Heading = "An outside service failed"
		a.Advice = "Check that the server can reach it with the account's credentials, and try again."
	case apitypes.Internal, apitypes.Unavailable:
		a.Heading = "The server could not answer"
		if v.ctx.Err() == nil {
			v.Logger.Error("a page failed", "route", v.r.Pattern, "id", v.w.Header().Get("X-Request-Id"), "error", err)
		}
	default:
		a.Heading = "That did not work"
	}
	if len(problem.Stale) > 0 {
		a.Advice = "Make the plan again, and it will take in what has changed."
	}
	return a
}

type failure struct {
	Typed []typedField
	Retry string
}

func (v *visit) fail(err error) {
	p := page{Name: "failure", Alert: v.alertOf(err)}
	body := failure{Typed: v.typed()}
	if p.Alert.status >= http.StatusTooManyRequests && v.r.Method == http.MethodGet {
		body.Retry = v.here()
	}
	p.Title = p.Alert.Heading
	p.Body = body
	if v.r.Method == http.MethodGet && service.Explain(err).Detail == reservations.ErrNoInventory.Error() {
		p = page{Name: "no-inventory", Title: "No inventory yet"}
	}
	if err := v.show(p); err != nil {
		v.Logger.Error("drawing a failure failed", "error", err)
		http.Error(v.w, "the server failed; its log has the cause", http.StatusInternalServerError)
	}
}

// typedField is a field of a form that failed, to be shown again.
type typedField struct{ Name, Value string }

// Rows is the height to show it at.
func (f typedField) Rows() int { return min(strings.Count(f.Value, "\n")+1, 20) }

// typed names the fields that people type in, so that no secret is among them.
func (v *visit) typed() (fields []typedField) {
	if v.r.Method != http.MethodPost {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(v.form)) {
		byHand := strings.HasPrefix(name, inputField) || slices.Contains([]string{"text", "name", "key", "value", "days"}, name)
		if value := v.form.Get(name); byHand && value != "" {
			fields = append(fields, typedField{name, value})
		}
	}
	return fields
}
