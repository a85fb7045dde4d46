package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/check/proof"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/service/records"
)

// A stored expectation can name any project, and its status tells of all of them.
const toKeepExpectations = "work with stored expectations"

const noExpectations = "no expectations are stored as %q"

// Check proves expectations over the projects, templates and machines that a principal sees.
func (s *Service) Check(ctx context.Context, who auth.Principal, req apitypes.CheckRequest) (*proof.Report, error) {
	list, err := s.expectationsOf(ctx, who, req)
	if err != nil {
		return nil, err
	}
	v, options, err := s.newProof(ctx, who, req.Sweep)
	if err != nil {
		return nil, err
	}
	return sweeping(ctx, s, func(ctx context.Context) (*proof.Report, error) {
		options.Snapshot = v.state.Snapshot()
		return proof.Run(ctx, v.Inventory, list, v.files, options)
	})
}

// SuggestExpectations returns a file of expectations that hold over what a principal sees.
func (s *Service) SuggestExpectations(ctx context.Context, who auth.Principal, req apitypes.Sweep) (*apitypes.Text, error) {
	v, options, err := s.newProof(ctx, who, req)
	if err != nil {
		return nil, err
	}
	text, err := sweeping(ctx, s, func(ctx context.Context) (string, error) {
		options.Snapshot = v.state.Snapshot()
		text, err := proof.SuggestFile(ctx, v.Inventory, v.files, options)
		if errors.Is(err, proof.ErrNothingHolds) {
			return "", nil
		}
		return text, err
	})
	if err == nil && text == "" {
		err = apitypes.Refused.Wrap(proof.ErrNothingHolds)
	}
	return &apitypes.Text{Text: text}, err
}

func (s *Service) newProof(ctx context.Context, who auth.Principal, req apitypes.Sweep) (*checkRequest, proof.Options, error) {
	v, err := s.newCheckRequest(ctx, who, req)
	if err != nil {
		return nil, proof.Options{}, err
	}
	v.limitHints(who)
	machines, err := s.ownMachines(ctx, who, v.state)
	return v, proof.Options{Options: v.options, Machines: machines}, err
}

func (s *Service) expectationsOf(ctx context.Context, who auth.Principal, req apitypes.CheckRequest) (all []expectations.Expectation, err error) {
	var files []apitypes.Expectations
	if req.StoredExpectations {
		if err := needAdmin(who, toKeepExpectations); err != nil {
			return nil, err
		}
		if files, err = s.read.AllExpectations(ctx); err != nil {
			return nil, err
		}
		slices.SortFunc(files, func(a, b apitypes.Expectations) int { return cmp.Compare(a.Name, b.Name) })
	}
	switch {
	case req.Expectations != nil:
		files = append(files, apitypes.Expectations{Name: cmp.Or(req.Expectations.Name, "expectations.yaml"), Text: req.Expectations.Text})
	case !req.StoredExpectations:
		return nil, apitypes.Invalid.Errorf("give expectations, or ask for the stored ones")
	case len(files) == 0:
		return nil, apitypes.NotFound.Errorf("no expectations are stored")
	}
	for _, file := range files {
		list, err := parseExpectations(file.Name, file.Text)
		if err != nil {
			return nil, err
		}
		all = append(all, list...)
	}
	return all, nil
}

func parseExpectations(name, text string) ([]expectations.Expectation, error) {
	file, err := decode(name, text, expectations.Limit)
	if err != nil {
		return nil, err
	}
	list, problems := expectations.Parse(file)
	return list, apitypes.Invalid.Wrap(problems.Err())
}

// StoreExpectations adds or replaces a file of expectations. They need not hold.
func (s *Service) StoreExpectations(ctx context.Context, who auth.Principal, name, text string) (*apitypes.Expectations, error) {
	if err := cmp.Or(needAdmin(who, toKeepExpectations), checkName(expectations.Limit.Kind, name)); err != nil {
		return nil, err
	}
	if _, err := parseExpectations(name, text); err != nil {
		return nil, err
	}
	stored := apitypes.Expectations{Name: name, Text: text, UpdatedBy: who.Name, UpdatedAt: s.Now()}
	entry := auth.Entry{Action: auth.ExpectationsStored, Target: name}
	return &stored, s.change(ctx, who, entry, func(w records.Writer) error { return w.PutExpectations(ctx, stored) })
}

// Expectations returns a stored file with its text.
func (s *Service) Expectations(ctx context.Context, who auth.Principal, name string) (*apitypes.Expectations, error) {
	if err := needAdmin(who, toKeepExpectations); err != nil {
		return nil, err
	}
	stored, err := s.read.Expectations(ctx, name)
	return &stored, missing(err, noExpectations, name)
}

// ListExpectations lists the stored files by name, without their text.
func (s *Service) ListExpectations(ctx context.Context, who auth.Principal, paging apitypes.Paging) (*apitypes.Page[apitypes.Expectations], error) {
	if err := needAdmin(who, toKeepExpectations); err != nil {
		return nil, err
	}
	all, err := s.read.AllExpectations(ctx)
	if err != nil {
		return nil, err
	}
	for i := range all {
		all[i].Text = ""
	}
	return apitypes.SortedPage(paging, func(e apitypes.Expectations) string { return e.Name }, all)
}

// DeleteExpectations removes a stored file.
func (s *Service) DeleteExpectations(ctx context.Context, who auth.Principal, name string) error {
	if err := needAdmin(who, toKeepExpectations); err != nil {
		return err
	}
	entry := auth.Entry{Action: auth.ExpectationsDeleted, Target: name}
	return missing(s.change(ctx, who, entry, func(w records.Writer) error { return w.DeleteExpectations(ctx, name) }), noExpectations, name)
}
