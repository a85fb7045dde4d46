package compliance

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/selector"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Account is the resources of one account, or why there are none.
type Account struct {
	Name string
	// Cloud is the type of account whose spelling the tags have. It is empty if
	// they are as people typed them.
	Cloud     inventory.AccountType
	Resources []*reconcile.Subject
	// Project returns a resource's, or "".
	Project func(*reconcile.Subject) string
	Gaps    []provider.Gap
}

// Input is all that a report is made from.
type Input struct {
	Taxonomy []inventory.TagKey
	Accounts []Account
	// Catalog has the tags of the inventory and its templates, for the spellings.
	Catalog tagusage.Catalog
	// Projects, if not nil, leaves out the resources of others, and of none.
	Projects []string
	Now      time.Time
	// Progress may be nil.
	Progress func(done, total int)
}

// Build judges every resource.
func Build(in Input) *Report {
	b := &builder{
		Input: in, taxonomy: tagging.NewTaxonomy(in.Taxonomy), tally: newTally(in.Catalog),
		report:  &Report{At: in.Now.UTC(), Keys: []string{}, NotCovered: []Gap{}},
		excused: map[*inventory.Exemption]int{}, valued: map[string]bool{},
		projects: groups{}, accounts: groups{}, types: groups{}, keys: groups{},
	}
	for i := range in.Taxonomy {
		if key := &in.Taxonomy[i]; concernsResources(key) {
			b.report.Keys = append(b.report.Keys, key.Name)
		}
	}
	total := 0
	done := 0
	for _, account := range in.Accounts {
		total += len(account.Resources)
	}
	b.report.Resources = make([]Resource, 0, total)
	for _, account := range in.Accounts {
		for _, gap := range account.Gaps {
			b.report.NotCovered = append(b.report.NotCovered, Gap{account.Name, gap})
		}
		translators := map[string]*translator{}
		for _, s := range account.Resources {
			if translators[s.TagRules()] == nil {
				translators[s.TagRules()] = newTranslator(in.Taxonomy, account.Cloud, s.TagRules())
			}
			b.add(account, s, translators[s.TagRules()])
			const progressStep = 1000
			if done++; in.Progress != nil && done%progressStep == 0 {
				in.Progress(done, total)
			}
		}
	}
	return b.finish()
}

// concernsResources is false of a key that is only for what is placed on.
func concernsResources(key *inventory.TagKey) bool {
	isResource := func(target inventory.TagTarget) bool {
		return target == inventory.OnResources || target.IsNative() || slices.Contains(provider.CommonTypes(), provider.Type(target))
	}
	return len(key.AppliesTo) == 0 || slices.ContainsFunc(slices.Concat(key.AppliesTo, key.RequiredOn), isResource)
}

type builder struct {
	Input
	taxonomy *tagging.Taxonomy
	tally    *tally
	report   *Report

	projects, accounts, types, keys groups
	excused                         map[*inventory.Exemption]int
	// valued are the keys that some resource has with a value.
	valued map[string]bool
}

func (b *builder) add(account Account, s *reconcile.Subject, translator *translator) {
	project := account.Project(s)
	if b.Projects != nil && !slices.Contains(b.Projects, project) {
		return
	}
	b.tally.add(account, s.Tags, translator)
	subject := tagging.Subject{
		Account: account.Name, Project: project, Name: s.Name, ID: s.ID, Region: s.Region, Scope: s.Scope,
		Types: []string{string(s.Type), string(s.NativeType), string(s.Alias)}, Tags: translator.translate(s.Tags),
	}
	r := Resource{Account: account.Name, Type: string(s.Type), Name: s.Name, ID: s.ID, Project: project, Missing: []string{}, Invalid: tag.Set{}}
	var excusing []*inventory.Exemption
	for _, fault := range b.taxonomy.Faults(subject, b.Now) {
		switch {
		case fault.Kind == tagging.Misplaced: // a live resource may be what is placed on, such as a subnet
		case fault.Exemption != nil && slices.Contains(excusing, fault.Exemption):
		case fault.Exemption != nil:
			excusing = append(excusing, fault.Exemption)
			b.excused[fault.Exemption]++
			r.Exempt = append(r.Exempt, fault.Key.Name)
		case fault.Kind == tagging.Missing:
			r.Missing = append(r.Missing, fault.Key.Name)
		default:
			r.Invalid = append(r.Invalid, tag.Tag{Key: fault.Key.Name, Value: fault.Value})
		}
	}
	for _, t := range subject.Tags {
		b.valued[t.Key] = b.valued[t.Key] || t.Value != ""
	}
	r.Compliant = len(r.Missing)+len(r.Invalid)+len(r.Exempt) == 0
	r.Tags = slices.DeleteFunc(subject.Tags, func(t tag.Tag) bool { return !slices.Contains(b.report.Keys, t.Key) })
	b.count(&r, subject.Types)
	b.report.Resources = append(b.report.Resources, r)
}

func (b *builder) count(r *Resource, types []string) {
	status := r.Status()
	b.report.Totals.add(status)
	b.projects.add(r.Project, status)
	b.accounts.add(r.Account, status)
	b.types.add(r.Type, status)
	for i := range b.Taxonomy {
		switch key := &b.Taxonomy[i]; {
		case slices.Contains(r.Missing, key.Name) || r.Invalid.HasKey(key.Name):
			b.keys.add(key.Name, NonCompliant)
		case slices.Contains(r.Exempt, key.Name):
			b.keys.add(key.Name, Exempt)
		case r.Tags.HasKey(key.Name) && key.BelongsOn(types...):
			b.keys.add(key.Name, Compliant)
		}
	}
}

func (b *builder) finish() *Report {
	r := b.report
	r.Totals.ByProject = b.projects.sorted()
	r.Totals.ByAccount = b.accounts.sorted()
	r.Totals.ByType = b.types.sorted()
	r.Totals.ByKey = b.keys.sorted()
	r.Spellings = b.tally.spellings(b.Taxonomy)
	r.Exemptions = []Exemption{}
	for _, key := range b.Taxonomy {
		for i, e := range key.Exempt {
			r.Exemptions = append(r.Exemptions, Exemption{key.Name, e.Until, e.Reason, !e.HoldsAt(b.Now), b.excused[&key.Exempt[i]]})
			for _, c := range e.Select.Tags {
				if c.Form == tag.Exact && c.Tag.Value == "" && b.valued[c.Tag.Key] {
					advice := fmt.Sprintf("{exists: %s}, with not: true for its absence", c.Tag.Key)
					r.Warnings = append(r.Warnings, fmt.Sprintf("in an exemption from %s, %s", key.Name, selector.ValuedWarning(c.Tag.Key, advice)))
				}
			}
		}
	}
	slices.SortStableFunc(r.Exemptions, func(a, b Exemption) int { return cmp.Compare(a.Until, b.Until) })
	return r
}

type groups map[string]*Count

func (g groups) add(name string, status Status) {
	if g[name] == nil {
		g[name] = &Count{}
	}
	g[name].add(status)
}

func (g groups) sorted() []Group {
	list := make([]Group, 0, len(g))
	for name, count := range g {
		list = append(list, Group{name, *count})
	}
	slices.SortFunc(list, func(a, b Group) int { return cmp.Or(b.NonCompliant-a.NonCompliant, cmp.Compare(a.Name, b.Name)) })
	return list
}
