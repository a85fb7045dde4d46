package dialect

import (
	"strings"
	"sync"
	"unicode"
)

// clouds is the table of dialects. docs/tags.md names the source of each limit.
var clouds = sync.OnceValue(describeClouds)

func describeClouds() []Dialect {
	blob := either(isASCIIAlphanumeric, oneOf(" +-.:=_/"))
	aws := either(unicode.IsLetter, unicode.IsDigit, oneOf(" +-=._:/@"))
	gcp := either(isGCPLetter, unicode.IsDigit, oneOf("_-"))
	label := grammar{max: 63, allows: either(isASCIIAlphanumeric, oneOf("-_.")), finish: trimToAlphanumeric}
	return []Dialect{
		{
			name: "azure", maxTags: 50, foldsKeys: true, stricter: azureTypes(),
			key: grammar{max: 512, allows: azureKeyWithout("")}, value: grammar{max: 256},
		},
		{
			name: "azure-blob", maxTags: 10,
			key: grammar{max: 128, allows: blob}, value: grammar{max: 256, allows: blob},
		},
		{
			name: "aws", maxTags: 50, reserved: "aws:",
			key: grammar{max: 128, allows: aws}, value: grammar{max: 256, allows: aws},
		},
		{
			name: "gcp", maxTags: 64,
			key:   grammar{max: 63, lower: true, allows: gcp, finish: startWithLetter},
			value: grammar{max: 63, lower: true, allows: gcp},
		},
		{name: "kubernetes", key: label, keyPrefix: true, value: label},
		{name: "hetzner", key: label, keyPrefix: true, value: label, reserved: "hetzner.cloud/"},
		{
			name: "vsphere", foldsKeys: true, severalValues: true, keyAlone: keyAsBoth,
			key: grammar{max: 255}, value: grammar{max: 255},
		},
		{
			name: "nsx", maxTags: 30, severalValues: true, keyAlone: keyAsValue,
			key: grammar{max: 128}, value: grammar{max: 256},
		},
	}
}

// resourceType is a kind of resource with stricter rules than the rest of its
// cloud. Its zero fields change nothing.
type resourceType struct {
	name string
	// native are the cloud's own names for it. Their child types count too.
	native  []string
	maxTags int
	key     grammar
}

func azureTypes() []resourceType {
	dnsKey := azureKeyWithout("()")
	return []resourceType{
		{
			name: "storageAccount", native: []string{"Microsoft.Storage/storageAccounts"},
			key: grammar{max: 128, allows: azureKeyWithout("")},
		},
		{name: "automation", native: []string{"Microsoft.Automation"}, maxTags: 15},
		{name: "cdn", native: []string{"Microsoft.Cdn"}, maxTags: 15},
		{
			name: "dns", native: []string{"Microsoft.Network/dnsZones", "Microsoft.Network/privateDnsZones"}, maxTags: 15,
			key: grammar{
				max: 512, finish: replaceLeadingDigit,
				allows: func(r rune) bool { return r <= unicode.MaxASCII && dnsKey(r) },
			},
		},
		{
			name: "trafficManager", native: []string{"Microsoft.Network/trafficManagerProfiles"},
			key: grammar{max: 512, allows: azureKeyWithout("#:"), finish: replaceLeadingDigit},
		},
		{
			name: "frontDoor", native: []string{"Microsoft.Network/frontDoors"},
			key: grammar{max: 512, allows: azureKeyWithout("#:")},
		},
		{name: "savedSearch", native: []string{"Microsoft.OperationalInsights/workspaces/savedSearches"}, maxTags: 15},
	}
}

// Types names the kinds of resource for which ForType has stricter rules.
func (d Dialect) Types() []string {
	var names []string
	for _, t := range d.stricter {
		names = append(names, t.name)
	}
	return names
}

// ForType returns the rules for one kind of resource: a name from Types, or the
// cloud's own, such as "Microsoft.Network/dnsZones", in any letter case. Any
// other kind has the cloud's general rules.
func (d Dialect) ForType(name string) Dialect {
	for _, t := range d.stricter {
		if !t.matches(name) {
			continue
		}
		if t.maxTags > 0 {
			d.maxTags = t.maxTags
		}
		if t.key.max > 0 {
			d.key = t.key
		}
	}
	return d
}

func (t resourceType) matches(name string) bool {
	for _, native := range t.native {
		if len(name) >= len(native) && strings.EqualFold(name[:len(native)], native) &&
			(len(name) == len(native) || name[len(native)] == '/') {
			return true
		}
	}
	return strings.EqualFold(name, t.name)
}

func azureKeyWithout(more string) func(rune) bool {
	forbidden := either(oneOf(`<>%\&?/ `+more), unicode.IsControl)
	return func(r rune) bool { return !forbidden(r) }
}

// isGCPLetter takes lower-case letters and those of scripts that have no case.
func isGCPLetter(r rune) bool { return unicode.In(r, unicode.Ll, unicode.Lo) }
