package provisioning

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
)

// The bounds on what templates keeps.
const (
	keptTemplates = 128
	maxKept       = 32 << 10
)

// templates keeps the latest parsed templates. A site asks for the same few
// again and again, and parsing one costs more than placing it.
type templates struct {
	parsed *lru.Cache[templateText, *template.Template]
}

type templateText struct{ name, text string }

func newTemplates() templates {
	parsed, _ := lru.New[templateText, *template.Template](keptTemplates) // fails only for a size of 0
	return templates{parsed}
}

func (ts templates) parse(name string, text []byte) (*template.Template, error) {
	if err := template.Limit.CheckText(name, text); err != nil {
		return nil, err
	}
	key := templateText{name, string(text)}
	if t, ok := ts.parsed.Get(key); ok {
		return t, nil
	}
	file, err := source.Decode(name, []byte(key.text)) // a copy, since the template keeps it
	if err != nil {
		return nil, err
	}
	t, err := template.Parse(file)
	if err == nil && len(text) <= maxKept {
		ts.parsed.Add(key, t)
	}
	return t, err
}
