package disks

import (
	"errors"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/host"
)

// cycle reads "DEVICE:SERIAL:STATUS ...". No disk at all is a check that could not run.
func cycle(text string) health.Document {
	if text == "" {
		return health.Document{Verdict: health.Unchecked(errors.New("timed out"))}
	}
	doc := health.Document{Verdict: health.Fine()}
	for entry := range strings.FieldsSeq(text) {
		parts := strings.Split(entry, ":")
		disk := health.Disk{Device: "/dev/" + parts[0], Serial: parts[1], Verdict: health.Fine()}
		disk.Note(health.Status(parts[2]), "as SMART says")
		doc.Disks = append(doc.Disks, disk)
		doc.Include(disk.Device, disk.Verdict)
	}
	return doc
}

func TestASickDiskThatVanishesIsNotRepaired(t *testing.T) {
	const sick, alone = "sda:A:ok sdb:B:failing", "sda:A:ok"
	for name, c := range map[string]struct {
		cycles []string
		want   health.Status
	}{
		"it vanishes":              {[]string{sick, alone, alone, alone}, health.Failing},
		"it falls silent first":    {[]string{sick, "sda:A:ok sdb::unknown", alone}, health.Failing},
		"with a warning":           {[]string{"sda:A:ok sdb:B:warning", alone}, health.Warning},
		"the check times out":      {[]string{sick, alone, ""}, health.Unknown},
		"and then runs again":      {[]string{sick, "", "", alone}, health.Failing},
		"another takes its name":   {[]string{sick, "sdb:A:ok"}, health.Failing},
		"another answers again":    {[]string{sick, "sda::unknown", alone}, health.Failing},
		"it is swapped":            {[]string{sick, "sda:A:ok sdb:C:ok"}, health.OK},
		"it is replaced later":     {[]string{sick, alone, "sda:A:ok sdc:C:ok", "sda:A:ok sdc:C:ok"}, health.OK},
		"one of two is replaced":   {[]string{"sda:A:failing sdb:B:failing", "sda:C:ok", "sda:C:ok"}, health.Failing},
		"it comes back well":       {[]string{sick, alone, "sda:A:ok sdc:B:ok"}, health.OK},
		"a healthy disk is pulled": {[]string{"sda:A:ok sdb:B:ok", alone}, health.OK},
		"a stick is pulled":        {[]string{"sda:A:ok sdb::unknown", alone}, health.OK},
		"it is ignored":            {[]string{"sda:A:ok sdz:B:failing", alone}, health.OK},
	} {
		check, doc := New(nil, Settings{SMART: true, Ignore: host.Patterns{"/dev/sdz"}}), health.Document{}
		for _, text := range c.cycles {
			doc = check.Recall(doc, cycle(text))
		}
		if doc.Status != c.want {
			t.Errorf("%s: got %s with %q, want %s", name, doc.Status, doc.Reasons, c.want)
		}
	}
}

func TestADiskLeftOutOfACutDocumentIsNoReplacement(t *testing.T) {
	previous := cycle("sdb:B:failing")
	previous.Truncated = true
	if doc := New(nil, Defaults()).Recall(previous, cycle("sda:A:ok")); doc.Status != health.Failing {
		t.Errorf("got %s", doc.Status)
	}
}
