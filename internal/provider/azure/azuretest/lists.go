package azuretest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
)

type list struct {
	Value    []Resource `json:"value"`
	NextLink string     `json:"nextLink,omitempty"`
}

// servePage answers with a page of what q matches, each resource passed through show.
func (a *ARM) servePage(c call, q provider.Query, show func(Resource) (Resource, bool)) {
	query := c.URL.Query()
	cursor, _ := strconv.Atoi(query.Get("$skiptoken"))
	tagged, next := a.Page(q, cursor, a.PageSize)
	answer := list{Value: []Resource{}}
	for _, t := range tagged {
		if r, ok := show(a.join(t)); ok {
			answer.Value = append(answer.Value, r)
		}
	}
	if next > 0 {
		query.Set("$skiptoken", strconv.Itoa(next))
		answer.NextLink = "https://" + c.Host + c.URL.EscapedPath() + "?" + query.Encode()
	}
	providertest.WriteJSON(c.w, http.StatusOK, answer)
}

// listType is a service's own list. Compute's spells the group in capitals.
func (a *ARM) listType(c call, nativeType string) *fault {
	q := provider.Query{Types: []provider.Type{provider.Type(nativeType)}, Scope: c.group}
	a.servePage(c, q, func(r Resource) (Resource, bool) {
		if strings.HasPrefix(r.Type, "Microsoft.Compute/") {
			r.ID = strings.Replace(r.ID, "/"+r.Group+"/", "/"+strings.ToUpper(r.Group)+"/", 1)
		}
		return r.withoutSecrets(), true
	})
	return nil
}

// listAny is the list of all types. It has no properties, and when filtered by
// a tag it has no tags.
func (a *ARM) listAny(c call) *fault {
	filter := c.URL.Query().Get("$filter")
	wanted := regexp.MustCompile(`^tagName eq '([^']+)' and tagValue eq '([^']*)'$`).FindStringSubmatch(filter)
	if filter != "" && wanted == nil {
		return invalid("InvalidFilterInQueryString", "The filter %q is not served.", filter)
	}
	a.servePage(c, provider.Query{Scope: c.group}, func(r Resource) (Resource, bool) {
		r.Properties = Properties{}
		if wanted == nil {
			return r, true
		}
		value, ok := r.Tags[spelling(r.Tags, wanted[1])]
		r.Tags = nil
		return r, ok && value == wanted[2]
	})
	return nil
}

func (r Resource) withoutSecrets() Resource {
	r.Properties.OS.Password = ""
	r.Properties.OS.CustomData = nil
	return r
}

// sizes are the machine sizes on offer: processors, GB of memory and GPUs.
var sizes = map[string][3]string{
	"Standard_B1ls":        {"1", "0.5", "0"},
	"Standard_D2s_v5":      {"2", "8", "0"},
	"Standard_NC4as_T4_v3": {"4", "28", "1"},
}

var diskTypes = []string{"Premium_LRS", "Premium_ZRS", "StandardSSD_LRS"}

// describeSubscription serves what is no resource, and reports whether c asked for such a thing.
func (a *ARM) describeSubscription(c call) bool {
	var body string
	switch {
	case c.rest == "locations":
		body = `{"value": [{"name": "westus"}, {"name": "` + Region + `", "availabilityZoneMappings": [
			{"logicalZone": "1", "physicalZone": "westeurope-az3"},
			{"logicalZone": "2", "physicalZone": "westeurope-az1"},
			{"logicalZone": "3", "physicalZone": "westeurope-az2"}]}]}`
	case "/"+c.rest == tagsSuffix:
		tags, _ := json.Marshal(a.SubscriptionTags) // a map of strings always can be
		body = fmt.Sprintf(`{"properties": {"tags": %s}}`, tags)
	case c.rest == "providers/microsoft.storage":
		body = `{"resourceTypes": [{"resourceType": "storageAccounts",
			"apiVersions": ["2025-06-01-preview", "2024-01-01", "2019-06-01"]}]}`
	case c.rest == "providers/microsoft.compute/skus":
		body = `{"value": [` + strings.Join(offers(), ",") + `]}`
	case strings.HasPrefix(c.rest, "providers/microsoft.compute/locations/") && strings.HasSuffix(c.rest, "/usages"):
		body = fmt.Sprintf(`{"value": [
			{"name": {"value": "virtualMachines"}, "currentValue": 9, "limit": 25000},
			{"name": {"value": "cores"}, "currentValue": 40, "limit": %d}]}`, 40+a.FreeCores)
	default:
		return false
	}
	providertest.WriteJSON(c.w, http.StatusOK, json.RawMessage(body))
	return true
}

// offers names each disk type twice, as Azure does once for each size of disk.
func offers() (all []string) {
	for name, size := range sizes {
		all = append(all, fmt.Sprintf(`{"resourceType": "virtualMachines", "name": %q, "capabilities": [
			{"name": "PremiumIO", "value": "True"}, {"name": "vCPUs", "value": %q},
			{"name": "MemoryGB", "value": %q}, {"name": "GPUs", "value": %q}]}`, name, size[0], size[1], size[2]))
	}
	all = append(all,
		`{"resourceType": "virtualMachines", "name": "Standard_M8ms", "restrictions": [{"type": "Zone"}, {"type": "Location"}]}`,
		`{"resourceType": "virtualMachines", "name": "Standard_F1", "restrictions": [{"type": "Zone"}]}`)
	for _, name := range slices.Concat(diskTypes, diskTypes) {
		all = append(all, fmt.Sprintf(`{"resourceType": "disks", "name": %q}`, name))
	}
	return all
}
