package apitypes

import (
	"encoding/json"
	"net/netip"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/tag"
)

// Request is a template to place: either its text, or a stored one's path.
type Request struct {
	Template   string          `json:"template,omitempty" doc:"The template's text."`
	File       string          `json:"file,omitempty" doc:"What messages call the text. It is never opened."`
	Stored     string          `json:"stored,omitempty" doc:"A stored template's path, in place of the text."`
	Project    string          `json:"project,omitempty" doc:"Not needed if the caller has only one."`
	Deployment string          `json:"deployment,omitempty" doc:"The deployment's name. Only a simulation may leave it out."`
	Inputs     json.RawMessage `json:"inputs,omitempty" doc:"An object, or a string that holds one in YAML. Text is read as the input's type."`
}

// Simulation asks where a template would go.
type Simulation struct {
	Request
	Requester string `json:"requester,omitempty" doc:"Whom to simulate for; the caller if left out."`
}

// Order asks for a deployment. Its requester is the caller.
type Order struct {
	Request
	ReserveOnly bool `json:"reserveOnly,omitempty" doc:"Hold the room and the addresses, and make nothing."`
	Strict      bool `json:"strict,omitempty" doc:"Refuse if a cloud would leave out any property."`
	// IdempotencyKey travels as a header.
	IdempotencyKey string `json:"-"`
}

// Deployed is the answer to an Order.
type Deployed struct {
	Placement  *report.Document `json:"placement"`
	Deployment *Deployment      `json:"deployment"`
	Repeated   bool             `json:"repeated,omitempty" doc:"The idempotency key had been used for this request."`
}

// Status is where a deployment is in its life.
type Status string

// The statuses that a client acts on.
const (
	Failed  Status = "failed"
	Deleted Status = "deleted"
)

// Deployment is a deployment's summary.
type Deployment struct {
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Project     string          `json:"project"`
	Status      Status          `json:"status"`
	Settled     bool            `json:"settled" doc:"No work is under way."`
	Requester   string          `json:"requester"`
	Template    string          `json:"template"`
	ReserveOnly bool            `json:"reserveOnly,omitempty"`
	Revision    int64           `json:"revision"`
	CreatedAt   time.Time       `json:"createdAt"`
	UpdatedAt   time.Time       `json:"updatedAt"`
	ExpiresAt   time.Time       `json:"expiresAt,omitzero"`
	DeleteAt    time.Time       `json:"deleteAt,omitzero"`
	Cause       string          `json:"cause,omitempty" doc:"Why it was rolled back."`
	Problem     string          `json:"problem,omitempty" doc:"What holds the work up until retryAt."`
	Blocked     bool            `json:"blocked,omitempty" doc:"The problem lasts until someone acts."`
	RetryAt     time.Time       `json:"retryAt,omitzero"`
	Outputs     json.RawMessage `json:"outputs,omitempty"`
	Notes       []string        `json:"notes,omitempty"`
}

// DeploymentQuery chooses deployments.
type DeploymentQuery struct {
	Paging
	Project string `query:"project"`
	Name    string `query:"name"`
	Status  string `query:"status" doc:"All but the deleted if left out."`
	Search  string `query:"search" doc:"A part of the name, in any letter case."`
	Newest  bool   `query:"newest" doc:"List the newest first, and not the oldest."`
}

// Detail is all that is known of a deployment.
type Detail struct {
	Deployment
	Resources []Resource       `json:"resources"`
	Placement *report.Document `json:"placement"`
}

// Resource is one machine or volume, as it is now.
type Resource struct {
	Name         string      `json:"name"`
	Type         string      `json:"type"`
	Stage        string      `json:"stage"`
	Zone         string      `json:"zone"`
	Compute      string      `json:"compute,omitempty"`
	Datastore    string      `json:"datastore,omitempty" doc:"A volume's, or that of a machine's boot disk."`
	CloudName    string      `json:"cloudName,omitempty"`
	CloudID      string      `json:"cloudId,omitempty"`
	Cloud        string      `json:"cloud,omitempty" doc:"The account, vCenter or subscription that it was made in."`
	Gone         bool        `json:"gone,omitempty" doc:"Its cloud has confirmed that someone else removed it."`
	Suspended    bool        `json:"suspended,omitempty"`
	Interfaces   []Interface `json:"interfaces,omitempty"`
	MetadataTags []tag.Tag   `json:"metadataTags,omitempty"`
	StandardTags []tag.Tag   `json:"standardTags,omitempty"`
	CloudTags    []tag.Tag   `json:"cloudTags,omitempty"`
	NSXTags      []tag.Tag   `json:"nsxTags,omitempty"`
}

// Interface is a machine's connection to a network.
type Interface struct {
	Network       string     `json:"network"`
	Address       netip.Addr `json:"address,omitzero"`
	PublicAddress netip.Addr `json:"publicAddress,omitzero"`
	Static        bool       `json:"static,omitempty"`
}

// TagChange asks for other metadata tags on a deployment.
type TagChange struct {
	Resources []string `json:"resources,omitempty" doc:"Names such as app or app[0]; all if left out."`
	Set       []Pair   `json:"set,omitempty" doc:"These replace all the values of their keys."`
	Remove    []string `json:"remove,omitempty" doc:"Keys."`
}

// Pair is a tag to write.
type Pair struct {
	Key   string `json:"key"`
	Value string `json:"value,omitempty"`
}

// Tagged is the answer to a TagChange.
type Tagged struct {
	Deployment *Deployment `json:"deployment"`
	Warnings   diag.List   `json:"warnings,omitempty"`
}

// Extension asks for a longer lease.
type Extension struct {
	Days int64 `json:"days,omitempty" doc:"As many as the policies allow if left out."`
	// IdempotencyKey travels as a header.
	IdempotencyKey string `json:"-"`
}
