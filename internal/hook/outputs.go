package hook

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tagplane/tagplane/internal/hook/protocol"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

const maxEdits = 1000

// Changes is what a hook's outputs really change.
type Changes struct {
	// Edits are of the tags, and Properties of the custom properties. Each has a key once.
	Edits, Properties []Edit
	// Names is nil, or has one for each of the payload's machines.
	Names []string
}

// IsZero reports whether nothing changes.
func (c Changes) IsZero() bool { return len(c.Edits)+len(c.Properties)+len(c.Names) == 0 }

// outputReader judges the outputs of every kind of hook, so that they mean the same in all.
type outputReader struct {
	Changes
	topic  inventory.Topic
	inputs *source.Node
	// unused has a line for each output that Aria would not act on either.
	unused []string
}

func readOutputs(done protocol.Done, inputs *source.Node, topic inventory.Topic) (_ Changes, unused []string, err error) {
	r := outputReader{topic: topic, inputs: inputs}
	for _, part := range []struct {
		text string
		read func(source.Field) error
	}{{done.Left, r.readLeft}, {done.Globals, r.readGlobal}, {done.Returned, r.readOutput}} {
		switch outputs := parseJSON([]byte(part.text)); {
		case part.text == "":
		case len(part.text) > 2*protocol.MaxOutputBytes:
			return Changes{}, nil, errors.New(protocol.TooMuchOutput)
		case outputs == nil:
			return Changes{}, nil, errors.New("its outputs are not JSON")
		case outputs.Kind == source.Map:
			for _, field := range outputs.Fields {
				if err := part.read(field); err != nil {
					return Changes{}, nil, err
				}
			}
		case !outputs.IsNull():
			r.unused = append(r.unused, "what it returned is not used: outputs are a map, such as {tags: {...}}")
		}
	}
	r.Edits = effective(r.Edits, inputs.Get(protocol.Tags))
	r.Properties = effective(r.Properties, inputs.Get(protocol.CustomProperties))
	return r.Changes, r.unused, checkEdits(r.Edits)
}

// readLeft takes an input as the script left it, so what is missing was deleted.
func (r *outputReader) readLeft(field source.Field) error {
	if field.Value.IsNull() {
		return nil
	}
	edits := r.editsOf(field.Key)
	if given := r.inputs.Get(field.Key); edits != nil {
		for _, pair := range given.Fields {
			*edits = append(*edits, Edit{Key: pair.Key, Delete: true})
		}
	}
	return r.readOutput(field)
}

func (r *outputReader) editsOf(output string) *[]Edit {
	return map[string]*[]Edit{protocol.Tags: &r.Edits, protocol.CustomProperties: &r.Properties}[output]
}

// readGlobal allows for an Orchestrator script's working variables, which are globals too.
func (r *outputReader) readGlobal(field source.Field) error {
	switch {
	case field.Key == protocol.Tags:
	case field.Key != protocol.CustomProperties && !r.topic.PrecedesProvisioning():
		return nil // it is too late for Aria to act on it
	case field.Value.IsScalar():
		r.unused = append(r.unused, fmt.Sprintf("the global %s is text, so it is not taken for an output", field.Key))
		return nil
	}
	return r.readOutput(field)
}

func (r *outputReader) readOutput(field source.Field) error {
	given := r.inputs.Get(field.Key)
	switch edits := r.editsOf(field.Key); {
	case field.Value.IsNull():
	case edits != nil:
		return readPairs(field, edits)
	case field.Key == protocol.ResourceNames:
		return r.readNames(field.Value.Entries(), given)
	case !slices.Contains(protocol.Outputs, field.Key):
		if given == nil {
			r.unused = append(r.unused, fmt.Sprintf("the output %q is not used: it is none of Aria's", field.Key))
		}
	case string(field.Value.JSON()) != string(given.JSON()):
		return fmt.Errorf("it set %s, which Aria would act on; tagplane takes only tags, customProperties and resourceNames", field.Key)
	}
	return nil
}

func readPairs(output source.Field, edits *[]Edit) error {
	pairs := output.Value.Fields
	if output.Value.IsScalar() {
		return fmt.Errorf("%s must be a map, or a list of {key, value}", output.Key)
	}
	for _, item := range output.Value.Items {
		if !item.Get("key").IsScalar() || item.Get("value") == nil {
			return fmt.Errorf("%s is a list, so each entry must be {key, value}", output.Key)
		}
		pairs = append(pairs, source.Field{Key: item.Get("key").Text, Value: item.Get("value")})
	}
	for _, pair := range pairs {
		if !pair.Value.IsNull() && !pair.Value.IsScalar() {
			return fmt.Errorf("the value of %q in %s must be text, a number, true, false or null", pair.Key, output.Key)
		}
		*edits = append(*edits, Edit{Key: pair.Key, Value: pair.Value.Scalar(), Delete: pair.Value.IsNull()})
	}
	return nil
}

func (r *outputReader) readNames(items []*source.Node, given *source.Node) error {
	if len(items) != len(given.Items) {
		return fmt.Errorf("resourceNames must have one name for each machine, which is %d, and has %d", len(given.Items), len(items))
	}
	r.Names = nil
	if slices.EqualFunc(items, given.Items, func(a, b *source.Node) bool { return a.Scalar() == b.Text }) {
		return nil
	}
	if !r.topic.PrecedesProvisioning() {
		return fmt.Errorf("it changed resourceNames on %s, when the machine has its name already", r.topic)
	}
	for i, item := range items {
		name := strings.TrimSpace(item.Scalar())
		if name == "" || strings.ContainsFunc(name, unicode.IsControl) {
			return fmt.Errorf("resourceNames[%d] must be a name: one line of text", i)
		}
		r.Names = append(r.Names, name)
	}
	return nil
}

func checkEdits(edits []Edit) error {
	if len(edits) > maxEdits {
		return fmt.Errorf("it changed %d tags, and the limit is %d", len(edits), maxEdits)
	}
	for _, edit := range edits {
		switch {
		case strings.TrimSpace(edit.Key) == "":
			return errors.New("it left a tag with no key")
		case tag.IsStandard(edit.Key):
			return fmt.Errorf("it cannot set the tag %q: keys that start with %q are tagplane's own", edit.Key, tag.StandardPrefix)
		}
	}
	return nil
}

// effective keeps the last edit of each key, unless it leaves the key as it was shown.
func effective(edits []Edit, shown *source.Node) []Edit {
	before := map[string]string{}
	for _, pair := range shown.Fields {
		before[pair.Key] = pair.Value.Text
	}
	var kept []Edit
	seen := map[string]bool{}
	for _, edit := range slices.Backward(edits) {
		value, had := before[edit.Key]
		same := edit.Delete && !had || !edit.Delete && had && value == edit.Value
		if !seen[edit.Key] && !same {
			kept = append(kept, edit)
		}
		seen[edit.Key] = true
	}
	slices.Reverse(kept)
	return kept
}
