// Package dialect knows which tags each cloud accepts, and turns any tags into
// such tags without losing one in silence.
//
// [Dialect.Render] does that for a whole set. The other methods answer for one
// key or tag, as comparing with what a cloud already holds needs. Lengths count
// characters, not bytes.
package dialect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/tag"
)

// Dialect is one cloud's rules for tags. Get one from Named or All: the zero
// Dialect is not usable. It is safe for concurrent use.
type Dialect struct {
	name       string
	maxTags    int
	key, value grammar
	// keyPrefix lets a key start with a DNS name and a slash.
	keyPrefix bool
	foldsKeys bool
	// reserved is a prefix, in lower case, of the keys that the cloud keeps for itself.
	reserved      string
	severalValues bool
	keyAlone      keyAlone
	// types are laid over the general rules in their order, where they match.
	types []resourceType
}

// keyAlone is what a cloud makes of a tag with no value.
type keyAlone uint8

const (
	emptyValue keyAlone = iota
	keyAsBoth           // a vSphere tag named like its category
	keyAsValue          // an NSX tag with no scope
)

// All returns the dialects.
func All() []Dialect { return slices.Clone(clouds()) }

// Named returns the dialect of that name, such as "azure-blob". Every type of
// account in an inventory is such a name; "vmc" gives the dialect "vsphere".
func Named(name string) (Dialect, bool) {
	if name == "vmc" {
		name = "vsphere"
	}
	for _, d := range clouds() {
		if d.name == name {
			return d, true
		}
	}
	return Dialect{}, false
}

// Name returns the name that Named takes.
func (d Dialect) Name() string { return d.name }

// MaxTags is the most tags that one resource may have, or 0 for no limit.
func (d Dialect) MaxTags() int { return d.maxTags }

// SeveralValues reports whether a key may have more than one value.
func (d Dialect) SeveralValues() bool { return d.severalValues }

// FoldKey returns a form of key that is equal for the keys that the cloud takes
// for the same. It does not sanitise.
func (d Dialect) FoldKey(key string) string {
	if d.foldsKeys {
		return strings.ToLower(key)
	}
	return key
}

// FoldValue is FoldKey for a tag's value. Only vSphere's key alone changes: it is
// named like its category, and so in any letter case.
func (d Dialect) FoldValue(t tag.Tag) string {
	if d.keyAlone == keyAsBoth && strings.EqualFold(t.Key, t.Value) {
		return d.FoldKey(t.Key)
	}
	return t.Value
}

// SanitizeKey returns key as the cloud accepts it, unless it is refused.
func (d Dialect) SanitizeKey(key string) string { return d.spellKey(key, key, "") }

// Sanitize returns t as the cloud accepts it, unless its key is refused.
// Sanitising the result changes nothing.
func (d Dialect) Sanitize(t tag.Tag) tag.Tag { return d.sanitize(t, t.Key) }

// sanitize takes the key's spelling apart from the given tag, which is what a hash is of.
func (d Dialect) sanitize(given tag.Tag, spelling string) tag.Tag {
	if given.Value == "" && d.keyAlone == keyAsValue {
		return tag.Tag{Key: d.value.spell(spelling, given.Key, "")}
	}
	key := d.spellKey(spelling, given.Key, "")
	if given.Value == "" && d.keyAlone == keyAsBoth {
		return tag.Tag{Key: key, Value: key}
	}
	return tag.Tag{Key: key, Value: d.value.spell(given.Value, given.Value, "")}
}

// spellKey sanitises key. A suffix, if there is one, ends the result.
func (d Dialect) spellKey(key, given, suffix string) string {
	if key == "" {
		return ""
	}
	prefix := ""
	if d.keyPrefix {
		prefix, key = cutDNSPrefix(key, given)
	}
	name := d.key.spell(key, given, suffix)
	if name == "" {
		name = digest(given) // trimming left nothing
	}
	return prefix + name
}

// Reserves reports whether the cloud keeps key for itself, as AWS does aws:*.
func (d Dialect) Reserves(key string) bool {
	return d.reserved != "" && strings.HasPrefix(strings.ToLower(key), d.reserved)
}

// refusal says why the cloud would never take a sanitised key, or is empty.
func (d Dialect) refusal(key string) string {
	switch {
	case key == "":
		return "a key cannot be empty"
	case d.Reserves(key):
		return fmt.Sprintf("keys that start with %q are reserved", d.reserved)
	}
	return ""
}
