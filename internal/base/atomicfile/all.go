package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Change is what a file must hold, and what it is to hold. Before is nil for a new file.
type Change struct {
	Path          string
	Before, After []byte
}

// ReplaceAll makes all of the changes or none, and keeps each file's mode. All new
// contents are on disk before the first file is replaced, so only a crash among the
// final renames can leave some files changed, and each of those whole.
func ReplaceAll(changes []Change) error {
	var all []staged
	defer func() {
		for _, s := range all {
			s.discard()
		}
	}()
	modes := make([]fs.FileMode, len(changes))
	for i, c := range changes {
		var err error
		if modes[i], err = c.check(); err != nil {
			return err
		}
		s, err := stage(c.Path, modes[i], func(w io.Writer) error {
			_, err := w.Write(c.After)
			return err
		})
		if err != nil {
			return err
		}
		all = append(all, s)
	}
	for i, s := range all {
		if err := s.commit(); err != nil {
			for n, c := range changes[:i] {
				err = errors.Join(err, c.revert(modes[n]))
			}
			return err
		}
	}
	return nil
}

func (c Change) check() (fs.FileMode, error) {
	info, err := os.Stat(c.Path)
	switch {
	case c.Before == nil && errors.Is(err, fs.ErrNotExist):
		return 0o644, nil
	case err != nil:
		return 0, err
	case c.Before == nil:
		return 0, fmt.Errorf("%s exists already", c.Path)
	case !info.Mode().IsRegular() || info.Mode().Perm()&0o200 == 0:
		return 0, fmt.Errorf("%s is not a file that may be written", c.Path)
	}
	now, err := os.ReadFile(c.Path)
	if err == nil && !bytes.Equal(now, c.Before) {
		err = fmt.Errorf("%s has changed since it was read", c.Path)
	}
	return info.Mode().Perm(), err
}

func (c Change) revert(mode fs.FileMode) error {
	if c.Before == nil {
		return os.Remove(c.Path)
	}
	if err := Write(c.Path, c.Before, mode); err != nil {
		return fmt.Errorf("%s is changed, and could not be put back: %w", c.Path, err)
	}
	return nil
}
