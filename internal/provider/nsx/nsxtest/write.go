package nsxtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

type wireTag struct {
	Scope string `json:"scope"`
	Tag   string `json:"tag"`
}

// ScopeOnly returns the tag by which the fake holds a scope that has no tag.
func ScopeOnly(scope string) tag.Tag { return tag.Tag{Key: scope, Value: noTag} }

const noTag = "(no tag)"

func (t wireTag) stored() tag.Tag {
	switch {
	case t.Scope == "":
		return tag.Tag{Key: t.Tag}
	case t.Tag == "":
		return ScopeOnly(t.Scope)
	}
	return tag.Tag{Key: t.Scope, Value: t.Tag}
}

func toWire(tags tag.Set) (wire []wireTag) {
	for _, t := range tags {
		switch t.Value {
		case "":
			wire = append(wire, wireTag{Tag: t.Key})
		case noTag:
			wire = append(wire, wireTag{Scope: t.Key})
		default:
			wire = append(wire, wireTag{t.Key, t.Value})
		}
	}
	return wire
}

func checkLimits(tags tag.Set) error {
	if len(tags) > 30 {
		return errors.New("more than 30 tags")
	}
	for _, t := range toWire(tags) {
		if utf8.RuneCountInString(t.Scope) > 128 || utf8.RuneCountInString(t.Tag) > 256 {
			return errors.New("a scope or tag is too long")
		}
	}
	return nil
}

type operation struct {
	Tag        wireTag  `json:"tag"`
	ApplyTo    []target `json:"apply_to"`
	RemoveFrom []target `json:"remove_from"`

	polls   int
	results []wireObject
}

type target struct {
	Type string   `json:"resource_type"`
	IDs  []string `json:"resource_ids"`
}

func (m *Manager) startOperation(w http.ResponseWriter, r *http.Request) {
	op := new(operation)
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(op)
	targets := slices.Concat(op.ApplyTo, op.RemoveFrom)
	if err != nil || len(targets) != 1 || targets[0].Type != "VirtualMachine" {
		fail(w, http.StatusBadRequest, 255, "Field level validation errors")
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.operations[r.PathValue("id")] != nil {
		fail(w, http.StatusBadRequest, 500127, "Cannot create an object with this path as it already exists.")
		return
	}
	m.operations[r.PathValue("id")] = op
	reply(w, op)
}

// operationStatus does the work only at the second poll, and reports a machine's
// failure inside a success.
func (m *Manager) operationStatus(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	op := m.operations[r.PathValue("id")]
	m.mu.Unlock()
	if op == nil {
		fail(w, http.StatusNotFound, 500090, "The policy object does not exist.")
		return
	}
	switch op.polls++; op.polls {
	case 1:
		reply(w, wireObject{"status": "Running"})
		return
	case 2:
		for _, id := range slices.Concat(op.ApplyTo, op.RemoveFrom)[0].IDs {
			result := wireObject{"resource_id": id, "tag_status": "Success"}
			if err := m.carryOut(op, id); err != nil {
				result["tag_status"] = "Error"
				result["details"] = err.Error()
			}
			op.results = append(op.results, result)
		}
	}
	side := "apply_to"
	if op.ApplyTo == nil {
		side = "remove_from"
	}
	reply(w, wireObject{"status": "Success", side: []wireObject{{"resource_tag_status": op.results}}})
}

func (m *Manager) carryOut(op *operation, id string) error {
	t := op.Tag.stored()
	rejected := m.currentQuirks().Reject
	return m.Update(id, func(r provider.Resource) (tag.Set, error) {
		if op.ApplyTo == nil {
			return slices.DeleteFunc(r.Tags, tag.Set{t}.Has), nil
		}
		if t == rejected {
			return nil, errors.New("the tag was rejected")
		}
		tags := tag.Union(r.Tags, tag.Set{t})
		return tags, checkLimits(tags)
	})
}

type update struct {
	Revision   *int      `json:"_revision"`
	Tags       []wireTag `json:"tags"`
	Expression []struct {
		Type string   `json:"resource_type"`
		IDs  []string `json:"external_ids"`
	} `json:"expression"`
}

func (u update) checkExpression() error {
	for i, e := range u.Expression {
		if (e.Type == "ConjunctionOperator") != (i%2 == 1) || len(u.Expression)%2 == 0 {
			return errors.New("criteria and operators must alternate")
		}
		if e.Type == "ExternalIDExpression" && len(e.IDs) == 0 {
			return errors.New("external_ids must not be empty")
		}
	}
	return nil
}

// putObject replaces the whole object: a field that is left out is lost.
func (m *Manager) putObject(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var u update
	var fields wireObject
	if json.Unmarshal(body, &u) != nil || json.Unmarshal(body, &fields) != nil || bytes.Contains(body, []byte(":null")) {
		fail(w, http.StatusBadRequest, 255, "Field level validation errors")
		return
	}
	var tags tag.Set
	for _, t := range u.Tags {
		tags = append(tags, t.stored())
	}
	path := strings.TrimPrefix(r.URL.Path, policy)
	err := m.Update(path, func(current provider.Resource) (tag.Set, error) {
		if u.Revision == nil || strconv.Itoa(*u.Revision) != current.Version {
			return nil, provider.ErrConflict
		}
		if err := errors.Join(checkLimits(tags), u.checkExpression()); err != nil {
			return nil, err
		}
		delete(fields, "tags")
		m.mu.Lock()
		defer m.mu.Unlock()
		m.fields[path] = fields
		return tags, nil
	})
	switch {
	case errors.Is(err, provider.ErrGone):
		fail(w, http.StatusNotFound, 500090, "The policy object does not exist.")
	case errors.Is(err, provider.ErrConflict):
		fail(w, http.StatusPreconditionFailed, 604, "The object was modified by somebody else. Please retry.")
	case err != nil:
		fail(w, http.StatusBadRequest, 255, err.Error())
	default:
		m.getObject(w, r)
	}
}
