package placement

import (
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Explanation is a Result with the reasons for it. It points into the request as
// well as the inventory.
type Explanation struct {
	Result
	// Groups are in the order that they were placed.
	Groups []Group
	// Reasons has one entry for each of Result.Resources.
	Reasons []Reasons
}

// Group is a set of connected instances, which stand or fall together.
type Group struct {
	// Members are indexes in Result.Resources.
	Members []int
	Status  Status
	// Kubernetes is set if Zones are Kubernetes zones.
	Kubernetes bool
	// Zones has each of the project's zones: the winner, the others that would
	// do as they rank, then the rest by how far they came through the filters.
	Zones []ZoneVerdict
	// Fixes are up to three for a failed group, smallest first. SearchStopped is
	// set if the search ran out of attempts, so that there may be others.
	Fixes         []Fix
	SearchStopped bool
}

// Reasons are what is particular to one instance.
type Reasons struct {
	Group       int // an index in Explanation.Groups
	Constraints []Judged
	// TiedComputes is the number of others that only their names ranked lower.
	TiedComputes int
}

// Verdict is what became of a zone: the filter that took it out, the step of
// the ranking at which it lost, or Chosen.
type Verdict string

// The verdicts, in the order of the steps that give them.
const (
	ByAvailability Verdict = "unavailable"
	ByCloudType    Verdict = "cloud-type"
	ByFlavor       Verdict = "flavor"
	ByImage        Verdict = "image"
	ByNetwork      Verdict = "network"
	ByStorage      Verdict = "storage"
	ByLimit        Verdict = "limit"
	ByConstraint   Verdict = "constraint"
	ByCapacity     Verdict = "capacity"
	ByPriority     Verdict = "priority"
	BySoft         Verdict = "soft"
	ByPolicy       Verdict = "policy"
	ByName         Verdict = "name"
	Chosen         Verdict = "chosen"
)

// Verdicts lists the verdicts in the order of the steps that give them.
func Verdicts() []Verdict {
	return []Verdict{
		ByAvailability, ByCloudType, ByFlavor, ByImage, ByNetwork, ByStorage, ByLimit, ByConstraint, ByCapacity,
		ByPriority, BySoft, ByPolicy, ByName, Chosen,
	}
}

// Cause says more exactly than a Verdict why a filter took a zone out.
type Cause string

// The causes.
const (
	AccountUnavailable     Cause = "account-unavailable"
	ZoneUnavailable        Cause = "zone-unavailable"
	NoComputes             Cause = "no-computes"
	WrongCloud             Cause = "wrong-cloud"
	NoFlavor               Cause = "no-flavor"
	NoImage                Cause = "no-image"
	NoNetworkProfile       Cause = "no-network-profile"
	NoNetworkOfType        Cause = "no-network-of-type"
	NoMatchingNetwork      Cause = "no-matching-network"
	NoAddresses            Cause = "no-addresses"
	NoCommonProfile        Cause = "no-common-profile"
	OutOfReach             Cause = "out-of-reach"
	NoSecurityGroup        Cause = "no-security-group"
	NoServingSecurityGroup Cause = "no-serving-security-group"
	NoLoadBalancer         Cause = "no-load-balancer"
	NoStorageProfile       Cause = "no-storage-profile"
	StorageOutOfReach      Cause = "storage-out-of-reach"
	NoDatastoreRoom        Cause = "no-datastore-room"
	OverLimit              Cause = "over-limit"
	NoMatchingCompute      Cause = "no-matching-compute"
	NoRoom                 Cause = "no-room"
	// NoMatchingZone means that the tags of the zone and its account do not meet a zone helper's constraints.
	NoMatchingZone Cause = "no-matching-zone"
	// OnlyDedicated means that every compute that matches is dedicated to a tag that was not asked for.
	OnlyDedicated Cause = "only-dedicated"
	// NotApart means that the computes that would do are taken by others of an apart group.
	NotApart Cause = "not-apart"
	// NoNetworkForAddress means that no matching network holds a static address.
	NoNetworkForAddress Cause = "no-network-for-address"
	// NeededByOthers means that the group would fit, but another would then have no place.
	NeededByOthers Cause = "needed-by-others"
)

func (c Cause) verdict() Verdict {
	switch c {
	case AccountUnavailable, ZoneUnavailable, NoComputes:
		return ByAvailability
	case WrongCloud:
		return ByCloudType
	case NoFlavor:
		return ByFlavor
	case NoImage:
		return ByImage
	case NoStorageProfile, StorageOutOfReach, NoDatastoreRoom:
		return ByStorage
	case OverLimit:
		return ByLimit
	case NoMatchingCompute, NoMatchingZone, OnlyDedicated, NotApart:
		return ByConstraint
	case NoRoom, NeededByOthers:
		return ByCapacity
	}
	return ByNetwork
}

// ZoneVerdict is what became of one zone, and why.
type ZoneVerdict struct {
	Name     string
	Region   inventory.Region   // empty for a Kubernetes zone
	Account  *inventory.Account // nil for a Kubernetes zone that names none
	Priority int64
	Verdict  Verdict

	// A zone that passed the filters has its penalty, and under a project's
	// policy its machines and hosts, or its used and total memory.
	Penalty     int
	Used, Total int64

	// A zone that did not has a Cause, and the Resource that it concerns.
	Cause    Cause
	Resource *Resource
	// Class, Candidates and RuledOut say what was looked at, where constraints
	// left nothing.
	Class      Class
	Candidates int
	RuledOut   []RuledOut
	// Matching is the number of computes that would do, if they had room.
	Matching int
	// Shortages are of limits, room or addresses. For room, Left is the most
	// that any matching compute has.
	Shortages []Shortage
	// ProjectWide is set if the limit is the project's over all of its zones.
	ProjectWide bool
	// OwnUse is set if the request's own resources took the room that was lacking.
	OwnUse bool
	// Apart is the rule that could not be kept. Matching is then the number of
	// values, or of computes, that there are to go round.
	Apart *tag.Constraint
	// Storage has the rules of the disk that found no storage.
	Storage StorageRules
	// Dedicated are the tags that the matching computes need to be asked for.
	Dedicated tag.Set
	// Nearest is the name of a mapping that is close to the missing one.
	Nearest string
}

// RuledOut counts the candidates that fail one hard constraint.
type RuledOut struct {
	Constraint tag.Constraint
	Source     tag.Source
	Count      int
}

// Standing says whether a constraint was honoured.
type Standing string

// The standings.
const (
	Met        Standing = "met"
	Unmet      Standing = "unmet"
	Overridden Standing = "overridden"
	// Unchecked means that the inventory does not list the objects that it chooses among.
	Unchecked Standing = "unchecked"
)

// Judged is a constraint with its standing: against what was chosen or, in a
// failed group, against the candidate that comes closest.
type Judged struct {
	tag.Combined
	Class    Class
	Standing Standing
	// In a failed group, a hard constraint rules out some of the candidates in
	// the project's available zones.
	RulesOut, Candidates int
	// Missing are the constraint's tags that nothing of its class has.
	Missing []MissingTag
}

// MissingTag is a tag that nothing of the right class has, with what comes close.
type MissingTag struct {
	Tag tag.Tag
	// Elsewhere is a kind of object that does have it, or empty.
	Elsewhere inventory.Kind
	// Nearest is empty if no tag is near.
	Nearest tag.Tag
	// Values are some of the values that the key does have, and MoreValues counts the rest.
	Values     []string
	MoreValues int
}

// Fix is a set of hard constraints whose removal lets a group be placed, as
// placing it again has shown. No part of it is enough. Drop is never empty.
type Fix struct {
	Drop []Drop
	// Zone is where the group then goes.
	Zone string
}

// Drop is one constraint to remove.
type Drop struct {
	// Resource has the constraint. For a project's, it is the first that it reaches.
	Resource   string
	Class      Class
	Constraint tag.Constraint
	Source     tag.Source
}
