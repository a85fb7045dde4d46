package dialect_test

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// rules restate what each cloud accepts as patterns, so that the output is not
// judged by the code that made it.
type rules struct {
	dialect, resourceType string
	most                  int
	key, value, refused   string
	folds, several        bool
}

const (
	labelName = `[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?`
	dnsLabel  = `[a-z0-9]([-a-z0-9]*[a-z0-9])?`
	labelKey  = `(` + dnsLabel + `(\.` + dnsLabel + `)*/)?` + labelName
	notAzure  = `<>%\\&?/\p{Cc}`
)

var clouds = []rules{
	{dialect: "azure", resourceType: "vm", most: 50, key: `[^` + notAzure + `]{1,512}`, value: `.{0,256}`, folds: true},
	{dialect: "azure", most: 50, key: `[^ ` + notAzure + `]{1,512}`, value: `.{0,256}`, folds: true},
	{dialect: "azure", resourceType: "storageAccount", most: 50, key: `[^` + notAzure + `]{1,128}`, value: `.{0,256}`, folds: true},
	{dialect: "azure", resourceType: "cdn", most: 15, key: `[^` + notAzure + `]{1,512}`, value: `.{0,256}`, folds: true},
	{dialect: "azure", resourceType: "dns", most: 15, key: `[^ ()[:^ascii:]` + notAzure + `]{1,512}`, value: `.{0,256}`, refused: `^\d`, folds: true},
	{dialect: "azure", resourceType: "trafficManager", most: 50, key: `[^ #:` + notAzure + `]{1,512}`, value: `.{0,256}`, refused: `^\d`, folds: true},
	{dialect: "azure", resourceType: "frontDoor", most: 50, key: `[^#:` + notAzure + `]{1,512}`, value: `.{0,256}`, folds: true},
	{dialect: "azure-blob", most: 10, key: `[\w +.:=/-]{1,128}`, value: `[\w +.:=/-]{0,256}`},
	{dialect: "aws", most: 50, key: `[\pL\pN +=._:/@-]{1,128}`, value: `[\pL\pN +=._:/@-]{0,256}`, refused: `^(?i)aws:`},
	{dialect: "aws", resourceType: "instance", most: 50, key: `[^\x00]{1,128}`, value: `[^\x00]{0,256}`, refused: `^(?i)aws:`},
	{
		dialect: "aws", resourceType: dialect.InstanceWithMetadataTags, most: 50,
		key: `[\w+=.,:@-]{1,128}`, value: `[^\x00]{0,256}`, refused: `^((?i)aws:|(\.|\.\.|_index)$)`,
	},
	{dialect: "gcp", most: 64, key: `[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\pN_-]{0,62}`, value: `[\p{Ll}\p{Lo}\pN_-]{0,63}`},
	{dialect: "kubernetes", key: labelKey, value: `(` + labelName + `)?`, refused: `^[^/]{254,}/`},
	{dialect: "hetzner", key: labelKey, value: `(` + labelName + `)?`, refused: `^([^/]{254,}|hetzner\.cloud)/`},
	{dialect: "vsphere", key: `.{1,255}`, value: `.{1,255}`, folds: true, several: true},
	{dialect: "nsx", most: 30, key: `.{1,256}`, value: `.{0,256}`, several: true},
}

func (r rules) validator() func(*rapid.T, tag.Set) {
	key, value := regexp.MustCompile(`(?s)^`+r.key+`$`), regexp.MustCompile(`(?s)^`+r.value+`$`)
	refused := regexp.MustCompile(r.refused)
	return func(t *rapid.T, tags tag.Set) {
		if r.most > 0 && len(tags) > r.most {
			t.Fatalf("%d tags", len(tags))
		}
		spellings := map[string]string{}
		for _, g := range tags {
			longScope := r.dialect == "nsx" && g.Value != "" && utf8.RuneCountInString(g.Key) > 128
			if !key.MatchString(g.Key) || !value.MatchString(g.Value) || r.refused != "" && refused.MatchString(g.Key) ||
				longScope || !utf8.ValidString(g.Key) || !utf8.ValidString(g.Value) {
				t.Fatalf("%q = %q is not valid", g.Key, g.Value)
			}
			folded := g.Key
			if r.folds {
				folded = strings.ToLower(folded)
			}
			if first, again := spellings[folded]; again && (!r.several || first != g.Key) {
				t.Fatalf("%q and %q are one key", first, g.Key)
			}
			spellings[folded] = g.Key
		}
	}
}

// text is built from few pieces, so that tags collide, and is often near a limit.
func text() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{
		"a", "A", "b", "1", "_", "/", `\`, " ", ".", "-", ":", "#", "(", "ö", "Ö", "İ", "ẞ", "ǅ", "日", "😀", "e\u0301", "\n", "\xff",
		"a.io/", "tagplane.", "tagplane_",
	})
	return rapid.Custom(func(t *rapid.T) string {
		short := strings.Join(rapid.SliceOfN(piece, 1, 3).Draw(t, "pieces"), "")
		times := rapid.SampledFrom([]int{0, 0, 0, 0, 0, 54, 62, 63, 127, 244, 254, 511, 600}).Draw(t, "times")
		switch long := strings.Repeat(piece.Draw(t, "filler"), times); rapid.IntRange(0, 9).Draw(t, "shape") {
		case 0, 1, 2, 3:
			return long + short
		case 9:
			return "k" + rapid.String().Draw(t, "any")
		default:
			return short + long
		}
	})
}

func tagList() *rapid.Generator[[]tag.Tag] {
	return rapid.Custom(func(t *rapid.T) []tag.Tag {
		keys := rapid.SliceOfN(text(), 1, 12).Draw(t, "keys")
		tags := make([]tag.Tag, rapid.SampledFrom([]int{1, 2, 3, 6, 10, 10, 18}).Draw(t, "count"))
		for i := range tags {
			tags[i] = tag.Tag{
				Key:   rapid.SampledFrom(keys).Draw(t, "key"),
				Value: rapid.OneOf(rapid.SampledFrom([]string{"", "1", "2"}), text()).Draw(t, "value"),
			}
		}
		return tags
	})
}

func TestEveryDialectHasRules(t *testing.T) {
	for _, d := range dialect.All() {
		if !slices.ContainsFunc(clouds, func(r rules) bool { return r.dialect == d.Name() }) {
			t.Errorf("%s has no row in this test's table", d.Name())
		}
	}
}

func TestRenderProperties(t *testing.T) {
	for _, r := range clouds {
		d, validate := named(t, r.dialect).ForType(r.resourceType), r.validator()
		for _, policy := range []dialect.Policy{dialect.KeepLast, dialect.Refuse, dialect.Suffix} {
			t.Run(r.dialect+r.resourceType+"/"+string(policy), func(t *testing.T) {
				testkit.Check(t, func(t *rapid.T) {
					given, options := tagList().Draw(t, "tags"), dialect.Options{OnCollision: policy}
					result, err := d.Render(given, options)
					if err != nil {
						checkRefusal(t, err, len(given) > r.most && r.most > 0, policy)
						return
					}
					validate(t, result.Tags)
					checkAccounted(t, d, given, result, policy)
					again, err := d.Render(result.Tags, options)
					if err != nil || !slices.Equal(again.Tags, result.Tags) || len(again.Warnings) > 0 {
						t.Fatalf("a second pass made %q of %q: %v, %v", again.Tags, result.Tags, again.Warnings, err)
					}
				})
			})
		}
	}
}

func checkRefusal(t *rapid.T, err error, overLimit bool, policy dialect.Policy) {
	refused, ok := errors.AsType[*dialect.RefusedError](err)
	if !ok {
		t.Fatal(err)
	}
	for _, reason := range refused.Reasons {
		justified := reason.Kind == dialect.TooMany && overLimit || reason.Kind == dialect.Collision && policy == dialect.Refuse
		if !justified {
			t.Fatalf("refused without cause: %s", reason.Message)
		}
	}
}

// checkAccounted wants each given tag in the output with its value, or in a warning.
func checkAccounted(t *rapid.T, d dialect.Dialect, given []tag.Tag, result dialect.Result, policy dialect.Policy) {
	for i, g := range given {
		entry, alone := result.Entries[i], d.Sanitize(g)
		warned := func(kind dialect.NoteKind) bool {
			return slices.ContainsFunc(result.Warnings, func(n dialect.Note) bool { return n.Index == i && n.Kind == kind })
		}
		switch {
		case entry.Dropped && (policy == dialect.Suffix || !warned(dialect.Collision)):
			t.Fatalf("%q was lost", g)
		case entry.Dropped:
		case !result.Tags.Has(entry.Written) || entry.Written.Value != alone.Value:
			t.Fatalf("%q is not in %q", g, result.Tags)
		case policy != dialect.Suffix && d.FoldKey(entry.Written.Key) != d.FoldKey(alone.Key):
			t.Fatalf("%q went to the key %q", g, entry.Written.Key)
		case g.Value != "" && entry.Written.Value != g.Value && !warned(dialect.ValueChanged):
			t.Fatalf("the value of %q changed in silence", g)
		}
	}
}
