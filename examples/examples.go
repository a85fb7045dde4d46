// Package examples embeds the example estate, for `tagplane serve --demo`. Its
// files are samples, and may change in any release.
package examples

import "embed"

// Files has the folders inventory, templates and demo.
//
//go:embed inventory templates demo
var Files embed.FS
