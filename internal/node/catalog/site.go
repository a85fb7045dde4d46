package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// CheckSiteLabel refuses a key that is malformed, or that is not a site's to set.
func (c *Catalog) CheckSiteLabel(name string) error {
	if len(validation.IsQualifiedName(name)) > 0 {
		return fmt.Errorf("%q is not a label key such as example.com/name", name)
	}
	prefix, _, prefixed := strings.Cut(name, "/")
	if prefixed && isKubernetes(prefix) {
		return fmt.Errorf("%s is reserved for Kubernetes; use a domain of your own", prefix)
	}
	for _, key := range slices.Concat(c.Keys(), Default().Keys()) {
		// The bare domain is left, since with --domain it is the site's own.
		if key.Name == name || prefixed && prefix != c.DNSDomain && strings.HasPrefix(key.Name, prefix+"/") {
			return fmt.Errorf("%s is reserved for the keys that tagplane nodes explain lists; use a domain of your own", name)
		}
	}
	return nil
}

// AddLabel makes a site's label one of the agent's, or adds a value to it.
func (c *Catalog) AddLabel(name, value string) {
	i := slices.IndexFunc(c.site, func(key Key) bool { return key.Name == name })
	if i < 0 {
		i = len(c.site)
		c.site = append(c.site, onNode(Label, Key{Name: name, SetBy: []Writer{Agent}}))
	}
	c.site[i].Values = append(c.site[i].Values, value)
}

// CheckSiteDomain refuses a name that a site's check cannot have.
func (c *Catalog) CheckSiteDomain(domain Domain) error {
	if slices.Contains(Domains(), domain) {
		return fmt.Errorf("%s is the name of one of the agent's own checks", domain)
	}
	if len(validation.IsValidLabelValue(string(domain))) > 0 || len(validation.IsQualifiedName(c.Annotation(domain))) > 0 {
		return fmt.Errorf("%q is not a check's name: use at most 57 letters, digits, '-', '_' and '.', with a letter or digit at each end", domain)
	}
	return nil
}

// AddCheck makes a site's check a further health domain.
func (c *Catalog) AddCheck(domain Domain, condition string) {
	c.Health[domain] = onNode(Annotation, Key{Name: c.Annotation(domain), Condition: condition, SetBy: []Writer{Agent}})
}

// Annotation returns the key of a domain's document, also for a site's check that the catalogue has not been given.
func (c *Catalog) Annotation(domain Domain) string {
	if key, ok := c.Health[domain]; ok {
		return key.Name
	}
	return "autopilot." + c.DNSDomain + "/check-" + string(domain)
}

// Domains returns the five domains, and then the site's checks.
func (c *Catalog) Domains() []Domain { return SortDomains(slices.Collect(maps.Keys(c.Health))) }

// DomainsIn returns the domains, a site's checks among them, of which a Node has a document.
func (c *Catalog) DomainsIn(annotations map[string]string) []Domain {
	domains := slices.DeleteFunc(Domains(), func(domain Domain) bool {
		_, has := annotations[c.Annotation(domain)]
		return !has
	})
	prefix := c.Annotation("")
	for name := range annotations {
		if check, ok := strings.CutPrefix(name, prefix); ok && !slices.Contains(Domains(), Domain(check)) {
			domains = append(domains, Domain(check))
		}
	}
	return SortDomains(domains)
}

// SortDomains returns the domains once each: the five in their order, and the others by name.
func SortDomains(domains []Domain) []Domain {
	own := slices.DeleteFunc(Domains(), func(domain Domain) bool { return !slices.Contains(domains, domain) })
	others := slices.DeleteFunc(slices.Sorted(slices.Values(domains)), func(domain Domain) bool { return slices.Contains(own, domain) })
	return append(own, slices.Compact(others)...)
}

func isKubernetes(dnsDomain string) bool {
	return strings.HasSuffix("."+dnsDomain, ".kubernetes.io") || strings.HasSuffix("."+dnsDomain, ".k8s.io")
}
