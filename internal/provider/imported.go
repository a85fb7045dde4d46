package provider

import (
	"errors"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Distinguish makes the names of one region's objects of one kind unique. All
// that share a name get the end of their id after it, so that no result depends
// on the order of a listing.
func Distinguish[T any](objects []T, meta func(*T) *inventory.Meta) {
	for _, suffix := range []func(id string) string{lastSegment, func(id string) string { return id }} {
		count := map[string]int{}
		for i := range objects {
			count[meta(&objects[i]).Name]++
		}
		for i := range objects {
			if m := meta(&objects[i]); count[m.Name] > 1 {
				m.Name += "-" + suffix(m.ID)
			}
		}
	}
}

func lastSegment(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

// Discovered returns the capabilities of an object that has these tags in its cloud.
func Discovered(tags tag.Set) inventory.Capabilities {
	if len(tags) == 0 {
		return inventory.Capabilities{}
	}
	return inventory.Capabilities{ExternalTags: tag.NewSet(tags...)}
}

// SkipDenied records that a kind could not be imported, if err is ErrDenied.
// It returns any other error, since a hole would look like an empty cloud.
func SkipDenied(inv *inventory.Inventory, kind inventory.Kind, err error) error {
	if !errors.Is(err, ErrDenied) {
		return err
	}
	if !slices.Contains(inv.NotImported, kind) {
		inv.NotImported = append(inv.NotImported, kind)
	}
	inv.Warnings.Warningf(diag.Pos{}, "%s were not imported: %v", kind, err)
	return nil
}
