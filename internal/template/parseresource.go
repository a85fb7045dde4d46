package template

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/placement"
)

var (
	resourceKeys = []string{"type", "properties", "metadata", "dependsOn", "allocatePerInstance", "preventDelete"}
	// movableKeys belong under properties, and are honoured beside it too.
	movableKeys = []string{"tags", "constraints", "count", "flavor"}
)

// ownKeys are the properties that placement reads for some kinds only.
var ownKeys = map[placement.Kind][]string{
	placement.Machine: {
		"flavor", "image", "cpuCount", "totalMemoryMB", "gpuCount", "storage", "networks", "attachedDisks", "dataStore", "storagePolicy", "encrypted",
	},
	placement.Network:       {"networkType"},
	placement.NetworkHelper: {"networkType"},
	placement.Volume:        {"capacityGb", "dataStore", "storagePolicy", "encrypted"},
	placement.SecurityGroup: {"securityGroupType"},
	placement.LoadBalancer:  {"instances", "network"},
	placement.FlavorHelper:  {"flavor"},
	placement.ImageHelper:   {"image"},
}

// DecidesPlaceOrTags reports whether placement or tagging reads a property of this name, for some kind of resource.
func DecidesPlaceOrTags(property string) bool {
	for kind := range ownKeys {
		if slices.Contains(placementKeys(kind), property) {
			return true
		}
	}
	return property == "tags"
}

// placementKeys returns the properties that placement reads for a kind.
func placementKeys(kind placement.Kind) []string {
	switch {
	case kind == placement.Other:
		return []string{"count"}
	case kind.IsHelper():
		return append([]string{"count", "constraints", "accountType", "groupId"}, ownKeys[kind]...)
	}
	return append([]string{"count", "constraints"}, ownKeys[kind]...)
}

func (p *parser) resource(field source.Field) *resource {
	n := field.Value
	properties := n.Get("properties")
	r := &resource{Declared: Declared{Name: field.Key, Pos: field.Pos}}
	r.Type = placement.Type(strings.TrimSpace(n.Get("type").Scalar()))
	if strings.ContainsRune(n.Scalar(), '\u00a0') {
		p.problems.Add(errorf(BadShape, n.Pos, "this line has a no-break space, as text copied from a web page does; retype its spaces"))
	} else if r.Type == "" || strings.Contains(string(r.Type), "${") {
		p.problems.Add(errorf(BadShape, field.Pos, "the resource %q needs a type, written out, such as Cloud.Machine", r.Name))
	}
	r.kind = r.Type.Kind()
	p.checkType(r, n.Get("type"))
	p.checkNesting(r, n)
	read := append(placementKeys(r.kind), "tags")

	inside := slices.Clone(p.fields(n, "properties"))
	for _, beside := range n.Fields {
		inside = p.moveInside(beside, inside, read)
	}
	for _, property := range inside {
		if slices.Contains(read, property.Key) {
			property.Value = chomped(property.Value)
			if property.Key != "count" {
				r.read = append(r.read, property.Key)
			}
		}
		t := p.compile(property.Value, secret.IsName(property.Key))
		r.properties.add(property.Key, t)
		r.varies = r.varies || t.varies && (property.Key == "constraints" || slices.Contains(read, property.Key))
	}
	p.problems.Add(misspelt(n.Fields, slices.Concat(resourceKeys, movableKeys))...)
	if r.kind != placement.Other {
		p.problems.Add(misspelt(inside, read)...)
	}
	r.perInstance = p.compile(cmp.Or(n.Get("allocatePerInstance"), properties.Get("allocatePerInstance")), false)
	r.preventDelete = p.compile(cmp.Or(n.Get("preventDelete"), properties.Get("preventDelete")), false)
	r.dependsOn = slices.Concat(n.Get("dependsOn").Entries(), properties.Get("dependsOn").Entries())
	return r
}

// moveInside returns the properties with a key that was written beside them, if it is honoured there.
func (p *parser) moveInside(beside source.Field, inside []source.Field, read []string) []source.Field {
	warn := func(format string) { p.problems.Add(warningf(MisplacedKey, beside.Pos, format, beside.Key)) }
	if !slices.Contains(movableKeys, beside.Key) {
		if slices.Contains(read, beside.Key) {
			warn("%s is ignored here; move it under properties")
		}
		return inside
	}
	switch at := slices.IndexFunc(inside, func(field source.Field) bool { return field.Key == beside.Key }); {
	case at < 0:
		inside = append(inside, beside)
	case beside.Key == "count" || beside.Key == "flavor":
		warn("%s is ignored here, because it is also under properties; keep that one")
		return inside
	default:
		both := slices.Concat(inside[at].Value.Entries(), beside.Value.Entries())
		inside[at].Value = &source.Node{Kind: source.List, Items: both, Pos: inside[at].Value.Pos}
	}
	warn("%s is honoured here, but Aria expects it under properties")
	return inside
}
