package aria

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
)

// eachReply calls use with each JSON value in a file, without what the tool that
// saved it has put around it.
func eachReply(file source.File, route string, use func(json.RawMessage, diag.Pos) error) error {
	in := cursor{rest: file.Text, pos: diag.Pos{File: file.Name, Line: 1}}
	for first := true; ; first = false {
		status := in.skipHeaders()
		if len(in.rest) == 0 && !first && status == 0 {
			return nil
		}
		pos := in.pos
		reply, err := in.value(route)
		if status = max(status, errorStatus(reply)); status >= http.StatusBadRequest {
			return notOffered{diag.Errorf(pos, "Aria's error %d was saved here, not the reply of %s", status, route)}
		}
		if err == nil {
			err = use(unwrap(reply), pos)
		}
		if err != nil {
			return err
		}
	}
}

// cursor is what is left of a file, and the line that it starts on.
type cursor struct {
	rest []byte
	pos  diag.Pos
}

func (c *cursor) advance(n int) {
	c.pos.Line += bytes.Count(c.rest[:n], []byte("\n"))
	c.rest = c.rest[n:]
}

var httpHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\AHTTP/[\d.]+ (\d{3}).*(?:\n.*\S.*)*`)
})

// skipHeaders passes over what curl -i prints, and the byte-order marks of
// joined files. It returns the last status, or 0.
func (c *cursor) skipHeaders() (status int) {
	for {
		c.advance(len(c.rest) - len(bytes.TrimLeft(c.rest, " \t\r\n\uFEFF")))
		header := httpHeader().FindSubmatch(c.rest)
		if header == nil {
			return status
		}
		status, _ = strconv.Atoi(string(header[1])) // three digits
		c.advance(len(header[0]))
	}
}

func (c *cursor) value(route string) (reply json.RawMessage, err error) {
	if bytes.HasPrefix(c.rest, []byte("<")) {
		return nil, diag.Errorf(c.pos, "this is a web page, perhaps the one for signing in; save the reply of %s as JSON", route)
	}
	err = json.NewDecoder(bytes.NewReader(c.rest)).Decode(&reply)
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		c.advance(min(max(int(bad.Offset)-1, 0), len(c.rest)))
		return nil, diag.Errorf(c.pos, "this is not JSON: %v", err)
	} else if err != nil {
		c.advance(len(c.rest))
		return nil, diag.Errorf(c.pos, "the file is empty or cut short; save the reply of %s again", route)
	}
	c.advance(len(reply))
	return reply, nil
}

// errorStatus returns the status in the body of a refusal, or 0.
func errorStatus(reply json.RawMessage) int {
	var body struct {
		Status     amount `json:"status"`
		StatusCode amount `json:"statusCode"`
	}
	if json.Unmarshal(reply, &body) != nil {
		return 0
	}
	return int(max(body.Status, body.StatusCode))
}

// unwrap undoes what ConvertTo-Json makes of a web response, of its text, and in
// Windows PowerShell of a list.
func unwrap(reply json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	switch err := json.Unmarshal(reply, &fields); {
	case err == nil && len(fields) == 2 && fields["Count"] != nil && fields["value"] != nil:
		return fields["value"]
	case err == nil && fields["RawContent"] != nil && fields["Content"] != nil:
		reply = fields["Content"]
	}
	var inner string
	if json.Unmarshal(reply, &inner) == nil && json.Valid([]byte(inner)) {
		return json.RawMessage(strings.TrimSpace(inner))
	}
	return reply
}

// savedPages takes a page, a list of pages, or an item by itself, which is what
// PowerShell makes of a list of one.
func savedPages(reply json.RawMessage) ([]page, error) {
	if idOf(reply) != "" {
		return []page{{items: []json.RawMessage{reply}}}, nil
	}
	var outer page
	err := outer.UnmarshalJSON(reply)
	var pages []page
	for _, item := range outer.items {
		if idOf(item) != "" {
			return []page{outer}, nil
		}
		var inner page
		if inner.UnmarshalJSON(item) != nil {
			return []page{outer}, nil // it is an item, and is refused as one
		}
		pages = append(pages, inner)
	}
	return append(pages, page{total: outer.total}), err
}
