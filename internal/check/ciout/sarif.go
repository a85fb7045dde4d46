package ciout

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/version"
	"github.com/tagplane/tagplane/internal/check/choices"
)

// SARIFLog is a report in SARIF 2.1.0, ready to be written as JSON.
type SARIFLog[ID ~string] struct {
	Schema  string         `json:"$schema"`
	Version string         `json:"version"`
	Runs    []sarifRun[ID] `json:"runs"`
}

type sarifRun[ID ~string] struct {
	Tool struct {
		Driver struct {
			Name    string          `json:"name"`
			Version string          `json:"version"`
			Rules   []sarifRule[ID] `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	ColumnKind string            `json:"columnKind"`
	Results    []sarifResult[ID] `json:"results"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule[ID ~string] struct {
	ID          ID        `json:"id"`
	Description sarifText `json:"shortDescription"`
	Default     struct {
		Level diag.Severity `json:"level"`
	} `json:"defaultConfiguration"`
}

type sarifResult[ID ~string] struct {
	RuleID       ID                `json:"ruleId"`
	RuleIndex    int               `json:"ruleIndex"`
	Level        diag.Severity     `json:"level"`
	Message      sarifText         `json:"message"`
	Locations    []sarifLocation   `json:"locations,omitempty"`
	Fingerprints map[string]string `json:"partialFingerprints"`
	Properties   struct {
		Projects []string       `json:"projects,omitempty"`
		Inputs   choices.Inputs `json:"inputs,omitempty"`
	} `json:"properties,omitzero"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line   int `json:"startLine"`
			Column int `json:"startColumn,omitempty"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// SARIF converts findings for code-scanning services.
func SARIF[ID ~string](rules []Rule[ID], findings []Annotation[ID]) SARIFLog[ID] {
	run := sarifRun[ID]{ColumnKind: "unicodeCodePoints", Results: []sarifResult[ID]{}}
	driver := &run.Tool.Driver
	driver.Name = "tagplane"
	driver.Version = version.String()
	for _, rule := range rules {
		described := sarifRule[ID]{ID: rule.ID, Description: sarifText{rule.Summary}}
		described.Default.Level = rule.Severity
		driver.Rules = append(driver.Rules, described)
	}
	for _, f := range findings {
		sum := sha256.Sum256([]byte(filepath.ToSlash(f.File) + "\n" + f.Identity))
		result := sarifResult[ID]{
			RuleID: f.Rule, RuleIndex: slices.IndexFunc(rules, func(r Rule[ID]) bool { return r.ID == f.Rule }), Level: f.Severity,
			// Square brackets would make a link of what follows them.
			Message:      sarifText{strings.ReplaceAll(f.Message, "](", `\](`)},
			Fingerprints: map[string]string{"tagplane/v1": hex.EncodeToString(sum[:16])},
		}
		result.Properties.Projects = f.Projects
		result.Properties.Inputs = f.Inputs
		if f.File != "" {
			var at sarifLocation
			at.Physical.Artifact.URI = fileURI(f.File)
			at.Physical.Region.Line = max(f.Line, 1)
			at.Physical.Region.Column = f.Column
			result.Locations = []sarifLocation{at}
		}
		run.Results = append(run.Results, result)
	}
	return SARIFLog[ID]{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun[ID]{run}}
}

func fileURI(file string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		uri.Scheme = "file"
		uri.Path = "/" + strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
