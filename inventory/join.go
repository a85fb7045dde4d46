package inventory

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/tag"
)

// writtenBy says where a file comes from. Files are read in this order.
type writtenBy uint8

const (
	byAria writtenBy = iota
	// byAriasCloud is the import of an account that Aria's import has too.
	byAriasCloud
	byCloud
	byHand
)

// ariaDecides reports whether Aria's objects of a kind are the only ones that
// count in its accounts. A cloud's import makes these up, to be usable alone.
func ariaDecides(kind Kind) bool {
	return slices.Contains([]Kind{Zones, Projects, Flavors, Images, NetworkProfiles, StorageProfiles}, kind)
}

// join matches Aria's import with those of its clouds, by id. A region keeps the
// cloud's name, which connecting needs, and an object Aria's, which people know.
// A hand-written file may use either.
type join struct {
	regions map[Region]Region   // Aria's to the cloud's
	names   map[identity]string // the cloud's to Aria's
	// parents has the compute that holds each of Aria's which the cloud's import does not list.
	parents map[identity]string
}

// listed is an object as an import's file names it.
type listed struct {
	identity
	id string
}

// listing yields the objects that both Aria and a cloud can list.
func listing(files []*parsedFile, writer writtenBy) iter.Seq[listed] {
	return func(yield func(listed) bool) {
		for _, file := range files {
			if file.writer != writer {
				continue
			}
			for _, kind := range []Kind{Computes, Networks, Datastores, SecurityGroups, LoadBalancers, Machines} {
				for n := range file.entries(string(kind)) {
					at := identity{kind: kind, region: Region(n.Get("region").Scalar()), name: n.Get("name").Scalar()}
					if !yield(listed{at, comparableID(n.Get("id").Scalar())}) {
						return
					}
				}
			}
		}
	}
}

// comparableID drops vSphere's type, as in Network:network-7, and Azure's letter case.
func comparableID(id string) string {
	if strings.Count(id, ":") == 1 {
		_, id, _ = strings.Cut(id, ":")
	}
	return strings.ToLower(id)
}

// newJoin also marks the files that are imports of Aria's clouds.
func newJoin(files []*parsedFile) join {
	ariasAccounts := map[string]bool{}
	for _, file := range files {
		for account := range file.entries(string(Accounts)) {
			if name := account.Get("name").Scalar(); file.writer == byAria {
				ariasAccounts[name] = true
			} else if file.writer == byCloud && ariasAccounts[name] && account.Get("regions") != nil {
				file.writer = byAriasCloud
			}
		}
	}
	j := join{regions: map[Region]Region{}, names: map[identity]string{}, parents: map[identity]string{}}
	if slices.ContainsFunc(files, func(file *parsedFile) bool { return file.writer == byAriasCloud }) {
		j.matchRegions(files)
		j.matchNames(files)
	}
	return j
}

// inAccount is an id that is unique in its account, as those of a vCenter are.
type inAccount struct{ account, id string }

// vCenterComputes finds a vCenter's computes by their ids, and by those of their hosts and pools.
func vCenterComputes(files []*parsedFile) map[inAccount]listed {
	computes := map[inAccount]listed{}
	for _, file := range files {
		for from := range file.entries("imports") {
			if cloud := AccountType(from.Get("source").Scalar()); cloud != VSphere && cloud != VMC {
				continue
			}
			accounts := map[string]bool{}
			for object := range listing([]*parsedFile{file}, byAriasCloud) {
				if object.kind == Computes && object.id != "" {
					computes[inAccount{object.region.Account(), object.id}] = object
					accounts[object.region.Account()] = true
				}
			}
			for account := range accounts {
				for _, part := range cmp.Or(from.Get("within"), &source.Node{}).Fields {
					if parent, ok := computes[inAccount{account, part.Value.Scalar()}]; ok {
						computes[inAccount{account, part.Key}] = parent
					}
				}
			}
		}
	}
	return computes
}

// matchRegions knows a datacenter by its clusters. A public region has one name everywhere.
func (j join) matchRegions(files []*parsedFile) {
	computes := vCenterComputes(files)
	for object := range listing(files, byAria) {
		theirs, ok := computes[inAccount{object.region.Account(), object.id}]
		if !ok || object.kind != Computes {
			continue
		}
		if theirs.region != object.region {
			j.regions[object.region] = theirs.region
		}
		if theirs.id != object.id {
			j.parents[identity{kind: Computes, region: theirs.region, name: object.name}] = theirs.name
		}
	}
}

func (j join) matchNames(files []*parsedFile) {
	ariasNames := map[listed]string{}
	for object := range listing(files, byAria) {
		if object.id != "" {
			ariasNames[listed{identity{kind: object.kind, region: j.region(object.region)}, object.id}] = object.name
		}
	}
	taken := map[identity]bool{}
	var unmatched []listed
	for object := range listing(files, byAriasCloud) {
		name, ok := ariasNames[listed{identity{kind: object.kind, region: object.region}, object.id}]
		if !ok {
			unmatched = append(unmatched, object)
			continue
		}
		taken[identity{kind: object.kind, region: object.region, name: name}] = true
		if name != object.name {
			j.names[object.identity] = name
		}
	}
	// The rest merge by name, unless the namesake is known to be another object.
	for _, object := range unmatched {
		if _, isPart := j.parents[object.identity]; taken[object.identity] || isPart {
			j.names[object.identity] = object.name + " (" + object.id + ")"
		}
	}
	for part, parent := range j.parents {
		j.parents[part] = cmp.Or(j.names[identity{kind: Computes, region: part.region, name: parent}], parent)
	}
}

func (j join) region(arias Region) Region { return cmp.Or(j.regions[arias], arias) }

// rename gives an object that was just decoded, and its references, the names
// that the joined inventory uses.
func (r *reader) rename(kind Kind, object reflect.Value) {
	if len(r.join.regions)+len(r.join.names) == 0 {
		return
	}
	if account, ok := object.Addr().Interface().(*Account); ok && r.writer != byAriasCloud {
		for i, name := range account.Regions {
			account.Regions[i] = r.join.region(NewRegion(account.Name, name)).Name()
		}
	}
	field := get(object, "region")
	if !field.IsValid() {
		return
	}
	region := Region(field.String())
	if r.writer != byAriasCloud {
		region = r.join.region(region)
		field.SetString(string(region))
	}
	if r.writer == byAria {
		return
	}
	joined := func(kind Kind, name string) string {
		id := identity{kind: kind, region: region, name: name}
		if r.writer == byHand && r.objects[id] != nil {
			return name
		}
		return cmp.Or(r.join.names[id], name)
	}
	for _, f := range shapeOf(object.Type()).fields {
		names := f.ref
		switch f.key {
		case "name":
			names = kind
		case "datastore", "datastores":
			names = Datastores
		}
		switch value := object.FieldByIndex(f.index); {
		case names == "":
		case value.Kind() == reflect.String:
			value.SetString(joined(names, value.String()))
		default:
			for _, item := range value.Seq2() {
				item.SetString(joined(names, item.String()))
			}
		}
	}
	for i := r.owned; i < len(r.references); i++ {
		r.references[i].name = joined(r.references[i].to, r.references[i].name)
	}
}

// overlay lays a cloud's object over Aria's. Aria's copy of a fact may be stale,
// so the cloud's counts, and two values are no error.
func (r *reader) overlay(have, next reflect.Value) {
	if machine, ok := have.Addr().Interface().(*Machine); ok {
		inCloud := next.Addr().Interface().(*Machine)
		if r.join.parents[identity{kind: Computes, region: machine.Region, name: machine.Compute}] == inCloud.Compute {
			inCloud.Compute = machine.Compute
		}
	}
	for _, f := range shapeOf(have.Type()).fields {
		switch target, value := have.FieldByIndex(f.index), next.FieldByIndex(f.index); {
		case isBlank(value):
		case target.Type() == tagSetType:
			target.Set(reflect.ValueOf(tag.Union(target.Interface().(tag.Set), value.Interface().(tag.Set))))
		case f.key == "regions":
			unite(target, value)
		default:
			target.Set(value)
		}
	}
}

// finish gives each host and pool that only Aria lists the reach of its cluster,
// and a pool the cluster's room too.
func (j join) finish(inv *Inventory) {
	for _, from := range inv.Imports {
		for i, region := range from.Regions {
			if from.Source == SourceAria {
				from.Regions[i] = j.region(region)
			}
		}
	}
	if len(j.parents) == 0 {
		return
	}
	parts := map[identity][]string{}
	for part, name := range j.parents {
		parent := identity{kind: Computes, region: part.region, name: name}
		parts[parent] = append(parts[parent], part.name)
		pool := inv.Compute(part.region, part.name)
		cluster := inv.Compute(part.region, name)
		if pool != nil && cluster != nil && pool.Type == ResourcePool {
			pool.Hosts = cmp.Or(pool.Hosts, cluster.Hosts)
			pool.Capacity = cmp.Or(pool.Capacity, cluster.Capacity)
		}
	}
	extend := func(region Region, computes *[]string) {
		for _, name := range *computes {
			*computes = append(*computes, parts[identity{kind: Computes, region: region, name: name}]...)
		}
	}
	for i := range inv.Networks {
		extend(inv.Networks[i].Region, &inv.Networks[i].Computes)
	}
	for i := range inv.Datastores {
		extend(inv.Datastores[i].Region, &inv.Datastores[i].Computes)
	}
	for i := range inv.StorageProfiles {
		extend(inv.StorageProfiles[i].Region, &inv.StorageProfiles[i].Computes)
	}
}
