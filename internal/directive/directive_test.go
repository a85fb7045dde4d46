package directive

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/source"
)

const sample = "a: 1 # tagplane: disable=x, y -- why, and why not\r\n" + `
# tagplane: disable=z

# another comment
b: "#tagplane: disable=text"
#tagplane:projects data science,"a, b"
# tagplane: disabel=x
# tagplane: disable-file
`

func TestRead(t *testing.T) {
	directives, problems := Read(source.File{Name: "f", Text: []byte(sample)})
	got := problems.Strings()
	for _, d := range directives {
		got = append(got, fmt.Sprintf("%s %s %q line %d", d.Pos, d.Verb, d.Names, d.Line))
	}
	want := []string{
		`f:8:1: this comment has no effect: tagplane does not know "disabel"; did you mean "disable"?`,
		`f:9:1: this comment has no effect; write disable-file=NAME`,
		`f:1:6 disable ["x" "y"] line 1`,
		`f:3:1 disable ["z"] line 6`,
		`f:7:1 projects ["data science" "a, b"] line 0`,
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
		Read(source.File{Text: []byte(project)})
		directives, _ := Read(source.File{Text: []byte(WithProjects("a: 1", project, "other"))})
		if len(directives) != 1 || !slices.Equal(directives[0].Names, []string{project, "other"}) {
			t.Errorf("%q reads back as %v", project, directives)
		}
	})
}
