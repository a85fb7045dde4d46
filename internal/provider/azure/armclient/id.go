package armclient

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ID is a resource's id, taken apart.
type ID struct {
	Group string
	// Type is as in Microsoft.Network/virtualNetworks/subnets.
	Type string
	// Name is the last segment.
	Name string
}

// ParseID reads the id of a resource in a resource group. For a resource that
// extends another, Type is the extension's.
func ParseID(id string) (ID, error) {
	parts := strings.Split(id, "/")
	valid := len(parts) >= 9 && len(parts)%2 == 1 && parts[0] == "" &&
		strings.EqualFold(parts[1], "subscriptions") && strings.EqualFold(parts[3], "resourceGroups") &&
		strings.EqualFold(parts[5], "providers") &&
		!slices.ContainsFunc(parts[1:], func(part string) bool { return part == "" || part == "." || part == ".." })
	if !valid {
		return ID{}, fmt.Errorf("%q is not the id of an Azure resource", id)
	}
	parsed := ID{Group: parts[4], Name: parts[len(parts)-1]}
	for i := 5; i < len(parts); i += 2 {
		if strings.EqualFold(parts[i], "providers") {
			parsed.Type = parts[i+1]
		} else {
			parsed.Type += "/" + parts[i]
		}
	}
	return parsed, nil
}

// Holds reports whether id lies in the client's subscription.
func (c *Client) Holds(id string) bool {
	return strings.HasPrefix(strings.ToLower(id), strings.ToLower(c.Subscription)+"/")
}

// CheckGroupName refuses what cannot name a resource group.
func CheckGroupName(name string) error {
	forbidden := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.()", r)
	}
	if name == "" || utf8.RuneCountInString(name) > 90 || strings.HasSuffix(name, ".") || strings.ContainsFunc(name, forbidden) {
		return fmt.Errorf("%q is not a resource group's name: up to 90 letters, digits and _-.(), with no dot at the end", name)
	}
	return nil
}
