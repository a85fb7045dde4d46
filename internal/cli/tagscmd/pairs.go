package tagscmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// cloudReport is what one cloud makes of the tags.
type cloudReport struct {
	Name     string   `json:"name,omitempty"`
	Tags     tag.Set  `json:"tags"`
	Warnings []string `json:"warnings"`
	// Errors say why the cloud refuses the set.
	Errors []string `json:"errors,omitempty"`

	dialect dialect.Dialect
	entries []dialect.Entry
}

// comparison is what every cloud makes of them.
type comparison struct {
	Dialects []cloudReport `json:"dialects"`
	Warnings []string      `json:"warnings"`

	given []tag.Tag
}

func (r *renderCommand) renderPairs(args []string) error {
	tags, err := parsePairs(args)
	if err != nil {
		return err
	}
	resourceType, err := r.checkType()
	if err != nil {
		return err
	}
	all := comparison{Warnings: []string{}, given: tags}
	var refusals diag.List
	for _, d := range dialect.All() {
		if *r.dialect != allDialects && *r.dialect != d.Name() {
			continue
		}
		cloud := renderFor(d.ForType(resourceType), tags, *r.policy)
		all.Dialects = append(all.Dialects, cloud)
		all.Warnings = append(all.Warnings, cloud.Warnings...)
		for _, reason := range cloud.Errors {
			refusals.Errorf(diag.Pos{}, "%s", reason)
		}
	}
	switch {
	case *r.dialect == allDialects && (refusals == nil || *r.format != terraform):
		err = r.print(all)
	case refusals == nil:
		only := all.Dialects[0]
		only.Name = ""
		err = r.print(only)
	}
	for _, warning := range all.Warnings {
		r.console.Warn(diag.Warningf(diag.Pos{}, "%s", warning))
	}
	if err == nil && refusals != nil {
		return console.No(refusals)
	}
	return err
}

func parsePairs(args []string) ([]tag.Tag, error) {
	tags := make([]tag.Tag, len(args))
	for i, arg := range args {
		key, value, _ := strings.Cut(arg, "=")
		switch {
		case !utf8.ValidString(arg):
			return nil, fmt.Errorf("the tag %q is not UTF-8 text", arg)
		case strings.TrimSpace(key) == "":
			return nil, fmt.Errorf("the tag %q has no key; write KEY=VALUE, or KEY alone", arg)
		}
		tags[i] = tag.Tag{Key: key, Value: value}
	}
	return tags, nil
}

// checkType checks --type, since a misspelt one would pass for a type with the general rules.
func (r *renderCommand) checkType() (string, error) {
	if r.resourceType == "" {
		return "", nil
	}
	var known []string
	for _, d := range dialect.All() {
		if *r.dialect == allDialects || *r.dialect == d.Name() {
			known = append(known, d.Types()...)
		}
	}
	if len(known) == 0 {
		return "", fmt.Errorf("--type is for aws and azure; %s has the same rules for every resource", *r.dialect)
	}
	if strings.ContainsAny(r.resourceType, ".:") {
		return r.resourceType, nil
	}
	for _, common := range provider.CommonTypes() {
		known = append(known, string(common))
	}
	bare := strings.NewReplacer("-", "", "_", "", " ", "").Replace
	at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(bare(name), bare(r.resourceType)) })
	if at < 0 {
		return "", fmt.Errorf("--type %q is neither a short name nor one like Microsoft.Network/dnsZones or s3:bucket%s",
			r.resourceType, suggest.HintOrList(r.resourceType, slices.Compact(slices.Sorted(slices.Values(known)))))
	}
	return known[at], nil
}

func renderFor(d dialect.Dialect, tags []tag.Tag, policy dialect.Policy) cloudReport {
	result, err := d.Render(tags, dialect.Options{OnCollision: policy})
	cloud := cloudReport{
		Name: d.Name(), Tags: tag.NewSet(result.Tags...), Warnings: messages(result.Warnings),
		dialect: d, entries: result.Entries,
	}
	if refused, ok := errors.AsType[*dialect.RefusedError](err); ok {
		cloud.Errors = messages(refused.Reasons)
	}
	return cloud
}

func messages(notes []dialect.Note) []string {
	texts := make([]string, len(notes))
	for i, note := range notes {
		texts[i] = note.Message
	}
	return texts
}

func (c cloudReport) text(style console.Styles) string { return entryLines(c.entries, "", style) }

func (c cloudReport) variables() []attribute {
	return []attribute{tagMap("tags", c.Tags, c.dialect.SeveralValues())}
}

// text shows each tag with a row for each cloud: eight columns would not fit.
func (c comparison) text(style console.Styles) string {
	blocks := make([]string, len(c.given))
	for i, given := range c.given {
		table := console.Table{Indent: "  "}
		for _, cloud := range c.Dialects {
			switch {
			case cloud.Errors != nil:
				table.Row(cloud.Name, style.Bad("the set is refused"))
			case cloud.entries[i].Dropped:
				table.Row(cloud.Name, style.Bad("dropped for ")+console.Pair(cloud.entries[i].Written))
			case cloud.entries[i].Written != given:
				table.Row(cloud.Name, style.Caution(console.Pair(cloud.entries[i].Written))+style.Dim("  (changed)"))
			default:
				table.Row(cloud.Name, console.Pair(given))
			}
		}
		blocks[i] = style.Bold(console.Pair(given)) + "\n" + table.String()
	}
	return strings.Join(blocks, "\n")
}

func (c comparison) variables() []attribute {
	var maps []attribute
	for _, cloud := range c.Dialects {
		name := strings.ReplaceAll(cloud.Name, "-", "_") + "_tags"
		maps = append(maps, tagMap(name, cloud.Tags, cloud.dialect.SeveralValues()))
	}
	return maps
}
