package storage

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/healthtest"
	"github.com/tagplane/tagplane/internal/node/health/lvm"
	"github.com/tagplane/tagplane/internal/node/host"
	"github.com/tagplane/tagplane/internal/node/host/hosttest"
	"github.com/tagplane/tagplane/internal/testkit"
)

const rootMount = "29 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw,errors=remount-ro\n"

// newCheck's filesystems all have the usage given.
func newCheck(t *testing.T, mountinfo string, usage host.Usage) (*Check, *hosttest.Fake) {
	h := hosttest.New(t, hosttest.Files{"/proc/1/mountinfo": mountinfo, "/sys/block/sda/": ""})
	c := New(h.Host, Defaults())
	usage.Device = "8:1"
	c.measure = func(string) (host.Usage, error) { return usage, nil }
	return c, h
}

func verdict(t *testing.T, c *Check) health.Verdict { return c.Check(t.Context(), time.Now()).Verdict }

var roomy = host.Usage{Size: 1000, Free: 900, Available: 900}

func TestThresholds(t *testing.T) {
	for usage, want := range map[host.Usage]health.Status{
		{Size: 10000, Free: 1501, Available: 1501}:                          health.OK,
		{Size: 1000, Free: 150, Available: 150}:                             health.Warning,
		{Size: 1000, Free: 51, Available: 51}:                               health.Warning,
		{Size: 1000, Free: 50, Available: 50}:                               health.Failing,
		{Size: 1000, Free: 90, Available: 40}:                               health.Failing, // the rest is root's
		{Size: 1000, Free: 900, Available: 900, Inodes: 100, FreeInodes: 5}: health.Failing,
	} {
		c, _ := newCheck(t, rootMount, usage)
		healthtest.Want(t, verdict(t, c), want)
	}
}

func TestMounts(t *testing.T) {
	for name, c := range map[string]struct {
		mountinfo, reason string
		want              health.Status
	}{
		"remounted after an error": {"29 1 8:1 / / rw - ext4 /dev/sda1 ro\n", "/: mounted read-only", health.Failing},
		"emergency":                {"29 1 8:1 / / rw - ext4 /dev/sda1 rw,emergency_ro\n", "read-only", health.Failing},
		"an escaped name":          {rootMount + `30 29 8:1 / /my\040data ro - xfs /dev/sdb rw`, "/my data: mounted", health.Failing},
		"a read-only bind mount":   {"28 1 8:1 /srv /bind ro - ext4 /dev/sda1 rw\n" + rootMount, "", health.OK},
		"as fstab says":            {rootMount + "30 29 8:2 / /archive ro - xfs /dev/sdb ro\n", "", health.OK},
		"an error in /usr":         {rootMount + "30 29 8:2 / /usr rw - ext4 /dev/sdb ro\n", "/usr: mounted read-only, as the kernel", health.Failing},
		"a sealed /usr":            {rootMount + "30 29 8:2 / /usr ro - ext4 /dev/sdb ro\n", "", health.OK},
		"a snapshot":               {rootMount + "30 29 0:9 / /tank/.zfs/snapshot/a ro - zfs tank@a ro\n", "", health.OK},
		"a wide space in a name":   {rootMount + "30 29 8:2 / /a\u3000b ro - xfs /dev/sdb ro\n", "/a\u3000b: mounted", health.Failing},
		"an image":                 {rootMount + "30 29 7:0 / /snap/core/1 ro - squashfs /dev/loop0 ro\n", "", health.OK},
		"a Pod's volume":           {rootMount + "30 29 8:2 / /var/lib/kubelet/pods/x/v ro - ext4 /dev/sdb ro\n", "", health.OK},
		"mounted over":             {"28 1 8:2 / / ro - ext4 /dev/sdb ro\n" + rootMount, "", health.OK},
		"no source":                {rootMount + "30 29 0:9 / /x rw - tmpfs  rw\n", "", health.OK},
		"another filesystem":       {"29 1 8:2 / / rw - ext4 /dev/sdb rw\n", "not mounted under the root", health.Unknown},
		"cut off":                  {rootMount + "30 29 8:2 / /data rw - ext4 /dev/s", "mountinfo:2", health.Unknown},
		"empty":                    {"", "no real filesystem", health.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			check, h := newCheck(t, c.mountinfo, roomy)
			h.Write(hosttest.Files{"/etc/fstab": "# comment\n/dev/sdb /archive/ xfs ro,noatime 0 0\n/dev/sda1 / ext4 errors=remount-ro 0 1\n"})
			healthtest.Want(t, verdict(t, check), c.want, c.reason)
		})
	}
}

func TestStatfsMeasuresTheRealFilesystem(t *testing.T) {
	h := hosttest.New(t, hosttest.Files{"/sys/block/": ""})
	usage, err := h.Usage("/")
	if err != nil {
		t.Fatal(err)
	}
	h.Write(hosttest.Files{"/proc/1/mountinfo": "29 1 " + usage.Device + " / / rw - ext4 /dev/sda1 rw\n"})
	doc := New(h.Host, Defaults()).Check(t.Context(), time.Now())
	if doc.Status == health.Unknown || doc.Filesystems[0].SizeBytes == 0 {
		t.Errorf("got %+v", doc)
	}
}

func TestALostServerDoesNotHideAFullDisk(t *testing.T) {
	c, _ := newCheck(t, rootMount+"30 29 0:50 / /nfs rw - nfs4 server:/ rw\n", roomy)
	synctest.Test(t, func(t *testing.T) {
		back := make(chan struct{})
		defer close(back)
		c.measure = func(path string) (host.Usage, error) {
			if path == "/nfs" {
				<-back
			}
			return host.Usage{Device: "8:1", Size: 1000}, nil
		}
		for _, want := range []string{"/nfs: cannot be measured: timed out", "has still not returned"} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			healthtest.Want(t, c.Check(ctx, time.Now()).Verdict, health.Failing, "/: 100% of space used", want)
			cancel()
		}
	})
}

func TestLVM(t *testing.T) {
	const fullGroup = `{"report":[{"vg":[{"vg_name":"vg0","vg_attr":"wz--n-","vg_size":"4096","vg_free":"0"}]}]}`
	volume := func(attributes, data, metadata string) string {
		return fmt.Sprintf(`{"report":[{"lv":[{"vg_name":"vg0","lv_name":"p","lv_attr":%q,"data_percent":%q,"metadata_percent":%q}]}]}`,
			attributes, data, metadata)
	}
	plain := volume("-wi-ao----", "", "")
	for name, c := range map[string]struct {
		vgs, lvs, reason string
		want             health.Status
	}{
		"fully allocated":                     {"  WARNING: old\n" + fullGroup, plain, "", health.OK},
		"a full thin volume":                  {fullGroup, volume("Vwi-aotz--", "100.00", ""), "", health.OK},
		"an inactive pool":                    {fullGroup, volume("twi---tz--", "", ""), "", health.OK},
		"a filling pool":                      {fullGroup, volume("twi-aotz--", "85,50", "1,00"), "thin pool vg0/p: 85.5% of data space", health.Warning},
		"full metadata":                       {fullGroup, volume("twi-aotz--", "10.00", "97.00"), "metadata space", health.Failing},
		"a failed pool":                       {fullGroup, volume("twi-aotzF-", "", ""), "has failed", health.Failing},
		"a pool to be checked":                {fullGroup, volume("twi-cotz--", "1.00", "1.00"), "needs a check", health.Warning},
		"a failed thin volume":                {fullGroup, volume("Vwi-aotzF-", "", ""), "logical volume vg0/p: it has failed", health.Failing},
		"a partial volume":                    {fullGroup, volume("-wi-ao--p-", "", ""), "partial", health.Failing},
		"a full cache":                        {fullGroup, volume("Cwi-aoC---", "99.99", "12.00"), "", health.OK},
		"a read-only cache":                   {fullGroup, volume("Cwi-aoC-M-", "50.00", "12.00"), "read-only", health.Failing},
		"a broken write cache":                {fullGroup, volume("Cwi-aoC-E-", "", ""), "write cache", health.Failing},
		"a filling snapshot":                  {fullGroup, volume("swi-a-s---", "97.00", ""), "snapshot's space", health.Warning},
		"a lost snapshot":                     {fullGroup, volume("swi-I-s---", "100.00", ""), "invalid", health.Warning},
		"a full VDO pool":                     {fullGroup, volume("dwi-------", "96.00", ""), "data space", health.Failing},
		"a suspended volume":                  {fullGroup, volume("-wi-so----", "", ""), "suspended", health.Warning},
		"a plain volume's state is not known": {fullGroup, volume("-wi-XX----", "", ""), "", health.OK},
		"a RAID is for the disks":             {fullGroup, volume("rwi-aor-r-", "", ""), "", health.OK},
		"no figures":                          {fullGroup, volume("twi-XXtzX-", "", ""), "no figure", health.Unknown},
		"a missing disk":                      {strings.Replace(fullGroup, "wz--n-", "wz-pn-", 1), plain, "is missing", health.Failing},
		"other units":                         {strings.Replace(fullGroup, "4096", "4,00g", 1), plain, "not numbers of bytes", health.Unknown},
		"vgs cut off":                         {fullGroup[:40], plain, "cut off", health.Unknown},
		"lvs cut off":                         {fullGroup, "", "cut off", health.Unknown},
		"another report":                      {plain, plain, `no "vg" list`, health.Unknown},
		"no access":                           {`{"report":[{"vg":[]}]}`, plain, "may lack access", health.Unknown},
		"no vgs":                              {"", "", "vgs was not found", health.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			check, h := newCheck(t, rootMount, roomy)
			h.Write(hosttest.Files{"/sys/block/dm-0/dm/uuid": "LVM-abc\n"})
			if c.vgs != "" {
				h.Prints("vgs", c.vgs)
				h.Prints("lvs", c.lvs)
			}
			healthtest.Want(t, verdict(t, check), c.want, c.reason)
		})
	}
}

func TestPublicSamples(t *testing.T) {
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(testkit.PublicData(t, "nodes"), name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	mounts, err := parseMounts("mountinfo", string(read("mountinfo/node_exporter-mountinfo")), parseMountinfoLine)
	var paths []string
	for _, m := range filesystems(mounts, podMounts()) {
		paths = append(paths, fmt.Sprint(m.path, " ", !m.isWritable()))
	}
	if got := strings.Join(paths, ", "); err != nil || got != "/ false, /boot false, /var/lib/containers/storage/overlay false" {
		t.Errorf("got %s, %v", got, err)
	}
	for _, kind := range []string{"lv", "pv"} {
		if rows, err := lvm.Parse[lvm.Volume](read("lvm/"+kind+"s_1.json"), kind); err != nil || len(rows) == 0 || rows[0].Group != "teavg" {
			t.Errorf("%ss: got %+v, %v", kind, rows, err)
		}
	}
}

// FuzzMounts writes any name as the kernel would, after any other text.
func FuzzMounts(f *testing.F) {
	f.Add(rootMount, "my data")
	f.Add(`a /b\04 c ro`+"\n"+`1 2 3 4 \777 6 - - -`, "\\040\u00a0-")
	escape := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`)
	f.Fuzz(func(t *testing.T, before, name string) {
		mounts, _ := parseMounts("mountinfo", before+"\n9 1 8:2 / /"+escape.Replace(name)+" rw - xfs /dev/sdb ro\n", parseMountinfoLine)
		want := mount{device: "8:2", source: "/dev/sdb", path: "/" + name, kind: "xfs", filesystemReadOnly: true}
		if len(mounts) == 0 || mounts[len(mounts)-1] != want {
			t.Errorf("got %+v, want it to end with %+v", mounts, want)
		}
		table, _ := parseMounts("fstab", before, parseTableLine)
		for _, m := range filesystems(append(mounts, table...), podMounts()) {
			if !m.isReal() || podMounts().Cover(m.path) {
				t.Errorf("chose %+v", m)
			}
		}
	})
}

func FuzzLVM(f *testing.F) {
	f.Add(`{"report":[{"vg":[{"vg_attr":"wz-pn-","vg_size":"1B","vg_free":"0"}],"lv":[{"lv_attr":"twi-a","data_percent":"96,5"}]}]}`)
	c := New(nil, Defaults())
	f.Fuzz(func(t *testing.T, text string) {
		groups, err := lvm.Parse[lvm.Group]([]byte(text), "vg")
		if err == nil && !strings.Contains(text, "[") {
			t.Error("accepted output without a report")
		}
		doc := health.Document{Verdict: health.Fine()}
		for _, group := range groups {
			doc.VolumeGroups = append(doc.VolumeGroups, judgeGroup(group))
		}
		volumes, _ := lvm.Parse[lvm.Volume]([]byte(text), "lv")
		c.judgeVolumes(volumes, &doc)
		for _, pool := range doc.ThinPools {
			if pool.Status == health.OK && max(pool.DataPercent, pool.MetadataPercent) >= c.settings.WarningPercent {
				t.Errorf("got %+v", pool)
			}
		}
		if _, err := summarize(doc).Encode(); err != nil {
			t.Error(err)
		}
	})
}
