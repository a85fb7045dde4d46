package replay

import (
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/tagnode"
	"github.com/tagplane/tagplane/placement"
)

var keys = []string{"id", "project", "count", "cpu", "memoryMB", "gpu", "flavor", "image", "constraints", "release"}

// request is one line. It lasts until the next is parsed.
type request struct {
	id         *source.Node
	release    bool
	project    string
	projectPos diag.Pos
	count      int
	machine    placement.Resource

	cpu, memoryMB, gpu int64 // what machine points to
}

// parser reuses its memory from line to line.
type parser struct {
	reader   source.JSONReader
	request  request
	problems diag.List
}

func (p *parser) parse(line []byte) (*request, error) {
	var root *source.Node
	root, p.problems = p.reader.Parse(source.File{Text: line})
	if root == nil || root.Kind != source.Map || !utf8.Valid(line) {
		return nil, malformed(line)
	}
	r := &p.request
	*r = request{count: 1, machine: placement.Resource{Type: "Cloud.Machine", Constraints: r.machine.Constraints[:0]}}
	for i := range root.Fields {
		p.field(&root.Fields[i], r)
	}
	switch {
	case r.id.Scalar() == "":
		p.problems.Errorf(root.Pos, `a line needs an "id" or a "release", as text`)
	case r.release && len(root.Fields) > 1:
		p.problems.Errorf(root.Pos, "a release stands alone on its line")
	default:
		r.machine.ID.Name = r.id.Text
	}
	return r, p.problems.Err()
}

func (p *parser) field(f *source.Field, r *request) {
	switch f.Key {
	case "id":
		r.id = f.Value
	case "release":
		r.id = f.Value
		r.release = true
	case "project":
		r.project = p.text(f)
		r.projectPos = f.Value.Pos
	case "flavor":
		r.machine.Flavor = p.text(f)
	case "image":
		r.machine.Image = p.text(f)
	case "count":
		if count := int64(1); p.number(f, &count, 1, placement.MaxInstances) {
			r.count = int(count)
		}
	case "cpu":
		r.machine.CPU = p.size(f, &r.cpu)
	case "memoryMB":
		r.machine.MemoryMB = p.size(f, &r.memoryMB)
	case "gpu":
		r.machine.GPU = p.size(f, &r.gpu)
	case "constraints":
		r.machine.Constraints = tagnode.AppendConstraints(r.machine.Constraints, f.Value, &p.problems)
	default:
		p.problems.Errorf(f.Pos, "a request has no field %q%s", f.Key, suggest.HintOrList(f.Key, keys))
	}
}

func (p *parser) text(f *source.Field) string {
	if !f.Value.IsNull() && !f.Value.IsScalar() {
		p.problems.Errorf(f.Value.Pos, "%s must be text, not %s", f.Key, f.Value.Kind)
	}
	return f.Value.Scalar()
}

func (p *parser) size(f *source.Field, into *int64) *int64 {
	if p.number(f, into, 0, placement.MaxSize) {
		return into
	}
	return nil
}

func (p *parser) number(f *source.Field, into *int64, least, most int64) (given bool) {
	if f.Value.IsNull() {
		return false
	}
	value, ok := f.Value.Int()
	if !ok || value < least || value > most {
		p.problems.Errorf(f.Value.Pos, "%s must be a whole number from %d to the limit of %s", f.Key, least, words.Number(most))
		return false
	}
	*into = value
	return true
}

func malformed(line []byte) error {
	if _, err := source.Decode("", line); err != nil {
		return err
	}
	var discard json.RawMessage
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(line, &discard)); ok {
		column := utf8.RuneCount(line[:syntax.Offset])
		return diag.Errorf(diag.Pos{Column: column}, "this is not JSON: %v; write one whole object a line", syntax)
	}
	return diag.Errorf(diag.Pos{}, `a request is one JSON object a line, such as {"id":"a","cpu":2}`)
}
