// Package proofout writes a proof's results in the formats of other tools.
package proofout

import (
	"cmp"
	"encoding/xml"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/ciout"
	"github.com/tagplane/tagplane/internal/check/proof"
)

var (
	violated = ciout.Rule[string]{ID: "expectation-violated", Severity: diag.Error, Summary: "A request or a running machine breaks an expectation"}
	unknown  = ciout.Rule[string]{ID: "expectation-unknown", Severity: diag.Error, Summary: "Something that bears on an expectation could not be checked"}
	empty    = ciout.Rule[string]{ID: "expectation-empty", Severity: diag.Error, Summary: "An expectation chooses nothing"}
	note     = ciout.Rule[string]{ID: "expectation-note", Severity: diag.Warning, Summary: "An expectation holds, but may mean less than it seems to"}
)

// GitHub returns a workflow command for each counterexample, and for each other reason to look.
func GitHub(report *proof.Report) string { return ciout.GitHub(annotations(report)) }

// SARIF converts a report for code-scanning services.
func SARIF(report *proof.Report) ciout.SARIFLog[string] {
	return ciout.SARIF([]ciout.Rule[string]{violated, unknown, empty, note}, annotations(report))
}

func annotations(report *proof.Report) (list []ciout.Annotation[string]) {
	for i := range report.Results {
		result := &report.Results[i]
		whole := func(rule ciout.Rule[string]) {
			message := result.Name + ": " + strings.Join(append([]string{result.Verdict()}, doubts(result)...), "\n")
			list = append(list, ciout.Annotation[string]{Pos: result.Pos, Rule: rule.ID, Severity: rule.Severity, Message: message, Identity: result.Name})
		}
		switch {
		case result.Status == proof.Unknown:
			whole(unknown)
		case result.Status == proof.Empty:
			whole(empty)
		case len(result.Notes) > 0:
			whole(note)
		}
		for _, story := range result.Stories() {
			a := ciout.Annotation[string]{
				Pos: cmp.Or(story.Pos(), result.Pos), Rule: violated.ID, Severity: violated.Severity, Inputs: story.Inputs,
				Message:  result.Name + ": " + tell(story),
				Identity: strings.Join([]string{result.Name, string(story.Claim), story.Resource, story.With, story.Machine}, "\n"),
			}
			if story.Project != "" {
				a.Projects = append([]string{story.Project}, story.AlsoIn...)
			}
			list = append(list, a)
		}
	}
	return list
}

func tell(story *proof.Story) string {
	if story.Fix == nil {
		return story.String()
	}
	return story.String() + "\nfix: " + story.Fix.Message
}

func doubts(result *proof.Result) (lines []string) {
	for _, problem := range result.NotChecked {
		lines = append(lines, "not checked: "+problem.Error())
	}
	for _, problem := range result.Notes {
		lines = append(lines, "note: "+problem.Error())
	}
	return lines
}

type testSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	counts
	Suite struct {
		counts
		Cases []testCase `xml:"testcase"`
	} `xml:"testsuite"`
}

type counts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	File    string   `xml:"file,attr"`
	Line    int      `xml:"line,attr"`
	Failure *failure `xml:"failure"`
	Output  string   `xml:"system-out"`
}

type failure struct {
	Type    proof.Status `xml:"type,attr"`
	Message string       `xml:"message,attr"`
	Text    string       `xml:",chardata"`
}

// JUnit returns a test case for each expectation. One that is empty or unknown is
// a failure too, since a skipped test shows as a pass.
func JUnit(report *proof.Report) ([]byte, error) {
	var suites testSuites
	suites.counts = counts{Name: "tagplane check", Tests: len(report.Results), Failures: len(report.Results) - report.Summary.Holds}
	suites.Suite.counts = suites.counts
	for i := range report.Results {
		result := &report.Results[i]
		var lines []string
		for _, story := range result.Stories() {
			lines = append(lines, diag.Problem{Pos: story.Pos(), Message: tell(story)}.Error())
		}
		lines = append(lines, doubts(result)...)
		one := testCase{Name: result.Name, Class: result.File, File: result.File, Line: result.Line, Output: result.Statement}
		if result.Status == proof.Holds {
			one.Output = strings.Join(append([]string{result.Statement, result.Verdict()}, lines...), "\n")
		} else {
			one.Failure = &failure{result.Status, result.Verdict(), strings.Join(lines, "\n")}
		}
		suites.Suite.Cases = append(suites.Suite.Cases, one)
	}
	text, err := xml.MarshalIndent(suites, "", "  ")
	return []byte(xml.Header + string(text) + "\n"), err
}
