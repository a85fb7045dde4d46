package aria

import (
	"net/url"
	"strings"
)

const (
	iaas                   = "/iaas/api/"
	kubernetesZonesRoute   = "/cmx/api/resources/k8s-zones"
	propertyGroupsRoute    = "/properties/api/property-groups"
	policiesRoute          = "/policy/api/policies"
	blueprintsRoute        = "/blueprint/api/blueprints"
	blueprintRequestsRoute = "/blueprint/api/blueprint-requests"
	catalogItemsRoute      = "/catalog/api/admin/items"
	deploymentsRoute       = "/deployment/api/deployments"
	subscriptionsRoute     = "/event-broker/api/subscriptions"
	actionsRoute           = "/abx/api/resources/actions"

	associations = "/storage-profile-associations"
)

func below(route string, id text) string { return route + "/" + url.PathEscape(string(id)) }

// with adds a query, given as names and values in turn.
func with(route string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		query.Add(pairs[i], pairs[i+1])
	}
	return route + "?" + query.Encode()
}

// paging is how a listing is asked for its next page.
type paging uint8

const (
	byOffset paging = iota // $top and $skip
	byNumber               // page and size
	// byEither tries offsets, which every release documents, and numbers if the server ignores those.
	byEither
	byBoth
)

// service is one of the programs behind Aria's address.
type service struct {
	apiVersion string
	paging     paging
}

var services = map[string]service{
	"iaas":         {"2021-07-15", byOffset},
	"blueprint":    {"2019-09-12", byEither},
	"properties":   {"2019-09-12", byEither},
	"abx":          {"2019-09-12", byNumber},
	"deployment":   {"2020-08-25", byEither},
	"catalog":      {"2020-08-25", byEither},
	"policy":       {"2020-08-25", byEither},
	"event-broker": {"", byNumber},
	"cmx":          {"", byBoth},
}

func serviceOf(path string) service {
	name, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	s := services[name]
	if strings.HasSuffix(path, associations) {
		s.paging = byNumber
	}
	return s
}
