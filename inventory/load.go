package inventory

import (
	"errors"
	"io"
)

// LoadWithStdin is Load with a reader that the path "-" stands for.
func LoadWithStdin(stdin io.Reader, paths ...string) (*Inventory, error) {
	return nil, errors.ErrUnsupported
}
