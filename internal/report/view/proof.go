package view

import (
	"slices"

	"github.com/tagplane/tagplane/internal/check/proof"
)

// Proof is what the template "proof" draws. Its lists may be paged, while Report stays whole.
type Proof struct {
	*proof.Report
	Simulator
	// Results has the worst first.
	Results []ProofResult
}

// ProofResult is one expectation.
type ProofResult struct {
	*proof.Result
	// Number is its place among the expectations as they are written, from 1.
	Number  int
	Stories []*proof.Story
	// More counts the stories that were cut, and All is the address of them all.
	More int
	All  string
}

// NewProof prepares a report for drawing.
func NewProof(r *proof.Report, simulator Simulator) *Proof {
	p := &Proof{Report: r, Simulator: simulator}
	for i := range r.Results {
		p.Results = append(p.Results, ProofResult{Result: &r.Results[i], Number: i + 1, Stories: r.Results[i].Stories()})
	}
	order := []proof.Status{proof.Violated, proof.Unknown, proof.Empty, proof.Holds}
	slices.SortStableFunc(p.Results, func(a, b ProofResult) int { return slices.Index(order, a.Status) - slices.Index(order, b.Status) })
	return p
}
