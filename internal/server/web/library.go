package web

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// library is the inventory and the stored templates, as a visitor sees them.
type library struct {
	*service.Estate
	paths []string
	// version changes with either.
	version string
}

func (v *visit) library() (*library, error) {
	estate, err := v.Service.Estate(v.ctx, v.who)
	if err != nil {
		return nil, err
	}
	templates, err := everyPage(func(paging apitypes.Paging) (*apitypes.Page[apitypes.Template], error) {
		return v.Service.Templates(v.ctx, v.who, paging)
	})
	l := &library{Estate: estate}
	digest := sha256.New()
	for _, t := range templates {
		l.paths = append(l.paths, t.Path)
		fmt.Fprintln(digest, t.Path, t.UpdatedAt.UnixNano())
	}
	l.version = fmt.Sprintf("%d %x", estate.Revision.Number, digest.Sum(nil))
	return l, err
}

// digestOf is a version for plain data.
func digestOf[T any](items []T) string {
	return fmt.Sprintf(" %x", sha256.Sum256(fmt.Appendf(nil, "%#v", items)))
}

func (l *library) has(path string) bool {
	_, found := slices.BinarySearch(l.paths, path)
	return found
}

// simulatorAddress is a view.Simulator.
func (l *library) simulatorAddress(file string, line int, project string, inputs choices.Inputs) string {
	if !l.has(file) {
		return ""
	}
	query := url.Values{}
	for path, given := range inputs {
		query.Set(inputField+path, inputText(given))
	}
	if line > 0 {
		query.Set("line", strconv.Itoa(line))
	}
	return addressWith("/simulator", query, "template", file, "project", project)
}

func inputText(given json.RawMessage) string {
	value, err := expr.FromJSON(string(given))
	if err != nil {
		return string(given)
	}
	return spelling(value)
}
