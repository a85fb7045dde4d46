package web

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report/view"
	"github.com/tagplane/tagplane/internal/server/service"
)

// storiesInView is how many counterexamples of each expectation the list has.
const storiesInView = 5

type expectationsPage struct {
	// Text is what was pasted. Without it, an administrator is shown the Stored files.
	Text    string
	Stored  []string
	IsAdmin bool
	// Scoped is set if the visitor sees only some projects.
	Scoped bool

	Working *working
	Fault   *alert
	Proof   *view.Proof
	// Back leads from one expectation to all of them.
	Back  string
	Pager pager
}

func showExpectations(v *visit) error {
	library, err := v.library()
	if err != nil {
		return err
	}
	p := &expectationsPage{Text: unixLines(v.form.Get("text")), IsAdmin: v.who.IsAdmin(), Scoped: v.who.Projects() != nil}
	question := apitypes.CheckRequest{Sweep: apitypes.Sweep{Stored: true}}
	version := library.version
	if strings.TrimSpace(p.Text) != "" {
		question.Expectations = &apitypes.File{Text: p.Text}
	} else if p.IsAdmin {
		stored, err := everyPage(func(paging apitypes.Paging) (*apitypes.Page[apitypes.Expectations], error) {
			return v.Service.ListExpectations(v.ctx, v.who, paging)
		})
		if err != nil {
			return err
		}
		p.Stored = mapped(stored, func(e apitypes.Expectations) string { return e.Name })
		question.StoredExpectations = len(stored) > 0
		version += digestOf(mapped(stored, func(e apitypes.Expectations) string { return fmt.Sprint(e.Name, e.UpdatedAt.UnixNano()) }))
	}
	if question.Expectations != nil || question.StoredExpectations {
		if err := p.prove(v, library, topic{"expectations " + p.Text, version, sweepLifetime}, question); err != nil {
			return err
		}
	}
	return v.show(page{Name: "expectations", Title: "Expectations", Body: p, Address: v.here(), Refresh: refreshUnless(p.Working == nil)})
}

// prove takes a mistake in the expectations for an answer, and not for a failure.
func (p *expectationsPage) prove(v *visit, l *library, t topic, question apitypes.CheckRequest) error {
	backend := v.Service
	who := v.who
	whole, ready, err := await(v, t, func(ctx context.Context) (*view.Proof, error) {
		report, err := backend.Check(ctx, who, question)
		if err != nil {
			return nil, err
		}
		return view.NewProof(report, l.simulatorAddress), nil
	})
	switch {
	case err != nil && service.Explain(err).Kind == apitypes.Invalid:
		p.Fault = v.alertOf(err)
	case err != nil:
		return err
	case ready:
		p.list(v, *whole)
	default:
		p.Working = v.workingUnless(ready, "Looking for a counterexample in every possible place")
	}
	return nil
}

func (p *expectationsPage) list(v *visit, proof view.Proof) {
	p.Proof = &proof
	number, _ := strconv.Atoi(v.form.Get("only"))
	if at := slices.IndexFunc(proof.Results, func(r view.ProofResult) bool { return r.Number == number }); at >= 0 {
		one := proof.Results[at]
		one.Stories, p.Pager = paged(v, "page", one.Stories)
		proof.Results = []view.ProofResult{one}
		p.Back = v.here("only", "", "page", "")
		return
	}
	proof.Results, p.Pager = paged(v, "page", slices.Clone(proof.Results))
	for i := range proof.Results {
		if r := &proof.Results[i]; len(r.Stories) > storiesInView {
			r.More = len(r.Stories) - storiesInView
			r.Stories = r.Stories[:storiesInView]
			r.All = v.here("only", strconv.Itoa(r.Number), "page", "")
		}
	}
}
