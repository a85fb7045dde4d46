package lintcmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/atomicfile"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/source"
)

type baselineFlags struct {
	path   string
	update bool
	known  *lint.Baseline
}

// read also reads a file that is to be updated, so that one of a later version,
// or one that is no baseline, is never overwritten.
func (b *baselineFlags) read() error {
	_, err := os.Stat(b.path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case b.path == "" && b.update:
		return errors.New("--update-baseline needs --baseline FILE")
	case b.path == "", missing && b.update:
		return nil
	case missing:
		return diag.Errorf(diag.Pos{File: b.path}, "there is no such baseline; --update-baseline writes one")
	}
	file, err := source.Read(b.path, nil, source.Limit{Kind: "a baseline", MiB: 64})
	if err == nil {
		b.known, err = lint.ParseBaseline(file)
	}
	return err
}

func (b *baselineFlags) apply(c *console.Console, report *lint.Report, unread diag.List) error {
	if b.update {
		if err := unread.Err(); err != nil {
			return err // the baseline would lose what it knows of those files
		}
		b.known = lint.NewBaseline(report.Findings, b.relative)
		if err := atomicfile.Write(b.path, b.known.JSON(), 0o644); err != nil {
			return fmt.Errorf("writing the baseline: %w", err)
		}
		c.Notef("recorded %s in %s", words.Count(len(report.Findings), "finding"), b.path)
	}
	if b.known != nil {
		report.ApplyBaseline(b.known, b.relative)
	}
	if stale := report.Summary.StaleBaseline; stale > 0 {
		c.Notef("%s of the baseline matched nothing; --update-baseline drops what is mended", words.Count(stale, "entry"))
	}
	return nil
}

// relative names a file as seen from the baseline's folder.
func (b *baselineFlags) relative(file string) string {
	folder, err := filepath.Abs(filepath.Dir(b.path))
	absolute, fileErr := filepath.Abs(file)
	if err != nil || fileErr != nil || file == source.StdinName {
		return file
	}
	if relative, err := filepath.Rel(folder, absolute); err == nil {
		file = relative
	}
	return filepath.ToSlash(file)
}
