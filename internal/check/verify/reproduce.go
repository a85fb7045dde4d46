package verify

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/yamlout"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Reproduce returns the smallest inventory in which a machine contradicts the
// same rule, with every name and tag replaced. Its template is under x-template.
func Reproduce(inv *inventory.Inventory, m *Machine) ([]byte, error) {
	small := newMask().inventory(inv, m)
	verdict := func() Judgement { return Run(small, All).Machines[0].Judgement }
	if verdict().Rule != m.Rule {
		return nil, errors.New("the contradiction does not outlive replacing its names and tags")
	}
	shrink(small, func() bool { return verdict().Rule == m.Rule })
	text, err := small.YAML()
	if err != nil {
		return nil, err
	}
	template, err := templateOf(&small.Machines[0])
	const head = "# A machine that runs where tagplane's rules forbid: %s.\n# Names and tags are replaced. `tagplane verify -i FILE` shows it.\n"
	return fmt.Appendf(nil, head+"%s\n%s", verdict().Reason, text, template), err
}

// shrink takes away what the contradiction does not need. It keeps each tag
// whose key is asked for in any letter case, and what the machine is on: without
// those the contradiction would stay, but not the evidence against the rule.
func shrink(inv *inventory.Inventory, holds func() bool) {
	project := &inv.Projects[0]
	lists := []*tag.Constraints{&project.Constraints.Compute, &project.Constraints.Network, &project.Constraints.Storage}
	for i := range inv.Machines {
		m := &inv.Machines[i]
		dropEach(&m.Interfaces, holds)
		lists = append(lists, &m.Constraints, &m.StorageConstraints)
		for n := range m.Interfaces {
			lists = append(lists, &m.Interfaces[n].Constraints)
		}
	}
	dropEach(&inv.Images, holds)
	for i := range inv.Images {
		lists = append(lists, &inv.Images[i].Constraints)
	}
	asked := map[string]bool{}
	for _, list := range lists {
		dropEach((*[]tag.Constraint)(list), holds)
		for _, c := range *list {
			for _, t := range append(tag.Set{c.Tag}, c.Choices...) {
				asked[strings.ToLower(t.Key)] = true
			}
		}
	}
	for carrier := range inv.Carriers() {
		carrier.Tags = slices.DeleteFunc(carrier.Tags, func(t tag.Tag) bool { return !asked[strings.ToLower(t.Key)] })
	}
	if len(inv.Images) == 0 {
		inv.Machines[0].Image = ""
	}
}

func dropEach[T any](list *[]T, holds func() bool) {
	for i := len(*list) - 1; i >= 0; i-- {
		whole := *list
		if *list = slices.Delete(slices.Clone(whole), i, i+1); !holds() {
			*list = whole
		}
	}
}

func templateOf(m *inventory.Machine) ([]byte, error) {
	type constraint = json.RawMessage
	type link struct {
		Network string `json:"network"`
	}
	type properties struct {
		Image       string       `json:"image,omitempty"`
		NetworkType string       `json:"networkType,omitempty"`
		Constraints []constraint `json:"constraints,omitempty"`
		Storage     *properties  `json:"storage,omitempty"`
		Networks    []link       `json:"networks,omitempty"`
	}
	type resource struct {
		Type       string     `json:"type"`
		Properties properties `json:"properties"`
	}
	written := func(list tag.Constraints) (entries []constraint) {
		for _, c := range list {
			entry, _ := c.MarshalJSON() // it is valid
			if entry[0] == '"' {
				entry = fmt.Appendf(nil, `{"tag": %s}`, entry)
			}
			entries = append(entries, entry)
		}
		return entries
	}
	machine := properties{Image: m.Image, Constraints: written(m.Constraints)}
	if len(m.StorageConstraints) > 0 {
		machine.Storage = &properties{Constraints: written(m.StorageConstraints)}
	}
	resources := map[string]resource{}
	for i, nic := range m.Interfaces {
		name := fmt.Sprint("net", i+1)
		resources[name] = resource{"Cloud.Network", properties{NetworkType: nic.NetworkType, Constraints: written(nic.Constraints)}}
		machine.Networks = append(machine.Networks, link{"${resource." + name + ".id}"})
	}
	resources[cmp.Or(m.Resource, "machine")] = resource{cmp.Or(m.Type, "Cloud.Machine"), machine}
	data, err := json.Marshal(map[string]map[string]resource{"resources": resources})
	if err != nil {
		return nil, err
	}
	var reader source.JSONReader
	root, _ := reader.Parse(source.File{Text: data})
	return yamlout.Entry("x-template", yamlout.Compact(yamlout.Tree(root)))
}
