// Package gardener follows Gardener's conventions on Azure: which tags the
// resources of a Shoot carry, and which resources are the Shoot's own.
package gardener

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/tag"
)

// Shoot is the part of a cluster's manifest that decides tags.
type Shoot struct {
	TechnicalID   string
	ResourceGroup string
	// Zoned is set if the VMs are in availability zones, and so in no scale set.
	Zoned bool
	Pools []Pool
}

// Pool is one worker pool.
type Pool struct {
	Name string
	// Labels are in file order, which decides a collision.
	Labels []Label
	// Added are the labels that Gardener puts over the user's.
	Added []tag.Tag
	// ArchitectureGuessed is set if the manifest leaves it to the cloud profile.
	ArchitectureGuessed bool
	Pos                 diag.Pos
}

// Label is a pool's label, as it was typed.
type Label struct {
	tag.Tag
	Pos diag.Pos
}

// Overrides replace what the manifest says. Empty fields replace nothing.
type Overrides struct {
	TechnicalID, ResourceGroup string
}

// Owner is the Shoot's name in the ledger.
func (s *Shoot) Owner() string { return "gardener/" + s.TechnicalID }

// Pool returns the pool with exactly that name.
func (s *Shoot) Pool(name string) (Pool, bool) {
	i := slices.IndexFunc(s.Pools, func(p Pool) bool { return p.Name == name })
	if i < 0 {
		return Pool{}, false
	}
	return s.Pools[i], true
}

// Limit is the greatest size of a file with Shoots.
var Limit = source.Limit{Kind: "a Shoot", MiB: 8}

// IsManifest reports whether any of a file's documents is from Kubernetes, and
// so is for Read, which says what is wrong if none is a Shoot.
func IsManifest(documents []*source.Node) bool {
	return len(findShoots(documents)) > 0 || slices.ContainsFunc(documents, func(n *source.Node) bool {
		return n.Get("apiVersion") != nil && n.Get("kind") != nil && n.Get("rules") == nil
	})
}

// findShoots also looks inside the lists that kubectl, the API and jq print.
func findShoots(documents []*source.Node) []*source.Node {
	var shoots []*source.Node
	for _, document := range documents {
		switch kind := strings.ToLower(strings.TrimSpace(document.Get("kind").Scalar())); {
		case kind == "shoot":
			shoots = append(shoots, document)
		case kind == "shootlist": // the API leaves out its items' kind
			shoots = append(shoots, document.Get("items").Entries()...)
		case kind == "list":
			shoots = append(shoots, findShoots(document.Get("items").Entries())...)
		case document.Kind == source.List:
			shoots = append(shoots, findShoots(document.Items)...)
		}
	}
	return shoots
}

// Read reads the one Shoot in a file, and passes over its other manifests. Among
// several Shoots, the technical ID of overrides chooses. The Shoot is nil if any
// of the problems is an error.
func Read(file source.File, overrides Overrides) (*Shoot, diag.List) {
	documents, problems := file.Documents()
	if problems.Err() != nil {
		return nil, problems
	}
	r := reader{problems}
	manifest := r.choose(file, findShoots(documents), overrides.TechnicalID)
	if manifest == nil {
		return nil, r.List
	}
	shoot := r.shoot(manifest, overrides)
	if r.Err() != nil {
		return nil, r.List
	}
	return shoot, r.List
}

type reader struct{ diag.List }

func (r *reader) choose(file source.File, manifests []*source.Node, technicalID string) (chosen *source.Node) {
	switch len(manifests) {
	case 0:
		r.Errorf(diag.Pos{File: file.Name}, "there is no manifest with kind: Shoot in this file; save one with `kubectl get shoot NAME -o yaml`")
		return nil
	case 1:
		return manifests[0]
	}
	ids := make([]string, len(manifests))
	for i, manifest := range manifests {
		// What is wrong with another Shoot does not matter.
		possible := new(reader).possibleIDs(manifest)
		if ids[i] = possible[0]; !slices.Contains(possible, technicalID) {
			continue
		}
		if chosen != nil {
			r.Errorf(manifest.Pos, "the Shoot %s is already on line %d; keep one of them", technicalID, chosen.Pos.Line)
			return nil
		}
		chosen = manifest
	}
	if chosen == nil {
		r.Errorf(manifests[1].Pos, "the file has %d Shoots; choose one with --technical-id%s", len(ids), suggest.HintOrList("", ids))
	}
	return chosen
}

func (r *reader) shoot(manifest *source.Node, overrides Overrides) *Shoot {
	shoot := &Shoot{TechnicalID: overrides.TechnicalID}
	if shoot.TechnicalID == "" {
		shoot.TechnicalID = r.technicalID(manifest)
	}
	provider := r.find(manifest, "spec.provider", source.Map)
	if provider == nil {
		r.Errorf(manifest.Pos, "the Shoot has no spec.provider")
		return shoot
	}
	if cloud := r.text(provider, "type"); cloud != "" && !strings.EqualFold(cloud, "azure") {
		r.Errorf(provider.Get("type").Pos, "this Shoot runs on %q; only Gardener's conventions for azure are known", cloud)
	}
	group := r.text(provider, "infrastructureConfig.resourceGroup.name")
	shoot.ResourceGroup = cmp.Or(overrides.ResourceGroup, group, shoot.TechnicalID)

	shoot.Zoned = r.boolean(provider, "infrastructureConfig.zoned")
	nodeLocalDNS := r.boolean(manifest, "spec.systemComponents.nodeLocalDNS.enabled")

	workers := r.find(provider, "workers", source.List).Entries()
	if provider.Get("workers").IsNull() {
		r.Warningf(provider.Pos, "the Shoot has no spec.provider.workers, so it has no VMs or scale sets")
	}
	lines := map[string]int{}
	for _, worker := range workers {
		pool := r.pool(worker, nodeLocalDNS)
		if line, twice := lines[pool.Name]; twice && pool.Name != "" {
			r.Errorf(pool.Pos, "the pool %q is already defined on line %d", pool.Name, line)
		}
		lines[pool.Name] = pool.Pos.Line
		shoot.Pools = append(shoot.Pools, pool)
	}
	return shoot
}

func (r *reader) technicalID(manifest *source.Node) string {
	ids := r.possibleIDs(manifest)
	if len(ids) > 1 {
		r.Errorf(manifest.Get("metadata").Get("namespace").Pos, "Gardener may have ended this namespace in a hash, so the technical ID is "+
			"%s or %s; give it with --technical-id, or save the Shoot with its status", ids[0], ids[1])
	}
	return ids[0]
}

// namespaceHash ends the namespace that Gardener makes for a project that names none.
var namespaceHash = regexp.MustCompile(`-[0-9a-f]{5}$`)

// possibleIDs returns the technical IDs that a manifest can have, the likeliest first.
func (r *reader) possibleIDs(manifest *source.Node) []string {
	if id := r.text(manifest, "status.technicalID"); id != "" {
		return []string{id}
	}
	name := r.text(manifest, "metadata.name")
	namespace := r.text(manifest, "metadata.namespace")
	project, ok := strings.CutPrefix(namespace, "garden-")
	if name == "" || project == "" || !ok && namespace != "garden" {
		r.Errorf(cmp.Or(manifest.Get("metadata"), manifest).Pos, "the Shoot's technical ID is not known: "+
			"it needs status.technicalID, or metadata.name and a namespace garden-PROJECT, or --technical-id")
	}
	return slices.Compact([]string{
		"shoot--" + namespaceHash.ReplaceAllString(project, "") + "--" + name,
		"shoot--" + project + "--" + name,
	})
}

func (r *reader) pool(worker *source.Node, nodeLocalDNS bool) Pool {
	pool := Pool{Pos: worker.Pos}
	if worker.Kind != source.Map {
		r.Errorf(worker.Pos, "a worker pool must be a map, not %s", worker.Kind)
		return pool
	}
	if pool.Name = r.text(worker, "name"); pool.Name == "" {
		r.Errorf(worker.Pos, "a worker pool needs a name")
	}
	r.addLabels(&pool, worker, nodeLocalDNS)
	labels := r.find(worker, "labels", source.Map)
	if labels == nil {
		return pool
	}
	for _, field := range labels.Fields {
		switch {
		case field.Key == "":
			r.Errorf(field.Pos, "a label needs a key")
		case !field.Value.IsNull() && !field.Value.IsScalar():
			r.Errorf(field.Value.Pos, "the value of the label %q must be text, not %s", field.Key, field.Value.Kind)
		}
		pool.Labels = append(pool.Labels, Label{tag.Tag{Key: field.Key, Value: field.Value.Scalar()}, field.Pos})
	}
	return pool
}

func (r *reader) text(n *source.Node, path string) string {
	found := r.find(n, path, source.String)
	text := strings.TrimSpace(found.Scalar())
	if strings.ContainsFunc(text, unicode.IsControl) {
		r.Errorf(found.Pos, "%s must be one line of text", path)
	}
	return text
}

// boolean is false for what is absent.
func (r *reader) boolean(n *source.Node, path string) bool {
	found := r.find(n, path, source.String)
	value, ok := found.Bool()
	if found != nil && !ok {
		r.Errorf(found.Pos, "%s must be true or false", path)
	}
	return value
}

// find follows a dotted path from a map. It returns nil for what is absent,
// and also, with an error, for what has the wrong shape.
func (r *reader) find(n *source.Node, path string, want source.Kind) *source.Node {
	key, rest, deeper := strings.Cut(path, ".")
	kind := want
	if deeper {
		kind = source.Map
	}
	switch n = n.Get(key); {
	case n.IsNull():
		return nil
	case n.Kind != kind && (kind != source.String || !n.IsScalar()):
		r.Errorf(n.Pos, "%s must be %s, not %s", key, kind, n.Kind)
		return nil
	case deeper:
		return r.find(n, rest, want)
	}
	return n
}
