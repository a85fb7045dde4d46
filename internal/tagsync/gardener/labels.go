package gardener

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/tag"
)

// Labels that Gardener adds, as Azure keys.
const (
	architectureKey = "kubernetes.io_arch"
	agentSecretKey  = "worker.gardener.cloud_gardener-node-agent-secret-name"
)

// armSize matches Azure's sizes with the feature letter p: Standard_D4ps_v5.
var armSize = regexp.MustCompile(`^Standard_[A-Z]+[0-9-]+[a-z]*p[a-z]*(_|$)`)

// addLabels follows Gardener's NodeLabelsForWorkerPool and its defaults for a
// Shoot. The region that the function can add is passed for nodes, not for VMs.
func (r *reader) addLabels(pool *Pool, worker *source.Node, nodeLocalDNS bool) {
	add := func(key, value string) {
		pool.Added = append(pool.Added, tag.Tag{Key: azure().SanitizeKey(strings.ToLower(key)), Value: value})
	}
	architecture := r.text(worker, "machine.architecture")
	pool.ArchitectureGuessed = architecture == ""
	if pool.ArchitectureGuessed && armSize.MatchString(r.text(worker, "machine.type")) {
		architecture = "arm64"
	}
	add(architectureKey, cmp.Or(architecture, "amd64"))
	add("node.kubernetes.io/role", "node")
	add("networking.gardener.cloud/node-local-dns-enabled", strconv.FormatBool(nodeLocalDNS))
	if worker.Get("systemComponents").IsNull() || r.boolean(worker, "systemComponents.allow") {
		add("worker.gardener.cloud/system-components", "true")
	}
	add(poolKey, pool.Name)
	add("worker.garden.sapcloud.io/group", pool.Name)
	add(agentSecretKey, "(Gardener's choice)")
	add("worker.gardener.cloud/cri-name", cmp.Or(r.text(worker, "cri.name"), "containerd"))
	for _, runtime := range r.find(worker, "cri.containerRuntimes", source.List).Entries() {
		name := r.text(runtime, "type")
		if name == "" {
			r.Errorf(runtime.Pos, "a container runtime needs a type")
		}
		add("containerruntime.worker.gardener.cloud/"+name, "true")
	}
}

// GardenersKeys returns the keys whose values the manifest does not settle, so
// that a VM's own are the better knowledge.
func (p Pool) GardenersKeys() []string {
	if p.ArchitectureGuessed {
		return []string{agentSecretKey, architectureKey}
	}
	return []string{agentSecretKey}
}
