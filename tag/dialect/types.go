package dialect

import (
	"slices"
	"strings"
	"unicode"
)

// InstanceWithMetadataTags is the AWS type of an EC2 instance that shows its tags
// in its instance metadata, where each key must do as the name of a file.
const InstanceWithMetadataTags = "instanceWithMetadataTags"

// resourceType is a kind of resource whose rules differ from those that every
// kind of its cloud accepts. Its zero fields change nothing.
type resourceType struct {
	// names are short, and match whole.
	names []string
	// native are the starts of the cloud's own names, so that child types count too.
	native []string
	// matches, if set, takes the place of native.
	matches    func(name string) bool
	maxTags    int
	key, value grammar
}

// Each cloud's first type is its most lenient.
func azureTypes() []resourceType {
	dnsKey := azureKeyWithout(" ()")
	return []resourceType{
		{
			names: []string{
				"vm", "scaleSet", "disk", "nic", "publicIP", "network", "loadBalancer", "securityGroup",
				"automation", "cdn", "savedSearch",
			},
			matches: func(name string) bool { return strings.Contains(name, ".") },
			key:     grammar{max: 512, allows: azureKeyWithout("")},
		},
		{
			names: []string{"storageAccount"}, native: []string{"Microsoft.Storage/storageAccounts"},
			key: grammar{max: 128, allows: azureKeyWithout("")},
		},
		{
			names:   []string{"automation", "cdn", "savedSearch"},
			native:  []string{"Microsoft.Automation", "Microsoft.Cdn", "Microsoft.OperationalInsights/workspaces/savedSearches"},
			maxTags: 15,
		},
		{
			names: []string{"dns"}, native: []string{"Microsoft.Network/dnsZones", "Microsoft.Network/privateDnsZones"}, maxTags: 15,
			key: grammar{
				max: 512, finish: replaceLeadingDigit,
				allows: func(r rune) bool { return r <= unicode.MaxASCII && dnsKey(r) },
			},
		},
		{
			names: []string{"trafficManager"}, native: []string{"Microsoft.Network/trafficManagerProfiles"},
			key: grammar{max: 512, allows: azureKeyWithout(" #:"), finish: replaceLeadingDigit},
		},
		{
			names: []string{"frontDoor"}, native: []string{"Microsoft.Network/frontDoors"},
			key: grammar{max: 512, allows: azureKeyWithout("#:")},
		},
	}
}

func awsTypes() []resourceType {
	// EC2 answers in XML, which cannot hold the other control characters.
	text := func(r rune) bool { return r >= ' ' || r == '\t' || r == '\n' || r == '\r' }
	return []resourceType{
		{
			names: []string{
				"vm", "scaleSet", "disk", "nic", "publicIP", "network", "securityGroup",
				"instance", "auto-scaling-group", "volume", "network-interface", "elastic-ip", "subnet", "vpc", "security-group",
			},
			matches: func(name string) bool { return strings.HasPrefix(strings.ToLower(name), "ec2:") },
			key:     grammar{max: 128, allows: text},
			value:   grammar{max: 256, allows: text},
		},
		{
			names: []string{InstanceWithMetadataTags},
			key:   grammar{max: 128, allows: either(isASCIIAlphanumeric, oneOf("+-=.,_:@")), finish: avoidMetadataNames},
			value: grammar{max: 256, allows: text},
		},
	}
}

func avoidMetadataNames(key string) string {
	if key == "." || key == ".." || key == "_index" {
		return key + "_"
	}
	return key
}

// Types returns the short names of the kinds of resource that ForType knows.
func (d Dialect) Types() []string {
	var names []string
	for _, t := range d.types {
		names = append(names, t.names...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ForType returns the rules for one kind of resource, which change only what that
// kind refuses. The name is from Types, or the cloud's own, such as
// "Microsoft.Network/dnsZones" or "ec2:snapshot", in any letter case. Any other
// kind has the general rules, which every kind accepts.
func (d Dialect) ForType(name string) Dialect {
	for _, t := range d.types {
		if t.covers(name) {
			d = t.over(d)
		}
	}
	return d
}

// Lenient returns the rules of the kinds of resource that take the most. What
// they refuse or change, every kind does.
func (d Dialect) Lenient() Dialect {
	if len(d.types) == 0 {
		return d
	}
	return d.types[0].over(d)
}

func (t resourceType) over(d Dialect) Dialect {
	if t.maxTags > 0 {
		d.maxTags = t.maxTags
	}
	if t.key.max > 0 {
		d.key = t.key
	}
	if t.value.max > 0 {
		d.value = t.value
	}
	return d
}

func (t resourceType) covers(name string) bool {
	if slices.ContainsFunc(t.names, func(short string) bool { return strings.EqualFold(name, short) }) {
		return true
	}
	if t.matches != nil {
		return t.matches(name)
	}
	return slices.ContainsFunc(t.native, func(native string) bool {
		return len(name) >= len(native) && strings.EqualFold(name[:len(native)], native) &&
			(len(name) == len(native) || name[len(native)] == '/')
	})
}
