package store

// Status is where a deployment is in its life.
type Status string

// The statuses.
const (
	// Reserved holds room for another tool to create in.
	Reserved     Status = "reserved"
	Provisioning Status = "provisioning"
	Ready        Status = "ready"
	// Updating is writing changed tags, or powering on after an extension.
	Updating Status = "updating"
	// Expiring is powering off, and Expired waits out the grace period.
	Expiring    Status = "expiring"
	Expired     Status = "expired"
	RollingBack Status = "rollingBack"
	// Failed is rolled back: it holds nothing but its name.
	Failed   Status = "failed"
	Deleting Status = "deleting"
	Deleted  Status = "deleted"
)

// Choices lists the statuses.
func (Status) Choices() []Status {
	return []Status{Reserved, Provisioning, Ready, Updating, Expiring, Expired, RollingBack, Failed, Deleting, Deleted}
}

// Settled reports whether no job is working towards another status.
func (s Status) Settled() bool {
	return s == Reserved || s == Ready || s == Expired || s == Failed || s == Deleted
}
