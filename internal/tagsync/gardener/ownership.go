package gardener

import (
	"fmt"
	"strings"

	"github.com/tagplane/tagplane/tag"
)

// Resource is what the ownership tests may look at. A name never decides.
type Resource struct {
	ResourceGroup string
	Tags          tag.Set
}

// Verdict says whether a resource is a Shoot's own.
type Verdict struct {
	Ours bool
	// Why is set if it is not, as in `it lacks the tag "Type"`.
	Why string
}

func notOurs(format string, args ...any) Verdict { return Verdict{Why: fmt.Sprintf(format, args...)} }

// OwnsVM tests a worker VM, or its NIC or disk. The values of the ownership keys
// do not matter.
func (s *Shoot) OwnsVM(vm Resource) Verdict {
	if verdict := s.owns(vm, nil); !verdict.Ours {
		return verdict
	}
	for _, key := range []string{s.clusterKey(), roleKey} {
		if _, ok := LookUp(vm.Tags, key); !ok {
			return notOurs("it lacks the tag %q", key)
		}
	}
	return Verdict{Ours: true}
}

// IsMadeWithVM reports whether a NIC or disk that is attached to a VM is one that
// Gardener makes and deletes with it. A persistent volume is not: it outlives the VM.
func IsMadeWithVM(vmName, partName string) bool {
	rest, ok := strings.CutPrefix(strings.ToLower(partName), strings.ToLower(vmName)+"-")
	return ok && (rest == "nic" || rest == "os-disk" || strings.HasSuffix(rest, "-data-disk"))
}

// VMKeys returns the keys that OwnsVM and PoolOfVM go by.
func (s *Shoot) VMKeys() []string { return []string{s.clusterKey(), roleKey, poolKey} }

// PoolOfVM returns the pool that a VM's own tag names, or else the pool that
// owns its scale set, which is the zero Resource for a VM that is in none.
func (s *Shoot) PoolOfVM(vm, scaleSet Resource) (Pool, bool) {
	if name, ok := LookUp(vm.Tags, poolKey); ok {
		if pool, ok := s.Pool(name); ok {
			return pool, true
		}
	}
	pool, verdict := s.OwnsScaleSet(scaleSet)
	return pool, verdict.Ours
}

// OwnsScaleSet tests a scale set, and returns its pool if it is ours.
func (s *Shoot) OwnsScaleSet(scaleSet Resource) (Pool, Verdict) {
	if s.Zoned {
		return Pool{}, notOurs("a zoned Shoot has no scale sets")
	}
	name, _ := LookUp(scaleSet.Tags, scaleSetPoolKey)
	if verdict := s.owns(scaleSet, s.ScaleSetTags(name)); !verdict.Ours {
		return Pool{}, verdict
	}
	pool, ok := s.Pool(name)
	if !ok {
		return Pool{}, notOurs("the Shoot has no pool %q", name)
	}
	return pool, Verdict{Ours: true}
}

// OwnsPublicIP tests a public IP, other than a bastion's.
func (s *Shoot) OwnsPublicIP(address Resource) Verdict { return s.owns(address, s.PublicIPTags()) }

// OwnsBastionPart tests a VM, NIC or public IP against a bastion.
func (s *Shoot) OwnsBastionPart(bastion Bastion, part Resource) Verdict {
	return s.owns(part, bastion.Tags)
}

// owns requires the Shoot's resource group, and each of marks with exactly its value.
func (s *Shoot) owns(r Resource, marks tag.Set) Verdict {
	if !strings.EqualFold(r.ResourceGroup, s.ResourceGroup) {
		return notOurs("it is outside the resource group %q", s.ResourceGroup)
	}
	for _, mark := range marks {
		switch value, ok := LookUp(r.Tags, mark.Key); {
		case !ok:
			return notOurs("it lacks the tag %q", mark.Key)
		case value != mark.Value:
			return notOurs("its tag %q is %q, not %q", mark.Key, value, mark.Value)
		}
	}
	return Verdict{Ours: true}
}

// LookUp returns a key's value. It ignores the case of keys, which Azure does not keep.
func LookUp(tags tag.Set, key string) (value string, ok bool) {
	d := azure()
	key = d.FoldKey(key)
	for _, t := range tags {
		if d.FoldKey(t.Key) == key {
			return t.Value, true
		}
	}
	return "", false
}

// IsOwnershipKey reports whether Gardener, for any Shoot, goes by key on a
// resource with these tags. Name and Type are everyday keys, so they count only
// on a worker VM or a bastion.
func IsOwnershipKey(key string, tags tag.Set) bool {
	switch key = strings.ToLower(key); key {
	case roleKey, scaleSetKey, scaleSetPoolKey, managedKey, shootNameKey:
		return true
	case strings.ToLower(nameKey), strings.ToLower(typeKey):
		kind, _ := LookUp(tags, typeKey)
		_, worker := LookUp(tags, roleKey)
		return kind == bastionType || worker && key == strings.ToLower(nameKey)
	}
	return strings.HasPrefix(key, clusterKeyPrefix)
}
