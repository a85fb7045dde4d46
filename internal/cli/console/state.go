package console

import (
	"cmp"
	"path/filepath"
)

// StateFolder returns where tagplane keeps a user's data unless told otherwise.
func (c *Console) StateFolder() (path string, ok bool) {
	state := cmp.Or(c.Getenv("XDG_STATE_HOME"), c.Getenv("LOCALAPPDATA"))
	if home := c.Getenv("HOME"); state == "" && home != "" {
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "tagplane"), state != ""
}
