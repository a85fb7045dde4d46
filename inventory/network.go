package inventory

import (
	"math/big"
	"net/netip"
)

// Network is an existing network or subnet.
type Network struct {
	Meta
	Region Region       `json:"region"`
	CIDR   netip.Prefix `json:"cidr,omitzero"`
	Capabilities
	Public  bool `json:"public,omitempty"`
	Default bool `json:"default,omitempty"`
	// Computes are the only ones that reach the network, as one availability
	// zone does an AWS subnet. Empty means all of the region's.
	Computes []string `json:"computes,omitempty" ref:"computes"`
	// VPC names the virtual network that holds the subnet. The networks of one
	// machine must be in one, where they name any.
	VPC string `json:"vpc,omitempty"`
	// FreeIPs is nil when not given; see Free.
	FreeIPs  *int64       `json:"freeIPs,omitempty"`
	IPRanges []IPRange    `json:"ipRanges,omitempty"`
	Gateway  netip.Addr   `json:"gateway,omitzero"`
	DNS      []netip.Addr `json:"dns,omitempty"`
}

// Free returns the number of free addresses: FreeIPs, or else the size of
// IPRanges. With neither, there is no limit.
func (n *Network) Free() (count int64, limited bool) {
	if n.FreeIPs != nil {
		return *n.FreeIPs, true
	}
	for _, span := range n.IPRanges {
		count = min(count+span.size(), MaxAmount)
	}
	return count, len(n.IPRanges) > 0
}

// IPRange is a run of static addresses that may be handed out, ends included.
type IPRange struct {
	From netip.Addr `json:"from"`
	To   netip.Addr `json:"to"`
}

func (r IPRange) size() int64 {
	var from, to big.Int
	to.Sub(to.SetBytes(r.To.AsSlice()), from.SetBytes(r.From.AsSlice()))
	if !to.IsInt64() {
		return MaxAmount
	}
	return min(to.Int64(), MaxAmount) + 1
}

// Isolation is how a network profile makes networks on demand. Empty means
// IsolationNone.
type Isolation string

// The kinds of isolation.
const (
	IsolationNone          Isolation = "none"
	IsolationSubnet        Isolation = "subnet"
	IsolationSecurityGroup Isolation = "securityGroup"
)

// Choices lists the kinds of isolation.
func (Isolation) Choices() []Isolation {
	return []Isolation{IsolationNone, IsolationSubnet, IsolationSecurityGroup}
}

// NetworkProfile is a set of networks that one deployment may use together.
type NetworkProfile struct {
	Meta
	Region Region `json:"region"`
	Capabilities
	Networks  []string  `json:"networks,omitempty" ref:"networks"`
	Isolation Isolation `json:"isolation,omitempty"`
}

// SecurityGroup is an existing security group.
type SecurityGroup struct {
	Meta
	Region Region `json:"region"`
	Capabilities
	// Networks are the only ones that it serves, as an AWS group does the
	// subnets of its VPC. Empty means all of the region's.
	Networks []string `json:"networks,omitempty" ref:"networks"`
}

// LoadBalancer is an existing load balancer.
type LoadBalancer struct {
	Meta
	Region Region `json:"region"`
	Capabilities
}
