package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/inventory"
)

// Fact is one thing that was chosen for a resource.
type Fact struct{ Name, Value, Aside string }

// Facts lists what was chosen for a resource, the zone first.
func (r *Resource) Facts() []Fact {
	zone := Fact{"zone", r.Zone, r.Account + "/" + r.Region}
	if r.KubernetesZone != "" {
		zone = Fact{"zone", r.KubernetesZone, "Kubernetes"}
	}
	compute := Fact{"compute", r.Compute, ""}
	if r.TiedComputes > 0 {
		compute.Aside = fmt.Sprintf("first by name of %s equals; Aria may take any", words.Number(r.TiedComputes+1))
	}
	if len(r.Dedicated) > 0 {
		compute.Aside = strings.TrimSuffix("dedicated to "+words.All(r.Dedicated)+"; "+compute.Aside, "; ")
	}
	flavor := Fact{"flavor", r.Flavor, strings.Trim(r.InstanceType+", "+sizeText(r.Size), ", ")}
	if r.Flavor == "" {
		flavor = Fact{"size", sizeText(r.Size), ""}
	}
	network := Fact{"network", r.Network, "profile " + r.NetworkProfile}
	if r.Network == "" && r.NetworkProfile != "" {
		network.Value = "created on demand"
	}
	facts := []Fact{zone, compute, flavor, {"image", r.Image, ""}, network, {"storage", r.StorageProfile, ""}, {"datastore", r.Datastore, ""}}
	for i, disk := range r.Disks {
		if disk != (Disk{r.StorageProfile, r.Datastore}) {
			facts = append(facts, disk.fact(i+1))
		}
	}
	facts = append(facts, Fact{"group", r.SecurityGroup, ""}, Fact{"balancer", r.LoadBalancer, ""})
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Value == "" })
}

func (d Disk) fact(number int) Fact {
	fact := Fact{Name: "disk " + words.Number(number), Value: cmp.Or(d.StorageProfile, d.Datastore)}
	if d.StorageProfile != "" && d.Datastore != "" {
		fact.Aside = "on " + d.Datastore
	}
	return fact
}

func sizeText(size inventory.Size) string {
	var parts []string
	if size.CPU > 0 {
		parts = append(parts, words.Count(size.CPU, "CPU"))
	}
	if size.MemoryMB > 0 {
		parts = append(parts, words.Number(size.MemoryMB)+" MB")
	}
	if size.GPU > 0 {
		parts = append(parts, words.Count(size.GPU, "GPU"))
	}
	return strings.Join(parts, ", ")
}
