package apitypes

import (
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// File is a file's content. Its name is for messages, and is never opened.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Inventory is an inventory's files, and the scripts that its hooks name.
type Inventory struct {
	Files   []File `json:"files"`
	Scripts []File `json:"scripts,omitempty"`
}

// Revision is one stored version of the inventory.
type Revision struct {
	Number    int64     `json:"number"`
	CreatedAt time.Time `json:"createdAt"`
	Actor     string    `json:"actor"`
	Digest    string    `json:"digest"`
}

// StoredInventory is a revision with its files.
type StoredInventory struct {
	Revision Revision `json:"revision"`
	Inventory
}

// Preview is what applying an inventory would do.
type Preview struct {
	Base      int64 `json:"base" doc:"The current revision; 0 before the first."`
	Unchanged bool  `json:"unchanged"`
	// Impact has the difference, and what it does to the stored templates.
	Impact   *impact.Report `json:"impact"`
	InUse    []string       `json:"inUse" doc:"What it lacks although deployments use it. Applying is refused unless this is empty."`
	Leases   []LeaseChange  `json:"leases,omitempty" doc:"The deployments that its lease policies affect."`
	Warnings diag.List      `json:"warnings,omitempty"`
}

// Application asks for a new inventory.
type Application struct {
	Inventory
	Base          *int64 `json:"base,omitempty" doc:"Refuse unless this is still the current revision."`
	ShortenLeases bool   `json:"shortenLeases,omitempty" doc:"Cut the leases that are longer than the policies allow, with a day's notice."`
}

// Applied is the answer to an Application.
type Applied struct {
	Revision  Revision      `json:"revision"`
	Unchanged bool          `json:"unchanged"`
	Leases    []LeaseChange `json:"leases,omitempty"`
	Warnings  diag.List     `json:"warnings,omitempty"`
}

// Project is a project that the caller sees.
type Project struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Zones       []string `json:"zones"`
	MayChange   bool     `json:"mayChange"`
}

// Compute is a compute with its present use.
type Compute struct {
	Name      string           `json:"name"`
	Region    inventory.Region `json:"region"`
	Tags      tag.Set          `json:"tags,omitempty"`
	Available bool             `json:"available"`
	Capacity  inventory.Size   `json:"capacity"`
	Used      inventory.Use    `json:"used"`
}
