// Package atomicfile replaces files so that a crash leaves the old or the new
// one, never half of either.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write puts data at path. If path is a symbolic link, its target is replaced.
// A pipe or a device, such as /dev/stdout, is written to and not replaced.
func Write(path string, data []byte, mode fs.FileMode) error {
	return Stream(path, mode, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Stream is Write for contents that are too large to hold in memory.
func Stream(path string, mode fs.FileMode, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	s, err := stage(path, mode, write)
	if err != nil {
		return err
	}
	defer s.discard()
	return s.commit()
}

// staged is a file's new contents, on disk beside it.
type staged struct{ temp, path string }

func stage(path string, mode fs.FileMode, write func(io.Writer) error) (staged, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Path = path // the temporary name means nothing to the user
	}
	if err != nil {
		return staged{}, err
	}
	s := staged{temp.Name(), path}
	if err := errors.Join(write(temp), temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		s.discard()
		return staged{}, err
	}
	return s, nil
}

func (s staged) discard() { _ = os.Remove(s.temp) }

func (s staged) commit() error {
	if err := os.Rename(s.temp, s.path); err != nil {
		return err
	}
	// Not every system can sync a folder, and the file is in place either way.
	if dir, err := os.Open(filepath.Dir(s.path)); err == nil {
		_ = errors.Join(dir.Sync(), dir.Close())
	}
	return nil
}
