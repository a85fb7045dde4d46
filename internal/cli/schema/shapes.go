package schema

import "github.com/tagplane/tagplane/tag"

func types(names ...string) *Schema { return &Schema{Type: names} }

func scalar() *Schema { return types("string", "number", "boolean", "null") }

func ref(name string) *Schema { return &Schema{Ref: "#/definitions/" + name} }

// oneOrMany is a list, for which a lone value may stand.
func oneOrMany(item *Schema) *Schema {
	return &Schema{AnyOf: []*Schema{{Type: []string{"array"}, Items: item}, item}}
}

// number may also be written in quotes.
func number(kind string, least, most int64) *Schema {
	return &Schema{Type: []string{kind, "string", "null"}, Minimum: &least, Maximum: &most, Pattern: `^\s*\+?\.?[0-9][0-9a-fA-Fxob_.+-]*\s*$`}
}

// sharedShapes are the values that have a written form of their own.
func sharedShapes() map[string]*Schema {
	object := []string{"object"}
	values := oneOrMany(scalar())
	return map[string]*Schema{
		"boolean": {Type: []string{"boolean", "string", "null"}, Pattern: anyCase("true", "false", "yes", "no", "on", "off")},
		"tag": {
			Description: `"key", "key:value", {key: K, value: V} or {K: V}.`,
			AnyOf:       []*Schema{scalar(), {Type: object, Additional: values}},
		},
		"constraint": {
			Description: `"[!]key[:value][:hard|:soft]", or a map with tag, anyOf, exists or, on a machine, apart.`,
			AnyOf: []*Schema{scalar(), {Type: object, Closed: true, Properties: map[string]*Schema{
				"tag":    {AnyOf: []*Schema{scalar(), types("array")}},
				"anyOf":  values,
				"exists": scalar(),
				"apart":  {AnyOf: []*Schema{ref("boolean"), {Type: object, Closed: true, Properties: map[string]*Schema{"by": scalar(), "group": scalar()}}}},
				"soft":   ref("boolean"),
				"not":    ref("boolean"),
				"weight": number("integer", 1, tag.MaxWeight),
			}}},
		},
	}
}

// described adds what an editor shows on hover. Draft 7 ignores the siblings of
// a $ref, so one is wrapped.
func described(s *Schema, owner, key string) *Schema {
	description := descriptions[owner+"."+key]
	if description == "" {
		description = descriptions[key]
	}
	if s.Ref != "" && description != "" {
		s = &Schema{AnyOf: []*Schema{s}}
	}
	s.Description = description
	return s
}

// descriptions are keyed by a field's key, or by TYPE.KEY where that is ambiguous.
var descriptions = map[string]string{
	"id":                      "The object's id in its cloud.",
	"region":                  "ACCOUNT/REGION; the account lists the region under its regions.",
	"tags":                    "Capability tags that are defined here and never written to a cloud.",
	"externalTags":            "Capability tags discovered in a cloud; an import replaces them.",
	"available":               "false takes the object out of placement.",
	"capacity":                "A cpu or memoryMB of 0 is not enforced.",
	"computeTags":             "The zone holds the computes of its region that have all of these tags.",
	"overcommit":              "Multiplies capacities. The default is 1, and 0 lifts the limit.",
	"policy":                  "Chooses among candidates that are otherwise equal.",
	"limits":                  "What the project may have, in one zone or over all of them; 0 is no limit.",
	"dedicated":               "Tags that the compute has, and that a machine must ask for to go there.",
	"freeGB":                  "Room left. Without it, room is not enforced.",
	"local":                   "One host mounts it alone; a disk takes it only by a profile or by name.",
	"supportsEncryption":      "false rules the profile out for an encrypted disk.",
	"target":                  "With aria, only what Aria enforces counts.",
	"vpc":                     "The networks of one machine must be in one VPC.",
	"constraintsUnknown":      "The machine's request could not be read.",
	"antiAffinity":            "Rules of its cluster that keep it off the hosts of their other machines.",
	"Inventory.machines":      "What runs today.",
	"Machine.tags":            "Metadata tags, which meet no constraint.",
	"Machine.constraints":     "What its request asked of its compute, without the project's.",
	"Datastore.computes":      "The only computes that mount it; without it, all of the region's.",
	"StorageProfile.computes": "The only computes that it serves; without it, all of the region's.",
	"StorageProfile.priority": "The lowest number goes first.",
	"resourceTags":            "Metadata tags for everything that the project deploys.",
	"isolation":               "How the profile makes networks on demand.",
	"freeIPs":                 "Addresses left. Without it, the size of ipRanges, or unlimited.",
	"notImported":             "Kinds that an import could not read; what depends on them is not checked.",
	"taxonomy":                "The tag keys that the organization uses; lint holds files to it.",
	"Account.nsx":             "The NSX account in which this account's machines are also tagged.",
	"Project.constraints":     "Laid over the constraints of every template in the project.",
	"Image.constraints":       "The mapping is used only on computes that meet these.",
	"SecurityGroup.networks":  "The only networks that the group serves; without it, all of the region's.",
	"ProjectZone.priority":    "The lowest number goes first.",
	"TagKey.values":           "The allowed values.",
	"TagKey.pattern":          "A regular expression that the whole of an allowed value matches.",
	"TagKey.appliesTo":        "Where the key belongs; without it, anywhere.",
	"TagKey.enforce":          "Fail a request that would break this entry.",
	"TagKey.exempt":           "Resources that may break this entry for a while.",
	"Exemption.until":         "The day, as YYYY-MM-DD, from which it no longer holds.",
	"TagKey.requiredOn":       "Where the key must be.",
	"ariaId":                  "The object's id in Aria.",
	"planned":                 "Lets a hand-written object stand beside those that an import listed.",
	"imports":                 "Written by an import: what it listed in full.",
	"caveats":                 "What Aria has and tagplane does not simulate; answers name it.",
	"Zone.empty":              "The zone holds no compute, whatever else is said of it.",
}
