package template

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/yamlout"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// Values are the values given for inputs. A key is an input's name, or the path
// of a field inside an object, such as "disk.size", which goes over the
// object's own value. Text is read as the input's type, and null is not given.
type Values map[string]expr.Value

// ValuesFromFile reads a YAML or JSON map from names to values, and also returns
// its warnings. An empty file gives no values.
func ValuesFromFile(file source.File) (Values, diag.List, error) {
	if documents, problems := file.Documents(); len(documents) == 0 && len(problems) == 0 {
		return Values{}, nil, nil
	}
	root, problems := file.Document("a map of inputs")
	if err := problems.Err(); err != nil {
		return nil, nil, err
	}
	values, err := valuesOf(expr.FromNode(root))
	return values, problems, err
}

// ValuesFromJSON reads a JSON object from names to values, or a JSON string that
// holds such a map in YAML. No data gives no values.
func ValuesFromJSON(data []byte) (Values, error) {
	if len(data) == 0 {
		return Values{}, nil
	}
	v, err := expr.FromJSON(string(data))
	if err == nil && v.Kind() == expr.KindText {
		v, err = expr.FromYAML(v.Reveal())
	}
	if err != nil {
		return nil, errorf(BadInput, diag.Pos{}, "the inputs cannot be read: %v", err)
	}
	return valuesOf(v)
}

// RevealJSON returns what ValuesFromJSON reads as the same values, secrets included.
// JSON cannot keep both the type and the spelling of 0x2, 007 or True, and the input's
// type decides which counts, so values with such a scalar travel as YAML.
func (v Values) RevealJSON() (json.RawMessage, error) {
	if len(v) == 0 {
		return nil, nil
	}
	root := &source.Node{Kind: source.Map}
	for _, path := range slices.Sorted(maps.Keys(v)) {
		root.Fields = append(root.Fields, source.Field{Key: path, Value: v[path].RevealNode()})
	}
	if !needsYAML(root) {
		return root.JSON(), nil
	}
	var text []byte
	for _, field := range root.Fields {
		entry, err := yamlout.Entry(field.Key, yamlout.Tree(field.Value))
		if err != nil {
			return nil, fmt.Errorf("writing the input %s: %w", field.Key, err)
		}
		text = append(text, entry...)
	}
	return source.AppendJSONString(nil, string(text)), nil
}

func needsYAML(n *source.Node) bool {
	if n.Kind == source.Number || n.Kind == source.Bool {
		return string(n.JSON()) != n.Text
	}
	return slices.ContainsFunc(n.Items, needsYAML) || slices.ContainsFunc(n.Fields, func(f source.Field) bool { return needsYAML(f.Value) })
}

func valuesOf(v expr.Value) (Values, error) {
	if v.Kind() != expr.KindMap && !v.IsNull() {
		return nil, errorf(BadInput, v.Pos(), "inputs are a map from names to values, not %s", v.Kind())
	}
	values := Values{}
	for i, name := range v.Keys() {
		values[name] = v.Item(i)
	}
	return values, nil
}

// RecordedValues returns those inputs of a request, as Aria records them, that t can
// take. The record also holds the fields of a form, and secrets in encrypted form.
func (t *Template) RecordedValues(inputs json.RawMessage, groups *Groups) Values {
	values, _ := ValuesFromJSON(inputs) // what is no map gives no values
	maps.DeleteFunc(values, func(path string, value expr.Value) bool {
		return !t.Declares(path, groups) || value.Kind() == expr.KindText && strings.HasPrefix(value.Reveal(), "((") && secret.IsValue(value.Reveal())
	})
	return values
}

// Declares reports whether a value may be given for path.
func (t *Template) Declares(path string, groups *Groups) bool {
	_, declared := t.inputFor(path, groups)
	return declared
}

// inputFor returns the input that a path starts in, if the whole path is valid.
func (t *Template) inputFor(path string, groups *Groups) (int, bool) {
	if i, found := t.inputAt[path]; found {
		return i, true
	}
	names := strings.Split(path, ".")
	i, found := t.inputAt[names[0]]
	if !found {
		return 0, false
	}
	in := groups.fill(t.inputs[i])
	for _, name := range names[1:] {
		if in.Type != Object || len(in.Options) > 0 {
			return 0, false
		}
		if len(in.Properties) == 0 {
			break
		}
		if in = in.Property(name); in == nil {
			return 0, false
		}
	}
	return i, true
}

// inputPaths returns the names of the inputs, and if deep is set the paths of their fields too.
func (t *Template) inputPaths(groups *Groups, deep bool) []string {
	var paths []string
	var add func(prefix string, inputs []*Input)
	add = func(prefix string, inputs []*Input) {
		for _, in := range inputs {
			if paths = append(paths, prefix+in.Name); deep {
				add(prefix+in.Name+".", in.Properties)
			}
		}
	}
	add("", t.Inputs(groups))
	return slices.Clip(paths)
}

func inputNames(inputs []*Input) []string {
	names := make([]string, len(inputs))
	for i, in := range inputs {
		names[i] = in.Name
	}
	return names
}

// declareGiven declares an input without a type for each given value.
func (t *Template) declareGiven(values Values) {
	for _, path := range slices.Sorted(maps.Keys(values)) {
		name, _, nested := strings.Cut(path, ".")
		if !t.names.Inputs[name] {
			t.names.Inputs[name] = true
			t.inputAt[name] = len(t.inputs)
			t.inputs = append(t.inputs, &Input{Name: name, Encrypted: secret.IsName(name), nullable: true})
		}
		if nested {
			t.inputs[t.inputAt[name]].Type = Object
		}
	}
}

// Get returns the value given for path, by itself or inside its object, or null.
func (v Values) Get(path string) expr.Value {
	names := strings.Split(path, ".")
	for length := len(names); length > 0; length-- {
		value := v[strings.Join(names[:length], ".")]
		for _, name := range names[length:] {
			value = unpack(value).Get(name)
		}
		if !value.IsNull() {
			return value
		}
	}
	return expr.Value{}
}

// Flags returns the values as --input flags for a shell, with secrets hidden.
func (v Values) Flags() string {
	var flags []string
	for _, path := range slices.Sorted(maps.Keys(v)) {
		if v[path].IsNull() {
			continue
		}
		flags = append(flags, "--input "+words.Shell(path+"="+v[path].String()))
	}
	return strings.Join(flags, " ")
}

// Fields returns the names of the fields that are given for an object, sorted.
func (v Values) Fields(path string) []string {
	names := slices.Clone(unpack(v.Get(path)).Keys())
	for given := range v {
		if rest, found := strings.CutPrefix(given, path+"."); found {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
