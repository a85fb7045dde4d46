package inventory

import (
	"reflect"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/tag"
)

// SourceAria is the Source of an import from Aria. A cloud's is its AccountType.
const SourceAria = "aria"

// Import marks the file that holds it as written by an import, and says what
// that import listed.
type Import struct {
	Source string `json:"source"`
	// Kinds were listed in full for each of Regions. One more that only a
	// hand-written file has there is an error, unless it is Planned.
	Kinds   []Kind   `json:"kinds,omitempty"`
	Regions []Region `json:"regions,omitempty"`
	// Within maps the id of each host and resource pool that is not a compute of
	// its own to the id of the compute that holds it. Aria may place on those.
	Within map[string]string `json:"within,omitempty"`
	// LastRequest is when the newest request that the import saw was made, in RFC
	// 3339. Unlike the time of importing, it is the same for the same estate.
	LastRequest string `json:"lastRequest,omitempty"`
}

// AddedTag is a capability tag that a hand-written file gives to an imported or
// planned object, and that no import knows.
type AddedTag struct {
	Kind   Kind
	Region Region
	Name   string
	Tag    tag.Tag
	// Pos is where the hand-written object is.
	Pos diag.Pos
}

// Lacks reports whether an import could not read a kind for an account, so that
// finding none there proves nothing. For what is in no account, give "".
func (inv *Inventory) Lacks(account string, kind Kind) bool {
	if slices.Contains(inv.NotImported, kind) {
		return true
	}
	a := inv.Account(account)
	return a != nil && slices.Contains(a.NotImported, kind)
}

// LacksAny reports whether Lacks holds for some account.
func (inv *Inventory) LacksAny(kind Kind) bool {
	lacks := func(a Account) bool { return slices.Contains(a.NotImported, kind) }
	return slices.Contains(inv.NotImported, kind) || slices.ContainsFunc(inv.Accounts, lacks)
}

// gaps is one file's notImported, and the accounts that the file names.
type gaps struct {
	kinds    []Kind
	accounts []string
}

// scopeGaps narrows a file's notImported to the file's own accounts, where the
// inventory has others: one account's missing permission excuses no other.
func (r *reader) scopeGaps() {
	r.inv.NotImported = nil
	for _, file := range r.gaps {
		narrow := len(file.accounts) > 0 && len(file.accounts) < len(r.inv.Accounts)
		for _, kind := range file.kinds {
			if !narrow || !kind.isRegional() {
				r.inv.NotImported = append(r.inv.NotImported, kind)
				continue
			}
			for _, name := range file.accounts {
				account := r.inv.Account(name)
				account.NotImported = append(account.NotImported, kind)
			}
		}
	}
}

func (k Kind) isRegional() bool {
	list := shapeOf(reflect.TypeFor[Inventory]()).byKey[string(k)]
	return list != nil && shapeOf(reflect.TypeFor[Inventory]().FieldByIndex(list.index).Type.Elem()).byKey["region"] != nil
}

// noteAddedTags records the tags of a hand-written object that the object which
// it adds to, if any, does not have yet.
func (r *reader) noteAddedTags(id identity, object, earlier reflect.Value) {
	type carrier interface{ capabilities() *Capabilities }
	added, ok := object.Addr().Interface().(carrier)
	if !ok {
		return
	}
	for _, t := range added.capabilities().AllTags() {
		if !earlier.IsValid() || !earlier.Addr().Interface().(carrier).capabilities().has(t) {
			pos := object.Addr().Interface().(named).meta().Pos
			r.inv.AddedTags = append(r.inv.AddedTags, AddedTag{Kind: id.kind, Region: id.region, Name: id.name, Tag: t, Pos: pos})
		}
	}
}

// checkAdditions refuses a hand-written object that has outlived the imported
// one which it added to. It would bring that object back.
func (r *reader) checkAdditions() {
	listed := map[identity]bool{}
	for _, from := range r.inv.Imports {
		for _, kind := range from.Kinds {
			for _, region := range from.Regions {
				listed[identity{kind: kind, region: region}] = true
			}
		}
	}
	if len(listed) == 0 {
		return
	}
	for id, rec := range r.objects {
		if rec.writer != byHand || !id.kind.isRegional() {
			continue
		}
		object := r.inv.list(id.kind).Index(rec.index)
		meta := object.Addr().Interface().(named).meta()
		if region := Region(get(object, "region").String()); listed[identity{kind: id.kind, region: region}] && !meta.Planned {
			r.problems.Errorf(meta.Pos, "the %s %q is no longer imported in %s, or never was; remove what is added to it here, or say planned: true if it is still to come",
				id.kind.Noun(), id.name, region)
		}
	}
	for _, zone := range r.inv.Zones {
		if zone.Empty && len(zone.Computes) > 0 {
			r.problems.Warningf(r.place(Zones, zone.Name, "computes"), "the zone %q was imported empty, so these computes are not in it", zone.Name)
		}
	}
}
