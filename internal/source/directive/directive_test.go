package directive

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/source"
)

const sample = `a: 1 # tagplane: disable=x, y -- why, and why not

# tagplane: disable=z

# another comment
b: "#tagplane: disable=text"
- c:

    d
e:
#tagplane:projects data science,"a, b"
# tagplane: disabel=x
# tagplane: disable-file
`

func TestRead(t *testing.T) {
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		testRead(t, strings.ReplaceAll(sample, "\n", ending))
	}
	testRead(t, strings.NewReplacer("    d", "\t\td", "disable=z", "Disable=z").Replace(sample))
}

func testRead(t *testing.T, text string) {
	file, _ := source.Decode("f", []byte(text))
	directives, problems := Read(file)
	got := problems.Strings()
	for _, d := range directives {
		got = append(got, fmt.Sprintf("%s %s %q lines %d-%d", d.Pos, d.Verb, d.Names, d.Line, d.LastLine))
	}
	want := []string{
		`f:12:1: this comment has no effect: tagplane does not know "disabel"; did you mean "disable"?`,
		`f:13:1: this comment has no effect; write disable-file=NAME`,
		`f:1:6 disable ["x" "y"] lines 1-1`,
		`f:3:1 disable ["z"] lines 6-9`,
		`f:11:1 projects ["data science" "a, b"] lines 0-0`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzProjectsReadBack(f *testing.F) {
	f.Add("web")
	f.Add("a \"b\", -- c\nd: e")
	f.Add(sample)
	f.Fuzz(func(t *testing.T, project string) {
		_, _ = Read(source.File{Text: []byte(project)}) // any text, without a panic
		directives, _ := Read(source.File{Text: []byte(WithProjects("a: 1", project, "other"))})
		if len(directives) != 1 || !slices.Equal(directives[0].Names, []string{project, "other"}) {
			t.Errorf("%q reads back as %v", project, directives)
		}
	})
}
