package dialect

import (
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
			name: "azure", maxTags: 50, foldsKeys: true, types: azureTypes(),
			key: grammar{max: 512, allows: azureKeyWithout(" ")}, value: grammar{max: 256},
		},
		{
			name: "azure-blob", maxTags: 10,
			key: grammar{max: 128, allows: blob}, value: grammar{max: 256, allows: blob},
		},
		{
			name: "aws", maxTags: 50, reserved: "aws:", types: awsTypes(),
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

func azureKeyWithout(more string) func(rune) bool {
	forbidden := either(oneOf(`<>%\&?/`+more), unicode.IsControl)
	return func(r rune) bool { return !forbidden(r) }
}

// isGCPLetter takes lower-case letters and those of scripts that have no case.
func isGCPLetter(r rune) bool { return unicode.In(r, unicode.Ll, unicode.Lo) }
