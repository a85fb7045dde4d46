package server_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/servertest"
	"github.com/tagplane/tagplane/internal/testkit/promise"
)

// schema is as much of JSON Schema as the API's document uses.
type schema struct {
	Ref                  string `json:"$ref"`
	Type                 json.RawMessage
	Format               string
	Enum, Required       []string
	Properties           map[string]*schema
	Items                *schema
	AdditionalProperties json.RawMessage
}

type payload struct {
	Required bool
	Content  map[string]struct{ Schema *schema }
	Headers  map[string]json.RawMessage
}

type operation struct {
	OperationID string
	Parameters  []struct {
		Name, In string
		Required bool
		Schema   *schema
	}
	RequestBody *payload
	Responses   map[string]payload
}

type openAPI struct {
	Paths      map[string]map[string]operation
	Components struct{ Schemas map[string]*schema }
}

// promises are what a client may rely on. A field goes by its path from a route,
// so that types may be renamed. A line can only go missing, so what an operation
// needs is one line, which changes when it needs more.
func (doc *openAPI) promises() (lines []string) {
	problems := map[string]bool{}
	for path, methods := range doc.Paths {
		for method, op := range methods {
			route := strings.ToUpper(method) + " " + path
			var needs []string
			for _, p := range op.Parameters {
				lines = append(lines, doc.fields(fmt.Sprintf("%s %s %s", route, p.In, p.Name), p.Schema, true, nil)...)
				if p.Required {
					needs = append(needs, p.Name)
				}
			}
			if op.RequestBody != nil {
				lines = append(lines, doc.contents(route+" takes", *op.RequestBody, true)...)
				if op.RequestBody.Required {
					needs = append(needs, "body")
				}
			}
			lines = append(lines, fmt.Sprintf("%s is %s, and needs %v", route, op.OperationID, slices.Sorted(slices.Values(needs))))
			for status, response := range op.Responses {
				at := route + " " + status
				if status == "default" { // All routes fail alike, so those fields are recorded once.
					for media, content := range response.Content {
						lines = append(lines, at+" "+media)
						problems[content.Schema.Ref] = true
					}
					continue
				}
				lines = append(append(lines, at), doc.contents(at, response, false)...)
			}
		}
	}
	for ref := range problems {
		lines = append(lines, doc.fields("problem ", &schema{Ref: ref}, false, nil)...)
	}
	return append(lines, fmt.Sprint("problem schemas ", len(problems)))
}

func (doc *openAPI) contents(at string, p payload, input bool) (lines []string) {
	for header := range p.Headers {
		lines = append(lines, at+" header "+header)
	}
	for media, content := range p.Content {
		lines = append(append(lines, at+" "+media), doc.fields(at+" ", content.Schema, input, nil)...)
	}
	return lines
}

func (doc *openAPI) fields(at string, s *schema, input bool, within []string) (lines []string) {
	if slices.Contains(within, s.Ref) {
		return []string{at + ": recursive"}
	} else if s.Ref != "" {
		return doc.fields(at, doc.Components.Schemas[path.Base(s.Ref)], input, append(slices.Clip(within), s.Ref))
	}
	kind := strings.NewReplacer(`"`, "", "[", "", "]", "", ",", " or ").Replace(cmp.Or(string(s.Type), "any"))
	if kind = strings.TrimSpace(kind + " " + s.Format); input && s.Properties != nil {
		kind += fmt.Sprint(", needs ", slices.Sorted(slices.Values(s.Required)))
	}
	lines = append(lines, strings.TrimSpace(at)+": "+kind)
	for _, value := range s.Enum {
		lines = append(lines, at+" may be "+value)
	}
	for name, property := range s.Properties {
		lines = append(lines, doc.fields(at+"."+name, property, input, within)...)
		if !input && slices.Contains(s.Required, name) {
			lines = append(lines, at+"."+name+": always")
		}
	}
	if s.Items != nil {
		lines = append(lines, doc.fields(at+"[]", s.Items, input, within)...)
	}
	if values := new(schema); json.Unmarshal(s.AdditionalProperties, values) == nil {
		lines = append(lines, doc.fields(at+".*", values, input, within)...)
	}
	return lines
}

func TestTheAPIKeepsItsPromises(t *testing.T) {
	s := servertest.Start(t, server.Config{})
	var doc openAPI
	s.Must(json.Unmarshal([]byte(s.Do("", "GET /openapi.json", "").Body), &doc))
	lines := doc.promises()
	for _, kind := range apitypes.Invalid.Choices() {
		lines = append(lines, fmt.Sprintf("problem %s is %d", kind, kind.Status()))
	}
	promise.Keep(t, "testdata/api.txt", lines)
}

func TestTheMetricsKeepTheirPromises(t *testing.T) {
	s := start(t)
	s.Do("", "GET /metrics", "") // A request is counted after its answer, so the first may not show.
	var lines []string
	for line := range strings.Lines(s.Do("", "GET /metrics", "").Body) {
		if kind, ok := strings.CutPrefix(line, "# TYPE tagplane_"); ok {
			lines = append(lines, "tagplane_"+strings.TrimSpace(kind))
		} else if series, _, labelled := strings.Cut(line, "} "); labelled && strings.HasPrefix(line, "tagplane_") {
			// The values of these labels depend on the traffic.
			lines = append(lines, regexp.MustCompile(`="([^"]*/[^"]*|\d{3})"`).ReplaceAllString(series, "")+"}")
		}
	}
	promise.Keep(t, "testdata/metrics.txt", lines)
}
