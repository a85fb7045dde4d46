package vsphere

import (
	"context"
	"fmt"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/tag"
)

// attributes are the names of the custom attributes that hold standard tags, by key.
type attributes map[int32]string

func (c *conn) attributes(ctx context.Context) (attributes, error) {
	definitions, err := object.NewCustomFieldsManager(c.vim).Field(ctx)
	names := attributes{}
	for _, d := range definitions {
		if tag.IsStandard(d.Name) && (d.ManagedObjectType == "" || d.ManagedObjectType == kindVM) {
			names[d.Key] = d.Name
		}
	}
	return names, err
}

// tags returns the standard tags among an object's custom values.
func (a attributes) tags(values []types.BaseCustomFieldValue) tag.Set {
	var tags tag.Set
	for _, value := range values {
		if text, ok := value.(*types.CustomFieldStringValue); ok && a[text.Key] != "" && text.Value != "" {
			tags = append(tags, tag.Tag{Key: a[text.Key], Value: text.Value})
		}
	}
	return tags
}

func (a attributes) key(name string) (int32, bool) {
	for key := range a {
		if a[key] == name {
			return key, true
		}
	}
	return 0, false
}

// setAttributes writes those of the standard tags that a machine lacks.
func (c *conn) setAttributes(ctx context.Context, vm ref, held []types.BaseCustomFieldValue, standard tag.Set) error {
	known, err := c.attributes(ctx)
	if err != nil {
		return err
	}
	for _, t := range standard {
		if known.tags(held).Has(t) {
			continue
		}
		key, ok := known.key(t.Key)
		if !ok {
			key, err = c.defineAttribute(ctx, t.Key)
		}
		if err == nil {
			err = object.NewCustomFieldsManager(c.vim).Set(ctx, vm, key, t.Value)
		}
		if err != nil {
			return fmt.Errorf("the custom attribute %s: %w", t.Key, err)
		}
	}
	return nil
}

func (c *conn) defineAttribute(ctx context.Context, name string) (int32, error) {
	definition, err := object.NewCustomFieldsManager(c.vim).Add(ctx, name, kindVM, nil, nil)
	if err == nil {
		return definition.Key, nil
	}
	if isFault[*types.DuplicateName](err) { // another deployment was quicker
		known, _ := c.attributes(ctx)
		if key, ok := known.key(name); ok {
			return key, nil
		}
	}
	return 0, err
}
