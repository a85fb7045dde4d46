package directive

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/source"
)

func TestCarry(t *testing.T) {
	const old = `# tagplane: disable-file=unused-input
resources:
  web:
    constraints:
      - tag: pci
      - tag: gone  # tagplane: disable=unknown-tag
  db:
    # tagplane: disable=unplaceable -- until May
    flavor: small
    constraints:
      - tag: pci  # tagplane: disable=unknown-tag
# tagplane: projects=a,b
`
	const now = `resources:
  db:
    flavor: large
    constraints:
      - tag: new
      - tag: pci
  web:
    constraints:
      - tag: pci`
	const want = `# tagplane: disable-file=unused-input
resources:
  db:
    # tagplane: disable=unplaceable -- until May
    flavor: large
    constraints:
      - tag: new
      - tag: pci  # tagplane: disable=unknown-tag
  web:
    constraints:
      - tag: pci
# tagplane: disable=unknown-tag
# tagplane: projects=a,b
`
	got, problems := Carry(source.File{Text: []byte(old)}, now)
	if diff := cmp.Diff(want, got); diff != "" || len(problems) != 1 || !strings.Contains(problems.Error(), "is gone") {
		t.Errorf("%v\n%s", problems, diff)
	}
	// Neither a third import, nor one of comments that Aria has too, changes anything.
	for _, text := range []string{now, want} {
		if again, problems := Carry(source.File{Text: []byte(want)}, text); again != want || problems != nil {
			t.Errorf("%v\n%s", problems, cmp.Diff(want, again))
		}
	}
}
