package aria

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// page is one reply to a listing.
type page struct {
	items []json.RawMessage
	// total is what the server says the whole listing holds, or 0.
	total int
	// last is set if the server says that no page follows.
	last bool
}

var errNotAList = errors.New("the reply is not a list")

// UnmarshalJSON takes {content, totalElements} or the bare content.
func (p *page) UnmarshalJSON(data []byte) error {
	var reply struct {
		Content *[]json.RawMessage `json:"content"`
		Total   *amount            `json:"totalElements"`
		Last    flag               `json:"last"`
	}
	var err error
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		err = json.Unmarshal(data, &reply.Content)
	} else {
		err = json.Unmarshal(data, &reply)
	}
	*p = page{last: bool(reply.Last)}
	if reply.Total != nil {
		p.total = int(*reply.Total)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", errNotAList, misshapen(err))
	case reply.Content != nil:
		p.items = *reply.Content
	case reply.Total == nil:
		return fmt.Errorf("%w: it has no %q", errNotAList, "content")
	}
	return nil
}

// keyOf tells the items of a listing apart.
func keyOf(item json.RawMessage) text {
	if id := idOf(item); id != "" {
		return id
	}
	return text(item)
}

// idOf returns "" for what is not an object with an id. It stops there, as an item can be long.
func idOf(item json.RawMessage) (id text) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(item), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if open, _ := decoder.ReadToken(); open.Kind() != '{' {
		return ""
	}
	for decoder.PeekKind() == '"' {
		name, _ := decoder.ReadToken() // after an error, reading the value fails too
		key := name.String()
		value, err := decoder.ReadValue()
		if err != nil {
			break
		}
		// A setting has a key in place of an id.
		if strings.EqualFold(key, "id") || key == "key" {
			if _ = id.UnmarshalJSON(value); key != "key" {
				break
			}
		}
	}
	return id
}
