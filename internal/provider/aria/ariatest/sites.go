package ariatest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Site maps each route to its reply: a list, or one object. A deployment's
// resources and requests are under their own routes, the latest request first.
type Site map[string]json.RawMessage

var (
	//go:embed estate.json
	sample string
	//go:embed shop.json
	shop string
)

func parse(text string) Site {
	var site Site
	if err := json.Unmarshal([]byte(text), &site); err != nil {
		panic(err) // the text is this package's own
	}
	return site
}

// Sample has one of everything. Each value that must never reach an import's
// output holds "PRIVATE".
func Sample() Site { return parse(sample) }

// VCenter is the ids by which Shop knows its vCenter's objects.
type VCenter struct {
	Clusters      [2]string
	Host, Network string
}

// Shop is a small, tidy site on one vCenter. A machine with card data has been
// moved off its PCI cluster, and three requests have just failed for two causes.
func Shop(vc VCenter) Site {
	recently := time.Now().UTC().Add(-10 * time.Minute).Format(time.RFC3339)
	ids := strings.NewReplacer("CLUSTER-1", vc.Clusters[0], "CLUSTER-2", vc.Clusters[1], "HOST-3", vc.Host, "NETWORK-1", vc.Network, "RECENTLY", recently)
	return parse(ids.Replace(shop))
}

// Large is Shop grown to a size, with 40 computes to a zone, two released
// versions to a template, and two machines to a deployment. A machine has 6 kB
// of properties, as a real one does.
func Large(deploymentCount, templates, computes int) Site {
	const perZone, iaas, blueprints = 40, "/iaas/api/", "/blueprint/api/blueprints"
	site := Shop(VCenter{})
	set := func(route string, count int, entry func(i int) string) {
		entries := make([]string, count)
		for i := range entries {
			entries[i] = entry(i)
		}
		site[route] = json.RawMessage("[" + strings.Join(entries, ",") + "]")
	}
	compute := func(i int) string {
		return fmt.Sprintf(`{"id": "c-%d", "name": "c%[1]d", "externalId": "domain-c%[1]d", "externalRegionId": "Datacenter:datacenter-2", "_links": {},
			"tags": [{"key": "env", "value": "dev"}, {"key": "rack", "value": "%d"}]}`, i, i%20)
	}
	set(iaas+"fabric-computes", computes, compute)
	var zones []string
	set(iaas+"zones", computes/perZone, func(z int) string {
		set(fmt.Sprint(iaas, "zones/z-", z, "/computes"), perZone, func(i int) string { return compute(z*perZone + i) })
		zones = append(zones, fmt.Sprintf(`{"id": "a-%d", "zoneId": "z-%[1]d", "priority": %d}`, z, z%2))
		return fmt.Sprintf(`{"id": "z-%d", "name": "z%[1]d", "_links": {"region": {"href": "/iaas/api/regions/r-1"}}}`, z)
	})
	site[iaas+"projects"] = fmt.Appendf(nil, `[{"id": "p-1", "name": "shop", "_links": {}, "zones": [%s]}]`, strings.Join(zones, ","))
	web := string(site[blueprints+"/b-web"])
	set(blueprints, templates, func(i int) string {
		route := fmt.Sprint(blueprints, "/b-", i)
		own := strings.NewReplacer("b-web", fmt.Sprint("b-", i), `"name": "web"`, fmt.Sprintf(`"name": "t%d"`, i), "formatVersion", fmt.Sprintf(`# %d\nformatVersion`, i)).Replace(web)
		site[route] = json.RawMessage(own)
		set(route+"/versions", 2, func(v int) string {
			site[fmt.Sprint(route, "/versions/", v)] = json.RawMessage(own)
			return fmt.Sprintf(`{"id": "v-%d", "version": "%[1]d", "status": "RELEASED"}`, v)
		})
		return fmt.Sprintf(`{"id": "b-%d", "name": "t%[1]d", "totalReleasedVersions": 2}`, i)
	})
	var others strings.Builder
	for i := range 100 {
		fmt.Fprintf(&others, `"__property_%d": "/resources/compute/00000000-0000-4000-8000", `, i)
	}
	set(deployments, deploymentCount, func(d int) string {
		set(fmt.Sprint(deployments, "/d-", d, "/resources"), 2, func(i int) string {
			return fmt.Sprintf(`{"id": "m-%d-%d", "name": "web[%[2]d]", "type": "Cloud.vSphere.Machine", "properties": {%s"resourceName": "vm-%[1]d-%[2]d",
				"endpointId": "a-1", "datacenter": "Datacenter:datacenter-2", "computeHostRef": "ClusterComputeResource:domain-c%[4]d",
				"cpuCount": 1, "totalMemoryMB": 1024, "networks": [{"name": "app"}], "datastoreName": "LocalDS_0"}}`, d, i, &others, d%computes)
		})
		return fmt.Sprintf(`{"id": "d-%d", "name": "d%[1]d", "status": "CREATE_SUCCESSFUL", "projectId": "p-1", "blueprintId": "b-%d", "blueprintVersion": "%d",
			"inputs": {"env": "dev"}}`, d, d%templates, d%2)
	})
	return site
}
