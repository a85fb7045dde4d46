package vspheretest

import (
	"context"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/tag"
)

var _ providertest.Fake = (*VCenter)(nil)

func parse(id string) (ref types.ManagedObjectReference) {
	ref.FromString(id)
	return ref
}

// Create implements providertest.Fake.
func (v *VCenter) Create(name string, tags tag.Set) string {
	id := v.newMachine(name, false).Reference().String()
	v.Attach(id, tags...)
	return id
}

// Category returns the id of a category, which it makes if need be with a
// cardinality of SINGLE or MULTIPLE, for some types or else all.
func (v *VCenter) Category(name, cardinality string, types ...string) string {
	ctx := context.Background()
	for _, category := range must(v.Tagging.GetCategories(ctx))(v) {
		if strings.EqualFold(category.Name, name) {
			return category.ID
		}
	}
	return must(v.Tagging.CreateCategory(ctx, &tags.Category{Name: name, Cardinality: cardinality, AssociableTypes: types}))(v)
}

// Attach puts tags on the object with an id such as VirtualMachine:vm-42. The
// categories that it makes take one tag per object.
func (v *VCenter) Attach(id string, attached ...tag.Tag) {
	ctx := context.Background()
	for _, t := range attached {
		if t.Value == "" {
			t.Value = t.Key
		}
		category := v.Category(t.Key, "SINGLE")
		found, err := v.Tagging.GetTagForCategory(ctx, t.Value, category)
		if err != nil {
			found = &tags.Tag{ID: must(v.Tagging.CreateTag(ctx, &tags.Tag{Name: t.Value, CategoryID: category}))(v)}
		}
		v.check(v.Tagging.AttachTag(ctx, found.ID, parse(id)))
	}
}

// Tags returns an object's tags. One that is named like its category is a key alone.
func (v *VCenter) Tags(id string) tag.Set {
	ctx := context.Background()
	var set tag.Set
	for _, t := range must(v.Tagging.GetAttachedTags(ctx, parse(id)))(v) {
		category := must(v.Tagging.GetCategory(ctx, t.CategoryID))(v)
		if t.Name == category.Name {
			t.Name = ""
		}
		set = append(set, tag.Tag{Key: category.Name, Value: t.Name})
	}
	return tag.NewSet(set...)
}

// SetTag implements providertest.Fake.
func (v *VCenter) SetTag(id string, t tag.Tag) {
	ctx := context.Background()
	category := v.Category(t.Key, "SINGLE")
	for _, old := range must(v.Tagging.GetAttachedTags(ctx, parse(id)))(v) {
		if old.CategoryID == category {
			v.check(v.Tagging.DetachTag(ctx, old.ID, parse(id)))
		}
	}
	v.Attach(id, t)
}

// Delete destroys a machine that is off. As in the simulator, its tags outlive it.
func (v *VCenter) Delete(id string) {
	ctx := context.Background()
	v.check(must(object.NewVirtualMachine(v.Client, parse(id)).Destroy(ctx))(v).Wait(ctx))
}

// Logins counts the attempts to log in to the SOAP API.
func (v *VCenter) Logins() (n int) {
	v.locked(func() { n = v.logins })
	return n
}

// ExpireSessions refuses all requests until the next login.
func (v *VCenter) ExpireSessions() { v.locked(func() { v.expiredSOAP, v.expiredREST = true, true }) }

func (v *VCenter) locked(f func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	f()
}
