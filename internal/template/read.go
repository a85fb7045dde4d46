package template

import (
	"io"

	"github.com/tagplane/tagplane/internal/source"
)

// Read parses the template at path, or in stdin if path is "-".
func Read(path string, stdin io.Reader) (*Template, error) {
	file, err := source.Read(path, stdin, Limit)
	if err != nil {
		return nil, err
	}
	return Parse(file)
}
