package schema

import "github.com/tagplane/tagplane/internal/check/expectations"

// Expectations returns the schema of an expectations file.
func Expectations() *Schema {
	says := func(description string, s *Schema) *Schema {
		return &Schema{Description: description, AnyOf: []*Schema{s}}
	}
	object := func(properties map[string]*Schema, required ...string) *Schema {
		return &Schema{Type: []string{"object"}, Properties: properties, Required: required, Closed: true}
	}
	text := types("string", "number", "boolean")
	names := oneOrMany(text)
	constraints := oneOrMany(ref("constraint"))
	expectation := object(map[string]*Schema{
		"name":        says("What reports know the expectation by.", text),
		"description": scalar(),
		"for": says("Chooses the machines that meet all of its parts; without it, all machines.", object(map[string]*Schema{
			"templates": says("File names or globs, matched against the end of a template's path.", names),
			"projects":  names,
			"resources": names,
			"inputs":    says("Values that the request has.", types("object")),
			"tags":      says("Constraints on a machine's metadata tags.", constraints),
			"asks":      says("Tags that its hard constraints name.", constraints),
		})),
		"always": says("What every possible place of each machine meets.", object(map[string]*Schema{
			"compute": constraints, "storage": constraints, "network": constraints,
		})),
		"apart": says("No two machines of one deployment can share a compute, or a value of the key by.",
			&Schema{AnyOf: []*Schema{ref("boolean"), object(map[string]*Schema{"by": text})}}),
		"placed": says("true: each request is placed today. false: none has a possible place.", ref("boolean")),
	}, "name")
	root := object(map[string]*Schema{
		"$schema":      {},
		"version":      number("integer", expectations.Version, expectations.Version),
		"expectations": oneOrMany(ref("expectation")),
	}, "expectations")
	root.Dialect = draft7
	root.Title = "tagplane expectations"
	root.PatternProperties = anchors()
	root.Definitions = sharedShapes()
	root.Definitions["expectation"] = expectation
	delete(root.Definitions, "tag")
	return root
}
