package aria

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
)

// convertCustomProperties keeps those of a project that are read. People keep
// anything there, under any name, so no test for a secret would be enough.
func (c *converter) convertCustomProperties(hooks []inventory.Hook, scripts []File) {
	readers := c.decidingText()
	for i, hook := range hooks {
		readers = append(readers, hook.Criteria, scripts[i].Text)
	}
	read := strings.Join(readers, "\n")
	isRead := map[string]bool{}
	for _, p := range c.projects {
		project := c.projectByID[p.ID]
		project.Properties = map[string]string{}
		var unread []string
		for _, key := range slices.Sorted(maps.Keys(p.CustomProperties)) {
			if _, known := isRead[key]; !known {
				isRead[key] = template.DecidesPlaceOrTags(key) || mentions(read, key)
			}
			switch value := string(p.CustomProperties[key]); {
			case strings.HasPrefix(key, "__"): // Aria's own settings
			case c.options.KeepSecrets:
				project.Properties[key] = value
			case !isRead[key]:
				unread = append(unread, strconv.Quote(key))
			case isSecret(key, value):
				c.warn("the property %q of the project %q looks like a credential, and is left out", key, project.Name)
			default:
				project.Properties[key] = value
			}
		}
		if len(unread) > 0 {
			c.warn("the project %q is imported without the properties that no placement, tag or hook reads: %s", project.Name, words.All(unread))
		}
	}
}

func isSecret(name, value string) bool {
	_, redacted := secret.RedactYAML(value)
	return secret.IsName(name) || secret.IsValue(value) || len(redacted) > 0
}

// mentions reports whether a text holds a name, and not only as part of a longer one.
func mentions(text, name string) bool {
	return name != "" && regexp.MustCompile(`(?:^|\W)`+regexp.QuoteMeta(strings.ToValidUTF8(name, ""))+`(?:\W|$)`).MatchString(text)
}

// decidingText returns every expression, of every template, that placement or a tag depends on.
func (c *converter) decidingText() []string {
	if !slices.ContainsFunc(c.projects, func(p project) bool { return len(p.CustomProperties) > 0 }) {
		return nil
	}
	contents := map[text]bool{}
	for _, b := range c.blueprints {
		contents[b.Content] = true
	}
	for _, v := range c.library.versions {
		contents[v.Content] = true
	}
	all := map[string]bool{}
	for content := range contents {
		documents, _ := source.File{Text: []byte(content)}.Documents() // lint says what is wrong with it
		for _, root := range documents {
			for _, expression := range decidingExpressions(root) {
				all[expression] = true
			}
		}
	}
	return slices.Collect(maps.Keys(all))
}

// decidingExpressions follows the properties and variables that those expressions name.
func decidingExpressions(root *source.Node) []string {
	fields := func(n *source.Node) []source.Field {
		if n == nil {
			return nil
		}
		return n.Fields
	}
	waiting := slices.Clone(fields(root.Get("variables")))
	for _, resource := range fields(root.Get("resources")) {
		waiting = slices.Concat(waiting, fields(resource.Value), fields(resource.Value.Get("properties")))
	}
	var found []string
	named := map[string]bool{}
	for grew := true; grew; {
		before := len(waiting)
		waiting = slices.DeleteFunc(waiting, func(field source.Field) bool {
			if field.Key == "properties" || !template.DecidesPlaceOrTags(field.Key) && !named[field.Key] {
				return false
			}
			for _, expression := range appendExpressions(nil, field.Value) {
				expression = otherRoots().ReplaceAllString(expression, "")
				found = append(found, expression)
				for _, name := range identifier().FindAllString(expression, -1) {
					named[name] = true
				}
			}
			return true
		})
		grew = len(waiting) < before
	}
	return found
}

var (
	identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w-]+`) })
	// otherRoots finds the references that cannot lead to a project's property.
	otherRoots = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:input|env|propgroup|secret)(?:\.\w+)+`) })
)

func appendExpressions(list []string, n *source.Node) []string {
	if n == nil {
		return list
	}
	if _, expression, ok := strings.Cut(n.Text, "${"); ok {
		list = append(list, expression)
	}
	for _, item := range n.Items {
		list = appendExpressions(list, item)
	}
	for _, field := range n.Fields {
		list = appendExpressions(list, field.Value)
	}
	return list
}
