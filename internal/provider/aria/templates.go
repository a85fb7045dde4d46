package aria

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/source/directive"
)

// Template is a cloud template, ready to be written.
type Template struct {
	// File is a name without a folder, safe and unique on every file system.
	File string
	// Text is the author's. If only one project may use the template, a comment
	// that says so follows the last line, so that line numbers stay Aria's.
	Text string
}

var (
	reservedOnWindows = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)$`) })
	writtenField      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*([\w-]+):[ \t]*['"]?[^\s'"$#]`) })
)

func (c *converter) convertTemplates() []Template {
	var templates []Template
	var claims []claim
	for _, b := range c.blueprints {
		if b.Content.trimmed() == "" {
			c.warn("the template %q is empty, and is left out", b.label())
			continue
		}
		template, name := Template{Text: string(b.Content)}, claim{id: b.ID, name: fileName(b.label())}
		if project := c.projectByID[b.ProjectID]; project != nil {
			if name.hint = fileName(project.Name); !b.Shared {
				template.Text = directive.WithProjects(template.Text, project.Name)
			}
		}
		fields := writtenField().FindAllStringSubmatch(template.Text, -1)
		if slices.ContainsFunc(fields, func(field []string) bool { return secret.IsName(field[1]) }) {
			c.warn("the template %q has a password written in it; look at it before you commit it", b.label())
		}
		templates, claims = append(templates, template), append(claims, name)
	}
	for i, name := range uniqueNames(claims, strings.ToLower, func(name, addition string) string { return name + "." + addition }) {
		templates[i].File = name + ".yaml"
	}
	slices.SortFunc(templates, func(a, b Template) int { return strings.Compare(a.File, b.File) })
	return templates
}

// fileName keeps the letters and digits of a name, with dashes between its words.
func fileName(name string) string {
	const longest = 80 // bytes
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	safe := strings.Join(words, "-")
	safe = strings.ToValidUTF8(safe[:min(len(safe), longest)], "")
	if safe == "" || reservedOnWindows().MatchString(safe) {
		return strings.TrimSuffix("template-"+safe, "-")
	}
	return safe
}
