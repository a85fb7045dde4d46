package tagging

import (
	"cmp"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/hook/protocol"
	"github.com/tagplane/tagplane/inventory"
)

// Edited returns the tags after a hook's edits.
func (m Metadata) Edited(hook inventory.Hook, edits []protocol.Edit) Metadata {
	by := Origin{Source: FromHook, Hook: hook.Name, Pos: cmp.Or(hook.Pos, diag.Pos{File: hook.ScriptPos.File})}
	for _, edit := range edits {
		if edit.Delete {
			m = m.Put(edit.Key, by)
		} else {
			m = m.Put(edit.Key, by, edit.Value)
		}
	}
	return m
}
