package demo

import (
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// lockedID is a resource whose cloud refuses every write.
const lockedID = "legacy-erp"

// existing returns what an account had before tagplane came, tagged as such things are.
func existing(account string) (resources []provider.Resource) {
	add := func(kind provider.Type, name string, tags ...tag.Tag) {
		resources = append(resources, provider.Resource{ID: name, Name: name, Type: kind, Tags: tag.Union(tags)})
	}
	pair := func(key, value string) tag.Tag { return tag.Tag{Key: key, Value: value} }
	shop := pair("tagplane.project", "shop")
	research := pair("tagplane.project", "research")
	if account == "azure" {
		add(provider.VM, "billing-1", shop, pair("cost-center", "4200"), pair("env", "prod"))
		add(provider.VM, "billing-2", shop, pair("CostCenter", "4200"), pair("env", "production"))
		add(provider.Disk, "billing-data", shop, pair("cost-center", "4200"), pair("env", "prod"))
		add(provider.VM, "trial-1", research, pair("cost-center", "3050"), pair("env", "dev"))
		add(provider.VM, "trial-2", research, pair("cost-center", "tbd"), pair("environment", "dev"))
		add(provider.VM, lockedID, pair("env", "prod"))
	}
	return resources
}
