// Package demo fills a server with the examples, and stands in for their clouds.
package demo

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"time"

	"github.com/tagplane/tagplane/examples"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/server/store"
)

// author is who the audit log says did the seeding.
func author() auth.Principal {
	return auth.Principal{Name: "demo", Subject: "demo", Grants: auth.Grants{{Role: auth.Admin}}}
}

func read(patterns ...string) (files []apitypes.File) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(examples.Files, pattern) // the patterns are sound, and what is embedded can be read
		for _, name := range names {
			text, _ := examples.Files.ReadFile(name)
			files = append(files, apitypes.File{Name: name, Text: string(text)})
		}
	}
	return files
}

// Stock stores the examples' inventory, templates, expectations and tag rules in an
// empty service, and returns an administrator's token.
func Stock(ctx context.Context, s *service.Service) (token string, _ error) {
	if err := storeExamples(ctx, s); err != nil {
		return "", err
	}
	made, err := s.CreateToken(ctx, author(), apitypes.TokenRequest{Name: "visitor", Grants: author().Grants})
	if err != nil {
		return "", err
	}
	return made.Secret, nil
}

func storeExamples(ctx context.Context, s *service.Service) error {
	inventory := apitypes.Inventory{Files: read("inventory/*.yaml", "demo/inventory.yaml")}
	if _, err := s.Apply(ctx, author(), apitypes.Application{Inventory: inventory}); err != nil {
		return err
	}
	for _, file := range read("templates/*.yaml") {
		if _, err := s.StoreTemplate(ctx, author(), "", path.Base(file.Name), file.Text); err != nil {
			return err
		}
	}
	for _, file := range read("demo/expectations.yaml") {
		if _, err := s.StoreExpectations(ctx, author(), path.Base(file.Name), file.Text); err != nil {
			return err
		}
	}
	for _, file := range read("demo/rules/*.yaml") {
		if _, err := s.StoreRules(ctx, author(), path.Base(file.Name), apitypes.RulesSpec{Text: file.Text}); err != nil {
			return err
		}
	}
	return nil
}

// Populate deploys some of the stocked templates and applies a tag plan, so that
// every page has something to show. The service must be running.
func Populate(ctx context.Context, s *service.Service) error {
	var ids []string
	for _, order := range []apitypes.Order{
		{Request: apitypes.Request{Stored: "three-tier.yaml", Project: "shop", Deployment: "storefront", Inputs: []byte(`{"dbPassword": "only-a-demo"}`)}},
		{Request: apitypes.Request{Stored: "multi-cloud.yaml", Project: "shop", Deployment: "status-page", Inputs: []byte(`{"cloud": "AWS"}`)}},
		{Request: apitypes.Request{Stored: "multi-cloud.yaml", Project: "research", Deployment: "notebook", Inputs: []byte(`{"env": "dev"}`)}, ReserveOnly: true},
	} {
		result, err := s.Deploy(ctx, author(), order)
		if err != nil || result.Deployment == nil {
			return cmp.Or(err, fmt.Errorf("the example %s cannot be placed", order.Stored))
		}
		ids = append(ids, result.Deployment.ID)
	}
	for _, id := range ids {
		if err := awaitSettled(ctx, s, id); err != nil {
			return err
		}
	}
	plan, err := s.PlanTags(ctx, author(), apitypes.PlanRequest{Rules: "backups.yaml"})
	if err == nil {
		_, err = s.ApplyTags(ctx, author(), apitypes.RunRequest{Plan: plan.ID})
	}
	return err
}

func awaitSettled(ctx context.Context, s *service.Service, id string) error {
	for {
		d, err := s.Deployment(ctx, author(), id)
		switch {
		case err != nil:
			return err
		case d.Status == store.Failed:
			return fmt.Errorf("deploying the example %s: %s", d.Template, d.Cause)
		case d.Status.Settled():
			return nil
		}
		time.Sleep(50 * time.Millisecond)
	}
}
