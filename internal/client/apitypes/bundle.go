package apitypes

import (
	"errors"

	"github.com/tagplane/tagplane/internal/server/bundle"
	"github.com/tagplane/tagplane/internal/source"
)

// InventoryOf returns a bundle's files as text, whatever their encodings.
func InventoryOf(b bundle.Bundle) (Inventory, error) {
	var errs []error
	texts := func(files []bundle.File) (texts []File) {
		for _, file := range files {
			decoded, err := source.Decode(file.Name, file.Data)
			texts = append(texts, File{file.Name, string(decoded.Text)})
			errs = append(errs, err)
		}
		return texts
	}
	inv := Inventory{texts(b.Files), texts(b.Scripts)}
	return inv, errors.Join(errs...)
}

// Bundle returns the inventory as it is stored.
func (inv Inventory) Bundle() bundle.Bundle {
	data := func(texts []File) (files []bundle.File) {
		for _, text := range texts {
			files = append(files, bundle.File{Name: text.Name, Data: []byte(text.Text)})
		}
		return files
	}
	return bundle.Bundle{Files: data(inv.Files), Scripts: data(inv.Scripts)}
}
