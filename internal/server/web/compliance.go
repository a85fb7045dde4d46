package web

import (
	"context"
	"fmt"
	"time"

	"github.com/tagplane/tagplane/internal/base/spreadsheet"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/tagsync/compliance"
)

// A report lists whole accounts, which uses up their rate limits.
const complianceLifetime = 2 * time.Minute

type compliancePage struct {
	Projects, Sources []option
	Working           *working
	Fault             *alert
	Report            *compliance.Report
	Download          string

	Spellings                   []compliance.Spelling
	Faulty                      []*compliance.Resource
	SpellingsPager, FaultsPager pager
}

func (v *visit) compliance(l *library) (*compliance.Report, bool, error) {
	backend := v.Service
	who := v.who
	question := apitypes.ReportRequest{Stored: true}
	question.FromInventory = v.form.Get("source") == "inventory"
	if project := v.form.Get("project"); project != "" {
		question.Projects = []string{project}
	}
	subject := fmt.Sprintf("compliance %q %t", question.Projects, question.FromInventory)
	return await(v, topic{subject, l.version, complianceLifetime}, func(ctx context.Context) (*compliance.Report, error) {
		return backend.ReportTags(ctx, who, question)
	})
}

func showCompliance(v *visit) error {
	library, err := v.library()
	if err != nil {
		return err
	}
	project := v.form.Get("project")
	source := v.form.Get("source")
	p := &compliancePage{
		Projects: options("All projects", project, projectNames(library.Estate)),
		Sources:  []option{{"", "Live, from the clouds", source != "inventory"}, {"inventory", "The inventory's machines", source == "inventory"}},
		Download: address("/compliance.csv", "project", project, "source", source),
	}
	report, ready, err := v.compliance(library)
	switch {
	case err != nil && service.Explain(err).Kind == apitypes.Invalid:
		p.Fault = v.alertOf(err)
	case err != nil:
		return err
	case ready:
		p.Report = report
		p.Spellings, p.SpellingsPager = paged(v, "spellings", report.Spellings)
		p.Faulty, p.FaultsPager = paged(v, "page", report.Faulty(len(report.Resources)))
	default:
		p.Working = v.workingUnless(ready, "Holding each resource against the taxonomy")
	}
	return v.show(page{Name: "compliance", Title: "Compliance", Body: p, Address: v.here(), Refresh: refreshUnless(p.Working == nil)})
}

// downloadCompliance has the rows of the report that the page shows, or waits for another.
func downloadCompliance(v *visit) error {
	library, err := v.library()
	if err != nil {
		return err
	}
	var report *compliance.Report
	for ready := false; !ready; {
		if report, ready, err = v.compliance(library); err != nil {
			return err
		}
	}
	v.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.w.Header().Set("Content-Disposition", `attachment; filename="compliance-`+report.At.Format(time.DateOnly)+`.csv"`)
	_ = spreadsheet.Write(v.w, report.Header(), report.Rows()) // the browser has gone
	return nil
}
