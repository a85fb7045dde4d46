package inventory

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/tag"
)

// validate checks what can be judged only once every file has been merged.
func (r *reader) validate() {
	r.checkRequired()
	r.checkReferences()
	r.checkAdditions()
	r.checkTaxonomy()
	r.checkSecrets()
	r.checkStorage()
	for _, a := range r.inv.Accounts {
		r.checkAccount(a)
	}
	for _, n := range r.inv.Networks {
		r.checkRanges(n)
	}
	for _, p := range r.inv.Projects {
		if p.Policy == PolicyBinpack {
			r.problems.Errorf(r.place(Projects, p.Name, "policy"), "a project's policy is default, spread or spreadMemory; binpack belongs on a zone")
		}
		r.checkLengths(p.Constraints.Compute, p.Constraints.Network, p.Constraints.Storage, p.Constraints.Extensibility)
	}
	for i := range r.inv.Machines {
		r.checkLengths(r.inv.Machines[i].Constraints, r.inv.Machines[i].StorageConstraints)
	}
	for _, image := range r.inv.Images {
		r.checkLengths(image.Constraints)
	}
	for _, p := range r.inv.LeasePolicies {
		for key, days := range map[string]*int64{"maxDays": p.MaxDays, "maxTotalDays": p.MaxTotalDays} {
			if days != nil && *days == 0 && isZero(r.written(identity{kind: LeasePolicies, name: p.Name}, key)) {
				r.problems.Errorf(r.place(LeasePolicies, p.Name, key), "%s cannot be 0; leave it out to set no bound", key)
			}
		}
	}
	for _, i := range r.inv.Integrations {
		if u, err := url.Parse(i.URL); i.URL != "" && (err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http") {
			r.problems.Errorf(r.place(Integrations, i.Name, "url"), "url must start with https:// or http://")
		}
	}
	for i := range r.inv.Hooks {
		r.locateScript(&r.inv.Hooks[i])
	}
}

func (r *reader) checkLengths(lists ...tag.Constraints) {
	for _, list := range lists {
		if len(list) > tag.MaxConstraints {
			r.problems.Errorf(list[tag.MaxConstraints].Pos, "the list has more constraints than the limit of %s", words.Number(tag.MaxConstraints))
		}
	}
}

// isZero tells a written 0 from a value that was already reported as unreadable.
func isZero(n *source.Node) bool {
	value, ok := n.Int()
	return ok && value == 0
}

// written returns the first value given for a key of an object, or nil.
func (r *reader) written(id identity, key string) *source.Node {
	for _, n := range r.objects[id].nodes() {
		if value := n.Get(key); !value.IsNull() {
			return value
		}
	}
	return nil
}

// place returns where a key is given, for an object that is known by its name alone.
func (r *reader) place(kind Kind, name, key string) diag.Pos {
	return r.placeOf(identity{kind: kind, name: name}, key)
}

func (r *reader) placeOf(id identity, key string) diag.Pos {
	if value := r.written(id, key); value != nil {
		return value.Pos
	}
	return r.objects[id].nodes()[0].Pos
}

// checkRequired reports missing fields, and regions that no account has.
func (r *reader) checkRequired() {
	var regions []string
	for _, a := range r.inv.Accounts {
		for _, name := range a.Regions {
			regions = append(regions, string(NewRegion(a.Name, name)))
		}
	}
	slices.Sort(regions)
	hints := map[string]string{}
	for _, kind := range Kind("").Choices() {
		list := r.inv.list(kind)
		fields := shapeOf(list.Type().Elem()).fields
		for _, object := range list.Seq2() {
			for _, f := range fields {
				if !f.required {
					continue
				}
				value := object.FieldByIndex(f.index)
				if value.IsZero() {
					id := identify(kind, object)
					r.problems.Errorf(r.placeOf(id, f.key), "the %s %q needs %s%s", kind.Noun(), id.name, words.A(f.key), suggest.HintOrList("", shapeOf(value.Type()).choices))
				} else if _, known := slices.BinarySearch(regions, value.String()); f.key == "region" && !known {
					region := value.String()
					if _, done := hints[region]; !done {
						hints[region] = regionHint(region, regions)
					}
					r.problems.Errorf(r.placeOf(identify(kind, object), f.key), "no account has the region %q%s", region, hints[region])
				}
			}
		}
	}
}

func regionHint(region string, regions []string) string {
	for _, known := range regions {
		if Region(known).Name() == region {
			return "; write it with its account, as in " + known
		}
	}
	if hint := suggest.HintOrList(region, regions); hint != "" {
		return hint
	}
	return "; write ACCOUNT/REGION, and list the region under that account's regions"
}

func (r *reader) checkReferences() {
	// Looking for the nearest name is slow in a large fleet, and after this many
	// the cause is not a slip of the hand.
	hintsLeft := 100
	for _, ref := range r.references {
		owner := r.objects[ref.owner]
		if owner == nil {
			continue
		}
		target := identity{kind: ref.to, name: ref.name}
		where := ""
		if ref.to == Computes || ref.to == Networks || ref.to == Datastores {
			target.region = Region(get(r.inv.list(ref.owner.kind).Index(owner.index), "region").String())
			where = " in " + string(target.region)
		}
		if r.objects[target] != nil {
			continue
		}
		hint := ""
		if hintsLeft--; hintsLeft >= 0 {
			hint = r.nearestObject(target)
		}
		r.problems.Errorf(ref.pos, "there is no %s %q%s%s", ref.to.Noun(), ref.name, where, hint)
	}
}

func (r *reader) nearestObject(want identity) string {
	var names []string
	for _, object := range r.inv.list(want.kind).Seq2() {
		switch id := identify(want.kind, object); {
		case id.region == want.region:
			names = append(names, id.name)
		case id.name == want.name:
			return "; the one of that name is in " + string(id.region)
		}
	}
	slices.Sort(names)
	return suggest.HintOrList(want.name, names)
}

func (r *reader) checkAccount(a Account) {
	if strings.Contains(a.Name, "/") {
		r.problems.Errorf(r.place(Accounts, a.Name, "name"), "an account's name cannot hold a slash, which separates it from a region's")
	}
	if nsx := r.inv.Account(a.NSX); nsx != nil && nsx.Type != NSX {
		r.problems.Errorf(r.place(Accounts, a.Name, "nsx"), "nsx must name an account of type nsx, but %q is of type %s", nsx.Name, nsx.Type)
	}
}

func (r *reader) checkRanges(n Network) {
	fail := func(format string, args ...any) {
		r.problems.Errorf(r.placeOf(identity{kind: Networks, region: n.Region, name: n.Name}, "ipRanges"), format, args...)
	}
	var previous IPRange
	for _, span := range slices.SortedFunc(slices.Values(n.IPRanges), compareRanges) {
		switch {
		case !span.From.IsValid() || !span.To.IsValid():
		case span.From.BitLen() != span.To.BitLen() || span.To.Less(span.From):
			fail("the range from %s to %s must go upwards, within one IP version", span.From, span.To)
		case n.CIDR.IsValid() && (!n.CIDR.Contains(span.From) || !n.CIDR.Contains(span.To)):
			fail("the range from %s to %s is not inside %s", span.From, span.To, n.CIDR)
		case previous.To.IsValid() && !previous.To.Less(span.From):
			fail("the ranges that start at %s and %s overlap; an address would be handed out twice", previous.From, span.From)
		default:
			previous = span
		}
	}
}

func (r *reader) locateScript(h *Hook) {
	id := identity{kind: Hooks, name: h.Name}
	integration := r.inv.Integration(h.Integration)
	switch {
	case h.File != "" && h.Script != "":
		r.problems.Errorf(r.placeOf(id, "script"), "the hook %q has both a file and a script; keep one of them", h.Name)
	case h.File != "":
		h.ScriptPos = diag.Pos{File: scriptPath(r.placeOf(id, "file").File, h.File), Line: 1}
	case h.Script != "":
		script := r.written(id, "script")
		h.ScriptPos = diag.Pos{File: script.Pos.File, Line: script.Pos.Line}
		if script.Style == source.Block {
			h.ScriptPos.Line++
		}
	case integration == nil || integration.URL == "":
		r.problems.Errorf(h.Pos, "the hook %q needs a file, a script, or an integration with a url", h.Name)
	}
}
