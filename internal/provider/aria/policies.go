package aria

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/tagplane/tagplane/inventory"
)

const (
	leasePolicyType = "com.vmware.policy.deployment.lease"
	quotaPolicyType = "com.vmware.policy.resource.quota"
	limitPolicyType = "com.vmware.policy.deployment.limit"
)

type policy struct {
	object
	TypeID        text                       `json:"typeId"`
	Enforcement   text                       `json:"enforcementType"`
	ProjectID     text                       `json:"projectId"`
	Criteria      map[string]json.RawMessage `json:"criteria"`
	ScopeCriteria map[string]json.RawMessage `json:"scopeCriteria"`
	Rego          text                       `json:"opaRegoCriteria"`
	Definition    struct {
		Max      amount      `json:"leaseTermMax"`
		MaxTotal amount      `json:"leaseTotalTermMax"`
		Grace    *amount     `json:"leaseGrace"`
		Org      *quotaLevel `json:"orgLevel"`
		Project  *quotaLevel `json:"projectLevel"`
		User     *quotaLevel `json:"userLevel"`
	} `json:"definition"`
}

type quotaLevel struct {
	Limits struct {
		Instances limit `json:"instances"`
		CPU       limit `json:"cpu"`
		Memory    limit `json:"memory"`
		Storage   limit `json:"storage"`
	} `json:"limits"`
	User *quotaLevel `json:"userLevel"`
}

type limit struct {
	Value text `json:"value"`
	Unit  text `json:"unit"`
}

// megabytes reads a size, which is in GB unless it says otherwise.
func (l limit) megabytes() float64 {
	value, _ := strconv.ParseFloat(l.Value.trimmed(), 64) // no number is no limit
	switch {
	case !(value > 0):
		return 0
	case l.Unit.word() == "MB":
		return value
	case l.Unit.word() == "TB":
		return value * (1 << 20)
	}
	return value * (1 << 10)
}

func (q *quotaLevel) quota() inventory.Quota {
	if q == nil {
		return inventory.Quota{}
	}
	whole := func(value float64) int64 { return int64(min(math.Ceil(value), inventory.MaxAmount)) }
	return inventory.Quota{
		Machines:  q.Limits.Instances.Value.number(),
		CPU:       q.Limits.CPU.Value.number(),
		MemoryMB:  whole(q.Limits.Memory.megabytes()),
		StorageGB: whole(q.Limits.Storage.megabytes() / (1 << 10)),
	}
}

func (q *quotaLevel) bounds() bool { return q.quota() != inventory.Quota{} }

func (q *quotaLevel) boundsUsers() bool { return q != nil && q.User.bounds() }

func (p policy) hasLeaseTerms() bool {
	return p.Definition.Max > 0 || p.Definition.MaxTotal > 0 || p.Definition.Grace != nil
}

func (p policy) lacksDefinition() bool {
	d := p.Definition
	return p.TypeID == leasePolicyType && !p.hasLeaseTerms() || p.TypeID == quotaPolicyType && d.Org == nil && d.Project == nil && d.User == nil
}

func (p policy) hasCriteria() bool {
	return len(p.Criteria) > 0 || len(p.ScopeCriteria) > 0 || p.Rego != ""
}

// convertQuotas gives each project the tightest of its quotas, and names the rest.
func (c *converter) convertQuotas() {
	for _, p := range c.policies {
		if p.TypeID != quotaPolicyType && p.TypeID != limitPolicyType {
			continue
		}
		caveat := inventory.Caveat{Effect: inventory.EffectRefuses}
		if project := c.projectByID[p.ProjectID]; project != nil {
			caveat.Projects = []string{project.Name}
		} else if p.ProjectID != "" {
			c.warn("the policy %q is left out: its project is not listed", p.label())
			continue
		}
		d := p.Definition
		switch {
		case p.TypeID == limitPolicyType:
			c.caveat(caveat, "the deployment limit %q bounds the size of one deployment", p.label())
			continue
		case p.hasCriteria():
			c.caveat(caveat, "the quota %q applies by criteria", p.label())
			continue
		case !d.Org.bounds() && !d.Project.bounds() && !d.User.bounds() && !d.Org.boundsUsers() && !d.Project.boundsUsers():
			c.caveat(caveat, "the limits of the quota %q could not be read", p.label())
		case d.Org.bounds():
			c.caveat(caveat, "the quota %q bounds the whole organization", p.label())
		}
		if d.User.bounds() || d.Org.boundsUsers() || d.Project.boundsUsers() {
			c.caveat(caveat, "the quota %q bounds each user", p.label())
		}
		for id, project := range c.projectByID {
			if p.ProjectID == "" || p.ProjectID == id {
				project.Limits = tighter(project.Limits, d.Project.quota())
			}
		}
	}
}

func tighter(a, b inventory.Quota) inventory.Quota {
	least := func(a, b int64) int64 {
		if a == 0 || b == 0 {
			return a + b
		}
		return min(a, b)
	}
	return inventory.Quota{
		Machines: least(a.Machines, b.Machines), CPU: least(a.CPU, b.CPU),
		MemoryMB: least(a.MemoryMB, b.MemoryMB), StorageGB: least(a.StorageGB, b.StorageGB),
	}
}

func (c *converter) convertLeasePolicies() {
	leases := slices.DeleteFunc(slices.Clone(c.policies), func(p policy) bool { return !c.isUsableLease(p) })
	days := func(a amount) *int64 {
		if a == 0 {
			return nil
		}
		return new(int64(a))
	}
	for i, name := range nameAll(c, "lease policy", leases) {
		p := leases[i]
		lease := inventory.LeasePolicy{
			Meta: meta(p.object, name), Enforcement: inventory.EnforcementHard,
			MaxDays: days(p.Definition.Max), MaxTotalDays: days(p.Definition.MaxTotal), GraceDays: (*int64)(p.Definition.Grace),
		}
		if p.Enforcement.word() == "SOFT" {
			lease.Enforcement = inventory.EnforcementSoft
		}
		if p.ProjectID != "" {
			lease.Project = c.projectByID[p.ProjectID].Name
		}
		c.inv.LeasePolicies = append(c.inv.LeasePolicies, lease)
	}
}

func (c *converter) isUsableLease(p policy) bool {
	switch {
	case !p.hasLeaseTerms():
	case p.hasCriteria():
		c.warn("the lease policy %q is left out: it applies by criteria, which have no counterpart", p.label())
	case p.ProjectID != "" && c.projectByID[p.ProjectID] == nil:
		c.warn("the lease policy %q is left out: its project is not listed", p.label())
	default:
		return true
	}
	return false
}
