package aria

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tagplane/tagplane/internal/base/secret"
)

// Template is a cloud template's draft, or one of its released versions.
type Template struct {
	File
	// Project is the one that owns it, if that is listed. Unless the template is
	// Shared, no other may request it.
	Project string
	Shared  bool
}

func (c *converter) convertTemplates() []Template {
	claims := make([]claim, len(c.blueprints))
	for i, b := range c.blueprints {
		claims[i] = claim{id: b.ID, name: fileName(b.label())}
		if project := c.projectByID[b.ProjectID]; project != nil {
			claims[i].hint = fileName(project.Name)
		}
	}
	var templates []Template
	for i, name := range uniqueFileNames(claims) {
		b := c.blueprints[i]
		c.templateNames[b.ID] = name
		if !c.options.Templates {
			continue
		}
		add := func(content text, version text) {
			if content.trimmed() == "" {
				c.warn("the template %q is empty, and is left out", strings.TrimSuffix(b.label()+"@"+string(version), "@"))
				return
			}
			t := Template{File: File{Text: string(content)}, Shared: bool(b.Shared)}
			t.Name = c.templateFile(origin{blueprint: b.ID, version: version})
			if !c.options.KeepSecrets {
				t.Text, t.Redacted = secret.RedactYAML(t.Text)
			}
			if project := c.projectByID[b.ProjectID]; project != nil {
				t.Project = project.Name
			}
			templates = append(templates, t)
		}
		add(b.Content, "")
		for _, v := range b.releasedVersions() {
			add(c.library.versions[origin{blueprint: b.ID, version: v.Version}].Content, v.Version)
		}
	}
	slices.SortFunc(templates, func(a, b Template) int { return strings.Compare(a.Name, b.Name) })
	return templates
}

// templateFile returns the name of a draft's or a version's file, or "".
func (c *converter) templateFile(from origin) string {
	if name, ok := c.templateNames[from.blueprint]; ok {
		return versionFile(name, from.version)
	}
	return ""
}

var plainVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.+-]{1,60}$`) })

func versionFile(name string, version text) string {
	switch {
	case version == "":
		return name + ".yaml"
	case plainVersion().MatchString(string(version)):
		return name + "@" + string(version) + ".yaml"
	}
	return name + "@" + fileName(string(version)) + "." + digest(version)[:8] + ".yaml"
}

func (c *converter) redactScript(script string) File {
	if c.options.KeepSecrets {
		return File{Text: script}
	}
	redacted, lines := secret.RedactScript(script)
	return File{Text: redacted, Redacted: lines}
}

func uniqueFileNames(claims []claim) []string {
	return uniqueNames(claims, strings.ToLower, func(name, addition string) string { return name + "." + addition })
}

var reservedOnWindows = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)$`) })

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
