package rules

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// inherit returns the demands for the keys that a rule copies to the resource.
func (v *verdict) inherit(r *boundRule) (demands []reconcile.Demand, err error) {
	if len(r.inherit.keys) == 0 {
		return nil, nil
	}
	sources, err := v.sources(r)
	if err != nil {
		return nil, err
	}
	s := v.subject
	// A disk that is between machines keeps what it got from the last one.
	detached := slices.Contains(r.inherit.from, fromParent) && s.Machine == nil &&
		slices.Contains([]provider.Type{provider.Disk, provider.NIC, provider.PublicIP}, s.Type)
	var copied []located
	for _, key := range r.inherit.keys {
		found := v.firstWith(sources, key)
		copied = append(copied, found...)
		written := v.typed.SanitizeKey(key.Key)
		own := valuesOf(v.dialect, s.Live, written)
		if len(found) == 0 && detached && !slices.Equal(own, valuesOf(v.dialect, s.Underlying, written)) {
			demands = append(demands, reconcile.Demand{Key: written, Values: own, Rule: r.name})
		}
	}
	return append(demands, v.render(r, copied, nil)...), nil
}

// sources returns the tags that the resource may inherit, in the rule's order.
func (v *verdict) sources(r *boundRule) (sources []tag.Set, err error) {
	s := v.subject
	for _, from := range r.inherit.from {
		switch {
		case from == fromProject:
			if project := v.file.inv.Project(v.project()); project != nil {
				sources = append(sources, project.ResourceTags)
			}
		case s.Machine != nil:
			tags, err := v.outcome(s.Machine)
			if err != nil {
				return nil, err
			}
			sources = append(sources, tags)
		default:
			v.needs(cmp.Or(s.MachineErr, s.ContainerErr))
			sources = append(sources, s.ContainerTags...)
		}
	}
	return sources, nil
}

// firstWith returns a key's tags in the first source that has it, in any type's spelling.
func (v *verdict) firstWith(sources []tag.Set, key located) (found []located) {
	spellings := []string{key.Key, v.dialect.Lenient().SanitizeKey(key.Key), v.dialect.SanitizeKey(key.Key)}
	for _, source := range sources {
		for _, spelled := range spellings {
			for _, t := range source {
				if sameKey(v.dialect, t.Key, spelled) {
					found = append(found, located{tag.Tag{Key: key.Key, Value: t.Value}, key.pos})
				}
			}
			if len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

// outcome returns the tags that a machine has once the plan is applied, so that
// its parts get them in the same run.
func (v *verdict) outcome(machine *reconcile.Subject) (tag.Set, error) {
	if machine.Outside {
		return machine.Live, nil
	}
	if tags, known := v.outcomes[machine]; known {
		return tags, nil
	}
	want, err := v.judge.want(machine)
	if err != nil {
		return nil, err
	}
	v.want.Warnings = append(v.want.Warnings, want.Warnings...)
	v.want.Notes = append(v.want.Notes, want.Notes...)
	if want.Unchecked != "" {
		v.want.Unchecked = want.Unchecked
		return nil, nil
	}
	tags := slices.Clone(machine.Underlying)
	for _, demand := range want.Demands {
		occupied := len(demand.Values) > 0 && len(valuesOf(v.dialect, tags, demand.Key)) > 0
		if demand.Forbidden == "" && (demand.Overwrite || !occupied) {
			tags = withValues(v.dialect, tags, demand.Key, demand.Values)
		}
	}
	v.outcomes[machine] = tags
	return tags, nil
}

// withValues gives a key these values in tags, which it may overwrite.
func withValues(d dialect.Dialect, tags tag.Set, key string, values []string) tag.Set {
	tags = slices.DeleteFunc(tags, func(t tag.Tag) bool { return sameKey(d, t.Key, key) })
	for _, value := range values {
		tags = append(tags, tag.Tag{Key: key, Value: value})
	}
	return tags
}
