package inventory

import (
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/tagnode"
	"github.com/tagplane/tagplane/tag"
)

// MaxAmount is the greatest number in an inventory, so that sums over a fleet
// cannot overflow. The least is 0.
const MaxAmount = 1_000_000_000_000

// decoder turns nodes into the model's values, reporting all that does not fit.
type decoder struct {
	problems diag.List
	kind     Kind // of the object being read
	// references are checked once all files are read. The first owned of them
	// know their owner.
	references []reference
	owned      int
	tags       []tag.Tag // scratch
}

// reference is a name that must be found in another list.
type reference struct {
	owner identity
	to    Kind
	name  string
	pos   diag.Pos
}

// own gives the references just read to the object that holds them.
func (d *decoder) own(id identity) {
	for ; d.owned < len(d.references); d.owned++ {
		d.references[d.owned].owner = id
	}
}

// label says what a value is to its parent. An object of a list has no key.
type label struct {
	key string
	ref Kind
}

func (d *decoder) decode(n *source.Node, v reflect.Value, as label) {
	switch t := v.Type(); {
	case n.IsNull():
	case t == tagSetType, t == tagListType:
		d.decodeTags(n, v, as)
	case t == constraintsType && d.kind == Machines && as.key == "constraints":
		v.Set(reflect.ValueOf(tagnode.AppendMachineConstraints(nil, n, &d.problems)))
	case t == constraintsType:
		v.Set(reflect.ValueOf(tagnode.Constraints(n, &d.problems)))
	case t == rawType:
		if d.expect(n, source.Map, as) {
			v.SetBytes(n.JSON())
		}
	case isObject(t):
		d.decodeObject(n, v, as)
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		d.decode(n, v.Elem(), as)
	case t.Kind() == reflect.Slice:
		d.decodeList(n, v, as)
	case t.Kind() == reflect.Map:
		d.decodeMap(n, v, as)
	case !n.IsScalar():
		d.problems.Errorf(n.Pos, "%s must be one value, not %s", as.key, n.Kind)
	default:
		d.decodeScalar(n, v, as)
	}
}

func (d *decoder) expect(n *source.Node, kind source.Kind, as label) bool {
	if n.Kind != kind {
		d.problems.Errorf(n.Pos, "%s must be %s, not %s", as.key, kind, n.Kind)
	}
	return n.Kind == kind
}

func (d *decoder) decodeTags(n *source.Node, v reflect.Value, as label) {
	d.tags = d.tags[:0]
	tagnode.Tags(n, &d.problems, func(t tag.Tag, pos diag.Pos) {
		switch {
		case as.key == "resourceTags" && tag.IsStandard(t.Key):
			d.problems.Errorf(pos, "%s is a standard tag, which only tagplane sets; choose a key that does not start with %q", t.Key, tag.StandardPrefix)
		case as.key != "resourceTags" && as.key != "externalTags" && d.kind != Machines && looksLikeConstraint(t):
			d.problems.Warningf(pos, "%q is read as a plain tag: in %s, \"!\", :hard and :soft have no meaning", t, as.key)
		}
		d.tags = append(d.tags, t)
	})
	switch {
	case len(d.tags) == 0:
	case v.Type() == tagSetType:
		*v.Addr().Interface().(*tag.Set) = tag.NewSet(d.tags...)
	default:
		v.Set(reflect.ValueOf(slices.Clone(d.tags)))
	}
}

func looksLikeConstraint(t tag.Tag) bool {
	return t.Key[0] == '!' || strings.HasSuffix(t.Value, ":hard") || strings.HasSuffix(t.Value, ":soft")
}

func (d *decoder) decodeObject(n *source.Node, v reflect.Value, as label) {
	s := shapeOf(v.Type())
	if name := s.byKey["name"]; name != nil && n.IsScalar() {
		d.decode(n, v.FieldByIndex(name.index), label{name.key, name.ref})
		return
	}
	if !d.expect(n, source.Map, as) {
		return
	}
	for _, given := range n.Fields {
		if f := s.byKey[given.Key]; f != nil {
			d.decode(given.Value, v.FieldByIndex(f.index), label{f.key, f.ref})
		} else {
			d.unknownField(given, s, as)
		}
	}
	if as.key == "" {
		return // another file may still supply what is missing
	}
	for _, f := range s.fields {
		if f.required && n.Get(f.key).Scalar() == "" {
			d.problems.Errorf(n.Pos, "each entry of %s needs %s", as.key, f.key)
		}
	}
}

func (d *decoder) unknownField(given source.Field, s *shape, as label) {
	subject := as.key
	if subject == "" {
		subject = words.A(d.kind.Noun())
	}
	switch key := given.Key; key {
	case "constraints":
		d.problems.Errorf(given.Pos, "%s carries no constraints; they belong on a template, a project or an image mapping", subject)
	case "tags", "externalTags":
		d.problems.Errorf(given.Pos, "%s carries no capability tags; %s", subject, whereTagsBelong(d.kind))
	default:
		d.problems.Errorf(given.Pos, "%s has no field %q%s", subject, key, suggest.HintOrList(key, s.keys))
	}
}

func whereTagsBelong(kind Kind) string {
	switch kind {
	case Projects:
		return "put them on its zones, ask for them in its constraints, or use resourceTags to tag what it deploys"
	case Images:
		return "put them on computes or zones, and ask for them in the mapping's constraints"
	case Datastores:
		return "put them on a storage profile that names it"
	case Networks:
		return "put them on the network or its network profile"
	default:
		return "put them on an account, a zone, a compute, a network or a profile"
	}
}

func (d *decoder) decodeList(n *source.Node, v reflect.Value, as label) {
	element := v.Type().Elem()
	var names map[string]bool
	if isNamed(element) {
		names = map[string]bool{}
	}
	for _, entry := range n.Entries() {
		if entry.IsNull() {
			continue
		}
		item := reflect.New(element).Elem()
		d.decode(entry, item, as)
		if name := nameOf(entry); names != nil && name != "" {
			if names[name] {
				d.problems.Errorf(entry.Pos, "%q is already in these %s; keep one entry", name, as.key)
			}
			names[name] = true
		}
		v.Set(reflect.Append(v, item))
	}
}

// nameOf reads an entry that is a bare name or a map with one.
func nameOf(entry *source.Node) string {
	if entry.IsScalar() {
		return entry.Text
	}
	return entry.Get("name").Scalar()
}

func (d *decoder) decodeMap(n *source.Node, v reflect.Value, as label) {
	if !d.expect(n, source.Map, as) {
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, given := range n.Fields {
		value := reflect.New(v.Type().Elem()).Elem()
		d.decode(given.Value, value, label{key: given.Key})
		v.SetMapIndex(reflect.ValueOf(given.Key).Convert(v.Type().Key()), value)
	}
}

func (d *decoder) decodeScalar(n *source.Node, v reflect.Value, as label) {
	mustBe := func(what string) { d.problems.Errorf(n.Pos, "%s must be %s, not %q", as.key, what, n.Text) }
	switch t := v.Type(); {
	case t == addrType:
		addr, err := netip.ParseAddr(strings.TrimSpace(n.Text))
		if v.Set(reflect.ValueOf(addr)); err != nil {
			mustBe("an IP address")
		}
	case t == prefixType:
		prefix, err := netip.ParsePrefix(strings.TrimSpace(n.Text))
		if v.Set(reflect.ValueOf(prefix)); err != nil && n.Text != "" {
			mustBe("a network such as 192.0.2.0/24")
		}
	case t.Kind() == reflect.Bool:
		value, ok := n.Bool()
		if v.SetBool(value); !ok {
			mustBe("true or false")
		}
	case t == reflect.TypeFor[TagTarget]() && TagTarget(n.Text).IsNative():
		v.SetString(n.Text)
	case t.Kind() == reflect.String:
		v.SetString(d.word(n, shapeOf(t).choices, as))
	default:
		value, ok := n.Float()
		switch _, whole := n.Int(); {
		case !ok:
			mustBe("a number")
		case value < 0:
			mustBe("0 or more")
		case value > MaxAmount:
			mustBe("at most 1,000,000,000,000")
		case v.CanFloat():
			v.SetFloat(value)
		case !whole:
			mustBe("a whole number")
		default:
			v.SetInt(int64(value))
		}
	}
}

// word reads text. If there are choices it must be one of them, in any letter case.
func (d *decoder) word(n *source.Node, choices []string, as label) string {
	if as.ref != "" && n.Text != "" {
		d.references = append(d.references, reference{to: as.ref, name: n.Text, pos: n.Pos})
	}
	if choices == nil || n.Text == "" {
		return n.Text
	}
	for _, choice := range choices {
		if strings.EqualFold(choice, strings.TrimSpace(n.Text)) {
			return choice
		}
	}
	d.problems.Errorf(n.Pos, "%s cannot be %q%s", as.key, n.Text, suggest.HintOrList(n.Text, choices))
	return n.Text
}
