package inventory

import (
	"bytes"
	"cmp"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source"
)

// reader builds one inventory from many files.
type reader struct {
	decoder
	inv     *Inventory
	objects map[identity]*record
	// heads are the earlier values of org, settings and the like, by key.
	heads      map[string][]*source.Node
	file       int       // counts files, whose names need not differ
	writer     writtenBy // of the file being read
	gaps       []gaps    // by file
	join       join
	empty      bool
	incomplete bool
}

// record is an object's index in its list, and the places that define it.
type record struct {
	index   int
	file    int
	writer  writtenBy // of the first
	origins []source.Mark
}

func (rec *record) nodes() []*source.Node {
	nodes := make([]*source.Node, len(rec.origins))
	for i, o := range rec.origins {
		nodes[i] = o.Node()
	}
	return nodes
}

func newReader() *reader {
	return &reader{inv: &Inventory{}, objects: map[identity]*record{}, heads: map[string][]*source.Node{}, empty: true}
}

// parsedFile is a file, with its outline if it had to be parsed to see who wrote it.
type parsedFile struct {
	source.File
	writer   writtenBy
	outline  source.Outline
	problems diag.List
}

// entries yields what the file's documents list under a key.
func (f *parsedFile) entries(key string) iter.Seq[*source.Node] {
	return func(yield func(*source.Node) bool) {
		for _, document := range f.outline.Documents {
			for entry := range f.outline.Entries(document.Get(key)) {
				if !yield(entry) {
					return
				}
			}
		}
	}
}

// readFiles reads imports first, so that it is known what a hand-written file adds.
func (r *reader) readFiles(files []File) {
	var parsed []*parsedFile
	for _, f := range files {
		if file, err := openFile(f, len(files) == 1); err == nil {
			parsed = append(parsed, file)
		} else {
			r.problems.Add(diag.From(err)...)
			r.incomplete = true
		}
	}
	inOrder := func(a, b *parsedFile) int {
		return cmp.Or(cmp.Compare(a.writer, b.writer), cmp.Compare(a.Name, b.Name))
	}
	slices.SortStableFunc(parsed, inOrder)
	r.join = newJoin(parsed)
	slices.SortStableFunc(parsed, inOrder)
	for _, file := range parsed {
		r.readFile(file)
	}
	r.join.finish(r.inv)
	r.scopeGaps()
}

// openFile takes a file that is alone for an import, as it adds to none.
func openFile(f File, alone bool) (*parsedFile, error) {
	text, err := source.Decode(f.Name, f.Data)
	if err == nil {
		err = fileLimit.Check(f.Name, int64(len(f.Data)))
	}
	file := &parsedFile{File: text, writer: byHand}
	if alone {
		file.writer = byCloud
	}
	if err != nil || alone || !bytes.Contains(text.Text, []byte("imports")) {
		return file, err
	}
	file.outline, file.problems = text.Outline(isKind)
	for from := range file.entries("imports") {
		if from.Get("source").Scalar() == SourceAria {
			file.writer = byAria
		}
		file.writer = min(file.writer, byCloud)
	}
	return file, nil
}

func (r *reader) readFile(file *parsedFile) {
	r.file++
	r.writer = file.writer
	r.gaps = append(r.gaps, gaps{})
	var stream source.JSONReader
	switch {
	case file.outline.Documents != nil:
		r.readOutline(file.outline, file.problems)
	case stream.Open(file.File):
		r.readJSON(&stream)
	default:
		r.readOutline(file.Outline(isKind))
	}
}

func (r *reader) readJSON(stream *source.JSONReader) {
	for element := range stream.Elements(isKind) {
		if isKind(element.Key) {
			r.readObject(Kind(element.Key), element.Value, element.Mark)
		} else {
			element.Value = element.Mark.Node()
			r.readHead(element.Field)
		}
	}
	r.problems.Add(stream.Problems()...)
}

func (r *reader) readOutline(outline source.Outline, problems diag.List) {
	r.problems.Add(problems...)
	r.incomplete = r.incomplete || problems.Err() != nil
	for _, document := range outline.Documents {
		switch {
		case document.Kind != source.Map:
			r.problems.Errorf(document.Pos, "an inventory is a map with keys such as accounts, computes and zones, not %s", document.Kind)
			continue
		case document.Get("resources") != nil:
			r.problems.Errorf(document.Pos, aTemplate)
			continue
		}
		for _, field := range document.Fields {
			if !isKind(field.Key) {
				r.readHead(field)
				continue
			}
			for entry, mark := range outline.Entries(field.Value) {
				r.readObject(Kind(field.Key), entry, mark)
			}
		}
	}
}

const aTemplate = "this is a template, not an inventory; keep templates out of the inventory's files and folders"

func isKind(key string) bool { return Kind(key).Noun() != "" }

// readHead reads a top-level key that is not a list of objects.
func (r *reader) readHead(field source.Field) {
	r.empty = false
	target := get(reflect.ValueOf(r.inv).Elem(), field.Key)
	switch {
	case field.Key == "$schema", strings.HasPrefix(field.Key, "x-"):
		// For editors, and for holding anchors.
	case field.Key == "version":
		if version, ok := field.Value.Int(); !field.Value.IsNull() && (!ok || version != Version) {
			r.problems.Errorf(field.Value.Pos, "this release reads inventories of version %d, not %q", Version, field.Value.Text)
		}
	case field.Key == "resources":
		r.problems.Errorf(field.Pos, aTemplate)
	case !target.IsValid():
		keys := append([]string{"version"}, shapeOf(reflect.TypeFor[Inventory]()).keys...)
		r.problems.Errorf(field.Pos, "an inventory has no field %q%s", field.Key, suggest.HintOrList(field.Key, keys))
	default:
		value := reflect.New(target.Type()).Elem()
		r.decode(field.Value, value, label{key: field.Key})
		if kinds, ok := value.Interface().([]Kind); ok {
			r.gaps[r.file-1].kinds = append(r.gaps[r.file-1].kinds, kinds...)
		}
		r.merge(target, value, field.Value, r.heads[field.Key], field.Key)
		r.heads[field.Key] = append(r.heads[field.Key], field.Value)
	}
}

func (r *reader) readObject(kind Kind, n *source.Node, from source.Mark) {
	if n.IsNull() || r.writer == byAriasCloud && ariaDecides(kind) {
		return
	}
	r.empty = false
	if n.Kind != source.Map {
		r.problems.Errorf(n.Pos, "each entry of %s is a map with a name, not %s", kind, n.Kind)
		return
	}
	// Decode in place at the end of the list, and give the slot back if the
	// object turns out not to be new.
	list := r.inv.list(kind)
	last := list.Len()
	if last == list.Cap() {
		list.Grow(last + 1) // append's own steps would copy a large fleet five times over
	}
	list.SetLen(last + 1)
	object := list.Index(last)
	r.kind = kind
	r.decode(n, object, label{})
	object.Addr().Interface().(named).meta().Pos = n.Pos

	r.rename(kind, object)
	id := identify(kind, object)
	r.own(id)
	if kind == Accounts && id.name != "" {
		r.gaps[r.file-1].accounts = append(r.gaps[r.file-1].accounts, id.name)
	}
	switch earlier := r.objects[id]; {
	case id.name == "":
		r.problems.Errorf(n.Pos, "this %s needs a name", kind.Noun())
	case earlier == nil:
		r.objects[id] = &record{index: last, file: r.file, writer: r.writer, origins: []source.Mark{from}}
		if len(r.inv.Imports) > 0 && r.writer == byHand && get(object, "planned").Bool() {
			r.noteAddedTags(id, object, reflect.Value{})
		}
		return
	case earlier.file == r.file:
		nodes := earlier.nodes()
		r.problems.Errorf(n.Pos, "the %s %q is already on line %d; keep one, or rename the other", kind.Noun(), id.name, nodes[len(nodes)-1].Pos.Line)
	case r.writer == byAriasCloud && earlier.writer == byAria:
		r.overlay(list.Index(earlier.index), object)
		earlier.file = r.file
		earlier.origins = slices.Insert(earlier.origins, 0, from) // a conflict quotes the first
	default:
		if r.writer == byHand && earlier.writer != byHand {
			r.noteAddedTags(id, object, list.Index(earlier.index))
		}
		r.merge(list.Index(earlier.index), object, n, earlier.nodes(), "")
		earlier.file = r.file
		earlier.origins = append(earlier.origins, from)
	}
	object.SetZero()
	list.SetLen(last)
}
