package choicestest

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/tagplane/tagplane/internal/source"
)

// LargeInventory is 2,000 computes in 50 zones of 10 regions, and 20 projects
// with 10 zones each. Few computes have a GPU, so that some choices fail.
func LargeInventory() string {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	lists := map[string][]string{}
	add := func(kind, format string, args ...any) {
		lists[kind] = append(lists[kind], "\n  - "+fmt.Sprintf(format, args...))
	}
	for r := range 10 {
		add("accounts", "{name: vc%d, type: vsphere, regions: [dc]}", r)
		for i, name := range []string{"small", "medium", "large"} {
			add("flavors", "{name: %s, region: vc%d/dc, cpu: %d, memoryMB: %d}", name, r, 2<<i, 4096<<i)
		}
		add("images", "{name: linux, region: vc%d/dc, image: linux-1}", r)
		add("networks", "{name: app, region: vc%d/dc, tags: [net:app]}", r)
		add("networkProfiles", "{name: all, region: vc%d/dc, networks: [app]}", r)
		add("storageProfiles", "{name: fast, region: vc%d/dc, tags: [disk:fast]}", r)
	}
	for z := range 50 {
		add("zones", "{name: z%d, region: vc%d/dc, computeTags: [pod:%[1]d], policy: spread}", z, z%10)
		for c := range 40 {
			gpu := ""
			if random.IntN(100) == 0 {
				gpu = ", gpu"
			}
			add("computes", "{name: c%d-%d, region: vc%d/dc, capacity: {cpu: 256, memoryMB: 1048576}, tags: [pod:%[1]d, env:%[4]s, tier:%s, rack:r%d%s]}",
				z, c, z%10, pick("dev", "test", "prod"), pick("gold", "silver"), random.IntN(200), gpu)
		}
	}
	for p := range 20 {
		var zones []string
		for _, z := range random.Perm(50)[:10] {
			zones = append(zones, fmt.Sprint("z", z))
		}
		add("projects", "{name: p%d, policy: spread, zones: [%s], resourceTags: {team: t%[1]d}}", p, strings.Join(zones, ", "))
	}
	var text strings.Builder
	for kind, entries := range lists {
		text.WriteString(kind + ":" + strings.Join(entries, "") + "\n")
	}
	return text.String()
}

// LargeTemplates are two machines, a network and a disk each, with 36
// combinations that reach placement. One in five asks for a GPU in half of them,
// and one in twenty offers an environment that does not exist.
func LargeTemplates(n int) []source.File {
	files := make([]source.File, n)
	for i := range files {
		lastEnv := "prod"
		extra := "tier:gold"
		if i%20 == 0 {
			lastEnv = "prd"
		}
		if i%5 == 1 {
			extra = "gpu"
		}
		files[i] = source.File{Name: fmt.Sprintf("t%d.yaml", i), Text: fmt.Appendf(nil, largeTemplate, lastEnv, extra, i%200)}
	}
	return files
}

const largeTemplate = `formatVersion: 1
inputs:
  env: {type: string, enum: [dev, test, %s], default: dev}
  size: {type: string, enum: [small, medium, large], default: small}
  special: {type: boolean, default: false}
  replicas: {type: integer, minimum: 1, maximum: 4, default: 1}
  backup: {type: string, enum: [none, daily], default: none}
  owner: {type: string}
resources:
  web:
    type: Cloud.Machine
    properties:
      name: web-${env.projectName}
      count: ${input.replicas}
      flavor: ${input.size}
      image: linux
      constraints: [{tag: 'env:${input.env}'}, {tag: '${input.special ? "%s" : ""}'}, {tag: 'rack:r%d:soft'}]
      networks: [{network: '${resource.net.id}'}]
      tags: [{key: owner, value: '${input.owner}'}, {key: backup, value: '${input.backup}'}]
  db:
    type: Cloud.Machine
    properties:
      flavor: large
      image: linux
      constraints: [{tag: 'env:${input.env}'}, {tag: '!gpu'}]
      networks: [{network: '${resource.net.id}'}]
      attachedDisks: [{source: '${resource.data.id}'}]
  data: {type: Cloud.Volume, properties: {capacityGb: 100, constraints: [{tag: 'disk:fast'}]}}
  net: {type: Cloud.Network, properties: {constraints: [{tag: 'net:app'}]}}
`

// Hosts is an inventory of n computes, each with a tag of its own under a key.
func Hosts(n int, key string) string {
	var text strings.Builder
	text.WriteString("accounts: [{name: vc, type: vsphere, regions: [dc]}]\nzones: [{name: z, region: vc/dc}]\nprojects: [{name: p, zones: [z]}]\ncomputes:\n")
	for i := range n {
		fmt.Fprintf(&text, "  - {name: c%d, region: vc/dc, tags: ['%s:h%[1]d']}\n", i, key)
	}
	return text.String()
}

// ByHost is a template that offers each of n Hosts under the key "host".
func ByHost(n int) source.File {
	hosts := make([]string, n)
	for i := range hosts {
		hosts[i] = fmt.Sprint("h", i)
	}
	const text = "inputs: {host: {enum: [%s]}}\nresources: {vm: {type: Cloud.Machine, properties: {imageRef: os, constraints: ['host:${input.host}']}}}"
	return source.File{Name: "t.yaml", Text: fmt.Appendf(nil, text, strings.Join(hosts, ", "))}
}
