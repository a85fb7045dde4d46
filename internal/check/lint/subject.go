package lint

import (
	"slices"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

// Subject is one thing that a finding is about. Baselines store it, so it is made
// of the user's own names and of codes, never of line numbers or of a message's
// words, and how a rule fills it in must not change.
type Subject struct {
	// Object is a key of the file, as in "resources/vm/properties/name", or an
	// object of the inventory, as in "computes/vc/dc1/gold".
	Object string `json:"object,omitempty"`
	// Fact holds the codes, tags and constraints that tell one finding of a rule
	// about the object from another.
	Fact    string `json:"fact,omitempty"`
	Project string `json:"project,omitempty"`
	// When is the inputs that bring it about, as in "env=qa,size=2".
	When string `json:"when,omitempty"`
}

// objectPath joins the parts that are not empty.
func objectPath(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
}

func inventoryPath(kind inventory.Kind, region inventory.Region, name string) string {
	if kind == inventory.Zones {
		region = "" // a zone is the same one wherever it is
	}
	return objectPath(string(kind), string(region), name)
}

// keyFinder says which key a place is under. It parses a file only when first
// asked of it, and is safe for concurrent use once all have been added.
type keyFinder map[string]func() []*source.Node

func (k keyFinder) add(file source.File) {
	k[file.Name] = sync.OnceValue(func() []*source.Node {
		documents, _ := file.Documents() // its problems are what is being placed
		return documents
	})
}

// at returns the path of the innermost key, or "". An entry of a list goes by its
// name or not at all, since its index changes when another is put before it.
func (k keyFinder) at(pos diag.Pos) string {
	documents := k[pos.File]
	if documents == nil {
		return ""
	}
	var path []string
	for n := (&source.Node{Items: documents()}); n != nil; {
		var inner *source.Node
		var name string
		var start diag.Pos
		consider := func(key string, at diag.Pos, value *source.Node) {
			if at.Compare(pos) <= 0 && at.Compare(start) > 0 {
				inner = value
				name = key
				start = at
			}
		}
		for _, field := range n.Fields {
			consider(field.Key, field.Pos, field.Value)
		}
		for _, item := range n.Items {
			if n.Kind == source.List {
				consider(item.Get("name").Scalar(), item.Pos, item)
			} else {
				consider("", item.Pos, item)
			}
		}
		n = inner
		path = append(path, name)
	}
	return objectPath(path...)
}
