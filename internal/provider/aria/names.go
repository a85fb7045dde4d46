package aria

import (
	"crypto/sha256"
	"encoding/hex"
)

// claim is an object's wish for a name that must be unique within a scope.
type claim struct {
	id          text
	scope, name string
	// hint tells the object from its namesakes in words, if it can.
	hint string
}

// uniqueNames returns the name of each claim. All that share one get their hint
// added, or else a digest of their id: none keeps the plain name, so the result
// does not depend on order, and a name never passes from one object to another.
// Names are compared after fold, and joined with their additions by join.
func uniqueNames(claims []claim, fold func(string) string, join func(name, addition string) string) []string {
	additions := []func(claim) string{
		func(c claim) string { return c.hint },
		func(c claim) string { return digest(c.id)[:8] },
		func(c claim) string { return digest(c.id) },
	}
	names := make([]string, len(claims))
	for i, c := range claims {
		names[i] = c.name
	}
	type key struct{ scope, name string }
	for _, addition := range additions {
		holders := map[key]int{}
		for i, c := range claims {
			holders[key{c.scope, fold(names[i])}]++
		}
		for i, c := range claims {
			if holders[key{c.scope, fold(names[i])}] > 1 && addition(c) != "" {
				names[i] = join(c.name, addition(c))
			}
		}
	}
	return names
}

func digest(id text) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:])
}

// name makes the names of one kind of object unique, and says which it changed.
func (c *converter) name(noun string, claims []claim) []string {
	exact := func(name string) string { return name }
	names := uniqueNames(claims, exact, func(name, addition string) string { return name + " (" + addition + ")" })
	for i, name := range names {
		if name != claims[i].name {
			c.warn("the name %q is not unique, so the %s with the id %s is called %q", claims[i].name, noun, claims[i].id, name)
		}
	}
	return names
}

// nameAll names objects that are in no scope.
func nameAll[T reply](c *converter, noun string, objects []T) []string {
	claims := make([]claim, len(objects))
	for i, o := range objects {
		claims[i] = claim{id: o.base().ID, name: o.base().label()}
	}
	return c.name(noun, claims)
}
