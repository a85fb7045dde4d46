package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
	"github.com/tagplane/tagplane/tag"
)

// carries reports whether the resource is h's, or a part of it.
func (e envelope[Properties]) carries(h provider.Handle) bool {
	return h.ID != "" && e.tag(provider.IDKey) == h.ID
}

// partName names a machine's disk, interface or address. A piece of the id
// keeps it apart from anything that other people have named.
func partName(h provider.Handle, role string) string { return h.Name + "-" + role + partSuffix(h) }

func partSuffix(h provider.Handle) string { return "-" + h.ID[:min(len(h.ID), 8)] }

// partRoles are those of the parts that go with a machine. A persistent disk has another.
var partRoles = regexp.MustCompile(`^(boot|(disk|nic|ip)\d+)$`)

// isPartOf goes by the name, since a copy or a restored backup of one of our disks
// has its tags and is not ours, while ours may have lost them.
func (e envelope[Properties]) isPartOf(h provider.Handle) bool {
	role, starts := strings.CutPrefix(strings.ToLower(e.Name), strings.ToLower(h.Name)+"-")
	role, ends := strings.CutSuffix(role, strings.ToLower(partSuffix(h)))
	return h.ID != "" && starts && ends && partRoles.MatchString(role) && (e.carries(h) || e.tag(provider.IDKey) == "")
}

func diskRole(index int, persistent bool) string {
	if persistent {
		return fmt.Sprint("kept", index)
	}
	return fmt.Sprint("disk", index)
}

// tagsFor returns the tags with h's id among them. A later set's key replaces an earlier one's.
func tagsFor(h provider.Handle, sets ...tag.Set) map[string]string {
	var tags tag.Set
	for _, set := range append(sets, tag.Set{{Key: provider.IDKey, Value: h.ID}}) {
		tags = append(slices.DeleteFunc(tags, func(t tag.Tag) bool { return hasKey(set, t.Key) }), set...)
	}
	return provider.ToMap(tags)
}

// locate returns the id of h's resource, or ErrGone. A name cannot
// change on Azure, but a resource can be moved to another group.
func (p *Provider) locate(ctx context.Context, k kind, h provider.Handle) (string, error) {
	usual := h.CloudID
	if usual == "" {
		usual = k.id(p.client.Group(p.groupName(h)), h.Name)
	}
	if err := p.confirm(ctx, k, h, usual); !errors.Is(err, provider.ErrGone) {
		return usual, err
	}
	candidates, err := p.candidates(ctx, k, h)
	if err != nil {
		return "", err
	}
	for _, e := range candidates {
		if !strings.EqualFold(e.Name, h.Name) {
			continue
		}
		if err := p.confirm(ctx, k, h, e.ID); !errors.Is(err, provider.ErrGone) {
			return e.ID, err
		}
	}
	return "", fmt.Errorf("%s %q: %w", k.common, h.Name, provider.ErrGone)
}

// candidates returns what may be h's resource in another group. One that can be
// known without its tag is looked for among all of its kind.
func (p *Provider) candidates(ctx context.Context, k kind, h provider.Handle) ([]envelope[struct{}], error) {
	if h.Incarnation == "" {
		return p.tagged(ctx, h)
	}
	all, err := armclient.All[envelope[struct{}]](ctx, p.client, k.in(p.client.Subscription))
	if errors.Is(err, provider.ErrDenied) { // the credentials reach only the group itself
		return nil, nil
	}
	return all, err
}

// tagged searches the subscription for h's id. The answer may be out of date, and has no tags.
func (p *Provider) tagged(ctx context.Context, h provider.Handle) ([]envelope[struct{}], error) {
	filter := "tagName eq " + armclient.Quote(provider.IDKey) + " and tagValue eq " + armclient.Quote(h.ID)
	search := armclient.Target{Path: p.client.Subscription + "/resources", Version: armclient.ResourcesVersion, Filter: filter}
	found, err := armclient.All[envelope[struct{}]](ctx, p.client, search)
	if errors.Is(err, provider.ErrDenied) { // the credentials reach only the group itself
		return nil, nil
	}
	return found, err
}

// confirm returns ErrGone unless id is of this kind and is h's resource right now:
// it carries h's id, or Azure knows it for the one that was made.
func (p *Provider) confirm(ctx context.Context, k kind, h provider.Handle, id string) error {
	if !isIDOf(id, k.native) {
		return provider.ErrGone
	}
	if _, err := p.parseID(id); err != nil {
		return err
	}
	e, err := armclient.Get[envelope[identity]](ctx, p.client, k.at(id))
	incarnation := cmp.Or(e.Properties.VMID, e.Properties.UniqueID)
	switch {
	case err != nil || e.carries(h) || h.Incarnation != "" && strings.EqualFold(incarnation, h.Incarnation):
		return err
	case (h.Incarnation == "" || incarnation == "") && strings.EqualFold(id, h.CloudID) && e.tag(provider.IDKey) == "":
		return provider.Unsuref("%s has no %s; if it is still the one that was made, set that tag to %s", id, provider.IDKey, h.ID)
	}
	return provider.ErrGone
}

// ensure makes a resource unless an earlier call did, and waits until it is
// ready. It looks first, because a PUT would overwrite whatever has the name.
func ensure[Properties any](ctx context.Context, p *Provider, k kind, h provider.Handle, id string, want envelope[Properties]) error {
	status, err := p.settle(ctx, k, h, id)
	if errors.Is(err, provider.ErrGone) || err == nil && status != "Succeeded" {
		target := k.at(id)
		target.MustBeNew = k == machines && err != nil // only their API has the precondition
		want.Location = h.Region.Name()
		err = refusal(armclient.Put(ctx, p.client, target, want))
	}
	if err != nil {
		return fmt.Errorf("creating %s %q: %w", k.common, id[strings.LastIndex(id, "/")+1:], err)
	}
	return nil
}

// settle waits out an operation that an interrupted call started, and returns how it ended.
func (p *Provider) settle(ctx context.Context, k kind, h provider.Handle, id string) (status string, err error) {
	err = p.client.Until(ctx, "an earlier operation on "+h.Name, func() (bool, time.Duration, error) {
		have, err := armclient.Get[envelope[state]](ctx, p.client, k.at(id))
		if err == nil && !have.carries(h) {
			err = provider.Refusef("something that tagplane did not make has that name in the resource group")
		}
		status = have.Properties.ProvisioningState
		// Azure allows twelve reads of one machine a minute.
		return status == "Succeeded" || status == "Failed" || status == "Canceled", 5 * time.Second, err
	})
	return status, err
}

// refusal tells the answers to a creation that will not change from those that may.
func refusal(err error) error {
	answer, ok := errors.AsType[*armclient.Error](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, provider.ErrConflict), armclient.HasCode(err, "ReferencedResourceNotProvisioned"):
		return provider.Mark(provider.ErrNotYet, answer)
	case errors.Is(err, provider.ErrUnauthenticated), errors.Is(err, provider.ErrThrottled), answer.Status == http.StatusRequestTimeout:
		return err
	case answer.Status/100 == 4:
		return provider.Mark(provider.ErrRefused, answer)
	}
	return err
}

// remove deletes a resource that is known to be ours.
func (p *Provider) remove(ctx context.Context, k kind, id string) error {
	switch err := p.client.Do(ctx, http.MethodDelete, k.at(id)); {
	case err == nil, errors.Is(err, provider.ErrGone):
		return nil
	case errors.Is(err, provider.ErrConflict), armclient.HasCode(err, "NicReservedForAnotherVm"):
		// Azure holds an interface for some minutes after a machine failed to start on it.
		return provider.Mark(provider.ErrNotYet, fmt.Errorf("deleting %s: %w", id, err))
	default:
		return fmt.Errorf("deleting %s: %w", id, err)
	}
}

// retag applies an edit to a resource that is known to be ours.
func (p *Provider) retag(ctx context.Context, id string, edit provider.Change) error {
	if edit.IsEmpty() {
		return nil
	}
	current, err := p.Read(ctx, id)
	if err != nil {
		return err
	}
	among := func(tags tag.Set, t tag.Tag) bool {
		return slices.ContainsFunc(tags, func(u tag.Tag) bool { return strings.EqualFold(u.Key, t.Key) && u.Value == t.Value })
	}
	stays := func(t tag.Tag) bool { return !among(edit.Remove, t) || among(edit.Add, t) }
	there := func(t tag.Tag) bool { return among(current.Tags, t) }
	return p.Write(ctx, current, provider.Change{
		Remove: slices.DeleteFunc(slices.Clone(current.Tags), stays),
		Add:    slices.DeleteFunc(slices.Clone(edit.Add), there),
	})
}

// placeFor returns the id that h's resource has, or is to have. It refuses a
// name that is taken, before any part is made.
func (p *Provider) placeFor(ctx context.Context, k kind, h provider.Handle) (string, error) {
	if h.ID == "" || h.Name == "" {
		return "", provider.Refusef("a %s needs a name and an id", k.common)
	}
	id, err := p.locate(ctx, k, h)
	if !errors.Is(err, provider.ErrGone) {
		return id, err
	}
	id = k.id(p.client.Group(p.groupName(h)), h.Name)
	if _, err := p.settle(ctx, k, h, id); unlessGone(err) != nil {
		return "", fmt.Errorf("creating %s %q: %w", k.common, h.Name, err)
	}
	return id, nil
}
