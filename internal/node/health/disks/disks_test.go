package disks

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/healthtest"
	"github.com/tagplane/tagplane/internal/node/host/hosttest"
	"github.com/tagplane/tagplane/internal/testkit"
)

func nvme(passed bool, warning, spare int) string {
	return fmt.Sprintf(`{"smart_status":{"passed":%t},"nvme_smart_health_information_log":`+
		`{"critical_warning":%d,"available_spare":%d,"available_spare_threshold":10}}`, passed, warning, spare)
}

func ata(id int, name string, value uint64, text string) string {
	return fmt.Sprintf(`{"smart_status":{"passed":true},"ata_smart_attributes":`+
		`{"table":[{"id":%d,"name":%q,"raw":{"value":%d,"string":%q}}]}}`, id, name, value, text)
}

func TestSMART(t *testing.T) {
	for name, c := range map[string]struct {
		report, reason string
		want           health.Status
	}{
		"healthy":            {nvme(true, 0, 100), "", health.OK},
		"only worn":          {nvme(false, 4, 11), "endurance", health.Warning},
		"worn without spare": {nvme(false, 4, 10), "reliability degraded", health.Failing},
		"worn and read-only": {nvme(false, 12, 100), "media read-only", health.Failing},
		"passed, read-only":  {nvme(true, 8, 100), "media read-only", health.Failing},
		"pending":            {ata(197, "Current_Pending_Sector", 1, "1"), "1 pending sector", health.Warning},
		"packed figures":     {ata(5, "Reallocated_Sector_Ct", 8589934592000, "0 (2000 0)"), "", health.OK},
		"a fraction":         {ata(198, "Uncorrectable_Sector_Ct", 200164941, "0/200164941"), "", health.OK},
		"traffic":            {ata(198, "Host_Reads_GiB", 900, "900"), "", health.OK},
		"a huge counter":     {`{"smart_status":{"passed":true},"nvme_smart_health_information_log":{"media_errors":1e30}}`, "media errors", health.Warning},
		"pending on SCSI":    {`{"smart_status":{"passed":true},"scsi_pending_defects":{"count":2}}`, "2 pending defects", health.Warning},
		"odd and failing":    {`{"scsi_grown_defect_list":-1,"smart_status":{"passed":false}}`, "did not pass", health.Failing},
		"odd and passing":    {`{"scsi_grown_defect_list":-1,"smart_status":{"passed":true}}`, "cannot be read", health.Unknown},
		"an odd verdict":     {`{"model_name":7,"smart_status":{"passed":1}}`, "no SMART status", health.Unknown},
		"quoted figures":     {`{"smart_status":{"passed":"true"},"scsi_grown_defect_list":"56.0"}`, "56 grown defects", health.Warning},
		"odd warnings":       {`{"smart_status":{"passed":true},"nvme_smart_health_information_log":{"critical_warning":"x"}}`, "cannot be read", health.Unknown},
		"not in use":         {ata(197, "Not_In_Use", 33, "33"), "", health.OK},
		"a USB bridge":       {`{"smartctl":{"messages":[{"string":"Unknown USB bridge"},{"string":"Use -d"}]}}`, "bridge; Use -d", health.Unknown},
		"no status":          {`{"smartctl":{"exit_status":0}}`, "no SMART status", health.Unknown},
		"cut off":            {nvme(true, 0, 100)[:60], "cut off", health.Unknown},
		"text":               {"SMART overall-health self-assessment test result: PASSED", "not smartctl's JSON", health.Unknown},
	} {
		t.Run(name, func(t *testing.T) { healthtest.Want(t, judgeReport([]byte(c.report), 0).Verdict, c.want, c.reason) })
	}
	healthtest.Want(t, judgeReport([]byte(ata(5, "Reallocated_Sector_Ct", 8, "8")), 8).Verdict, health.OK)
}

func TestSignsOfAPassingDrive(t *testing.T) {
	attribute := func(id int, name string, value, threshold, raw int, more string) string {
		return fmt.Sprintf(`"ata_smart_attributes":{"table":[{"id":%d,"name":%q,"value":%d,"thresh":%d,"raw":{"value":%d}%s}]}`,
			id, name, value, threshold, raw, more)
	}
	ataTests := func(entries ...[2]int) string {
		var rows []string
		for _, e := range entries {
			rows = append(rows, fmt.Sprintf(`{"type":{"value":%d},"status":{"value":%d,"string":"so"}}`, e[0], e[1]))
		}
		return `"ata_smart_self_test_log":{"standard":{"table":[` + strings.Join(rows, ",") + `]}}`
	}
	const past, short, long, readFailure = `,"when_failed":"past","flags":{"prefailure":true}`, 1, 2, 0x79
	for _, c := range [][2]string{ // a part of the report, and the warning if any
		{attribute(177, "Wear_Leveling_Count", 1, 0, 3100, ""), "99% of its rated endurance"},
		{attribute(177, "Wear_Leveling_Count", 11, 0, 2700, ""), ""},
		{attribute(177, "Wear_Leveling_Count", 0, 0, 12, "") + `,"endurance_used":{"current_percent":100}`, ""},
		{attribute(177, "Wear_Range_Delta", 1, 0, 3, ""), ""},
		{attribute(233, "Media_Wearout_Indicator", 4, 0, 0, ""), "96% of"},
		{attribute(230, "Media_Wearout_Indicator", 2, 0, 2302107714072, ""), ""},
		{attribute(231, "SSD_Life_Left", 5, 0, 5, ""), "95% of"},
		{attribute(231, "SSD_Life_Left", 100, 0, 4, ""), "96% of"},
		{attribute(231, "SSD_Life_Left", 100, 10, 1, ""), ""},
		{attribute(231, "SSD_Life_Left", 2, 0, 98, ""), ""},
		{attribute(202, "Percent_Lifetime_Remain", 2, 1, 98, ""), "98% of"},
		{attribute(202, "Percent_Lifetime_Remain", 98, 1, 2, ""), ""},
		{attribute(202, "Percent_Lifetime_Remain", 0, 0, 130, ""), "130% of"},
		{attribute(202, "Percent_Lifetime_Used", 100, 0, 93, ""), "93% of"},
		{attribute(169, "Remaining_Lifetime_Perc", 100, 0, 1, ""), "99% of"},
		{attribute(232, "Available_Reservd_Space", 6, 0, 0, ""), "6% of its spare"},
		{attribute(180, "Unused_Reserve_NAND_Blk", 0, 0, 40, ""), ""},
		{attribute(9, "Power_On_Hours", 1, 0, 90000, ""), ""},
		{attribute(1, "Raw_Read_Error_Rate", 80, 6, 234151754, ""), ""},
		{attribute(197, "Current_Pending_ECC_Cnt", 100, 0, 1, ""), ""},
		{attribute(183, "Runtime_Bad_Block", 99, 0, 1, ""), ""},
		{attribute(160, "Uncorrectable_Error_Cnt", 100, 0, 3, ""), "3 uncorrectable errors"},
		{attribute(170, "Grown_Bad_Blocks", 100, 0, 2, ""), "2 reallocated blocks"},
		{attribute(184, "End-to-End_Error", 98, 99, 2, `,"when_failed":"now"`), "End-to-End_Error is past"},
		{attribute(10, "Spin_Retry_Count", 100, 97, 0, past), "has been past"},
		{attribute(190, "Airflow_Temperature_Cel", 67, 45, 33, past), ""},
		{ataTests([2]int{short, 0}, [2]int{long, readFailure}), "failed a self-test (so)"},
		{ataTests([2]int{long, 0x19}, [2]int{long, 0xf9}, [2]int{short, readFailure}), "failed a self-test"},
		{ataTests([2]int{long, 0}, [2]int{long, readFailure}), ""},
		{ataTests([2]int{long, 0x29}), ""},
		{`"ata_smart_data":{"self_test":{"status":{"value":121,"passed":false}}}`, "failed a self-test"},
		{`"ata_pending_defects_log":{"count":4}`, "4 pending defects"},
		{`"ata_device_statistics":{"pages":[{"table":[{"name":"Percentage Used Endurance Indicator","value":112}]}]}`, "112% of"},
		{`"nvme_smart_health_information_log":{"percentage_used":97,"num_err_log_entries":900}`, "97% of"},
		{`"nvme_smart_health_information_log":{"available_spare":4,"available_spare_threshold":10}`, "4% of its spare"},
		{`"nvme_self_test_log":{"table":[null,{"self_test_code":{"value":1},"self_test_result":{"value":7}}]}`, "failed a self-test"},
		{`"nvme_self_test_log":{"table":[{"self_test_code":{"value":1},"self_test_result":{"value":2}}]}`, ""},
		{`"scsi_self_test_0":{"code":{"value":1},"result":{"value":0}},"scsi_self_test_1":{"code":{"value":2},"result":{"value":7}}`, "self-test"},
		{`"scsi_self_test_0":{"code":{"value":2},"result":{"value":0}},"scsi_self_test_1":{"code":{"value":2},"result":{"value":7}}`, ""},
		{`"scsi_percentage_used_endurance_indicator":100`, "100% of"},
		{`"temperature":{"current":70,"drive_trip":68}`, "70 °C"},
	} {
		got := judgeReport([]byte(`{"smart_status":{"passed":true},`+c[0]+`}`), 0).Verdict
		if want := map[bool]health.Status{true: health.OK, false: health.Warning}[c[1] == ""]; got.Status != want ||
			!strings.Contains(strings.Join(got.Reasons, ""), c[1]) {
			t.Errorf("%s: got %+v, want %q", c[0], got, c[1])
		}
	}
}

func TestLVMArrays(t *testing.T) {
	h := hosttest.New(t)
	check := func() health.Document { return New(h.Host, Settings{LVM: true}).Check(t.Context(), time.Now()) }
	healthtest.Want(t, check().Verdict, health.OK)
	h.Write(hosttest.Files{"/sys/block/dm-1/dm/name": "vg0-root_rimage_0\n"})
	healthtest.Want(t, check().Verdict, health.Unknown, "lvs was not found")
	h.Prints("lvs", `{"report":[{"lv":[]}]}`)
	healthtest.Want(t, check().Verdict, health.Unknown, "may lack access")

	const members = `{"lv_name":"[a_rimage_0]","lv_attr":"Iwi-aor-r-"},{"lv_name":"[a_rmeta_0]","lv_attr":"ewi-aor-r-"}`
	for row, want := range map[string]health.Status{ // name, attributes, percent copied, action
		"a rwi-aor--- 100.00 idle":           health.OK,
		"a rwi-aor--- 12.00 resync":          health.OK,
		"a rwi-aor-s- 12.00 reshape":         health.OK,
		"a rwi---r--- - -":                   health.OK,
		"a rwi-aor-m- 100.00 idle":           health.Warning,
		"a rwi-XXr-X- - -":                   health.Unknown,
		"a rwi-aor--- 12.00 recover":         health.Failing,
		"a rwi-aor-r- 100.00 idle":           health.Failing,
		"a rwi---r-p- - -":                   health.Failing,
		"a mwi-aom-p- 100.00 -":              health.Failing,
		"a owi-aor-r- 100.00 idle":           health.Failing,
		"[p_tmeta] ewi-aor-r- 100.00 idle":   health.Failing,
		"[c_corig] rwi-aoC-r- 100.00 frozen": health.Failing,
	} {
		f := strings.Fields(row)
		h.Prints("lvs", fmt.Sprintf(`{"report":[{"lv":[{"vg_name":"vg0","lv_name":%q,"lv_attr":%q,"copy_percent":%q,"raid_sync_action":%q},%s]}]}`,
			f[0], f[1], f[2], f[3], members))
		if doc := check(); doc.Status != want || len(doc.Arrays) != 1 {
			t.Errorf("%s: got %+v, want %s", row, doc, want)
		}
	}
}

func TestArraysAreFoundHoweverTheListIsSpaced(t *testing.T) {
	arrays, err := parseMdstat("md0: active raid1 a[0]\n 9 blocks [2/1] [U_]\n  md1 : inactive b[0]\n  unused devices: <none>")
	if err != nil || len(arrays) != 2 || arrays[0].Status != health.Failing || arrays[1].Name != "md1" {
		t.Errorf("got %+v, %v", arrays, err)
	}
}

func TestArrays(t *testing.T) {
	for entry, want := range map[string]health.Status{
		"active raid1 a[0] b[1]\n 9 blocks [2/2] [UU]\n [=>..] check = 5.7% (1/9)":         health.OK,
		"active raid1 a[0] b[2]\n 9 blocks [2/1] [U_]\n [=>..] recovery = 8% (1/9)":        health.Failing,
		"active raid1 a[0] b[1] c[2](W)(F)\n 9 blocks [2/2] [UU]":                          health.Warning,
		"active raid5 a[0] b[1] c[2]\n 9 blocks [3/3] [UUU]\n [=>..] reshape = 5% (1/9)":   health.OK,
		"active raid6 a[0] b[1] c[3]\n 9 blocks [4/5] [UU_U]\n [=>..] reshape = 5% (1/9)":  health.Failing,
		"active (auto-read-only) raid1 a[0] b[1]\n 9 blocks [2/2] [UU]\n \tresync=PENDING": health.OK,
		"active raid0 a[0] b[1]\n 9 blocks 64k chunks":                                     health.OK,
		"broken raid0 a[0] b[1]\n 9 blocks 64k chunks":                                     health.Failing,
		"inactive a[0](S)\n 9 blocks super 1.2":                                            health.Failing,
		"inactive a[0](S)\n 9 blocks super external:ddf":                                   health.OK,
		"inactive a[0]\n 9 blocks super external:/md127/0":                                 health.Failing,
		"active raid5 a[0] b[1]\n 9 blocks super 1.2 lev":                                  health.Unknown,
	} {
		arrays, err := parseMdstat("Personalities : [raid1]\nmd0 : " + entry + "\n\nunused devices: <none>\n")
		if err != nil || len(arrays) != 1 || arrays[0].Status != want {
			t.Errorf("%q: got %+v, %v; want %s", entry, arrays, err, want)
		}
	}
}

func TestCheck(t *testing.T) {
	h := hosttest.New(t, hosttest.Files{
		"/sys/block/vda/": "", "/sys/block/loop0/": "", "/sys/block/nvme0c0n1/": "", "/sys/block/sdc/device/vendor": "IET     \n",
		"/sys/block/sdd/removable": "1\n", "/sys/block/sdd/size": "0\n",
	})
	settings := Defaults()
	check := func() health.Document { return New(h.Host, settings).Check(t.Context(), time.Now()) }
	healthtest.Want(t, check().Verdict, health.Unknown, "virtual disks (sdc, vda)")
	settings.AllowVirtual = true
	healthtest.Want(t, check().Verdict, health.OK)

	h.Write(hosttest.Files{"/sys/block/sda/": "", "/sys/block/sdb/": "", "/sys/block/nvme0n1/": ""})
	healthtest.Want(t, check().Verdict, health.Unknown, "/dev/sda: no SMART report: smartctl was not found")

	settings.Ignore, settings.Devices = []string{"/dev/sdb"}, []Device{{"/dev/sda", "megaraid,1"}}
	h.Program("smartctl", `case "$*" in *"--device=megaraid,1 /dev/sda" | *" /dev/nvme0n1") echo '`+nvme(true, 0, 100)+`';; esac; exit 68`)
	doc := check()
	if healthtest.Want(t, doc.Verdict, health.OK); doc.Summary != "2 disks, 0 arrays" {
		t.Errorf("got %+v", doc)
	}

	h.Write(hosttest.Files{"/sys/block/md0/": ""})
	healthtest.Want(t, check().Verdict, health.Unknown, "/proc/mdstat: no such file")
	h.Write(hosttest.Files{mdstat: "Personalities :\nmd0 : active raid1 a[0] b[1]\n 9 blocks [2/2] [UU]\n"})
	healthtest.Want(t, check().Verdict, health.Unknown, "cut off")
}

func TestVolumesAreNotDisks(t *testing.T) {
	h := hosttest.New(t, hosttest.Files{
		"/sys/block/sda":                            "-> ../devices/platform/host3/session12/target3:0:0/3:0:0:1/block/sda",
		"/sys/block/sdb":                            "-> ../devices/pci0000:00/0000:00:05.0/virtio2/host0/target0:0:0/0:0:0:1/block/sdb",
		"/sys/block/sdc":                            "-> ../devices/pci0000:00/0000:00:17.0/ata1/host1/target1:0:0/1:0:0:0/block/sdc",
		"/sys/block/nvme0n1/device/transport":       "pcie\n",
		"/sys/block/nvme1n1/device/transport":       "tcp\n",
		"/sys/block/nvme2n1/device/nvme2/transport": "rdma\n",
	})
	got, err := New(h.Host, Defaults()).devices(t.Context())
	if fmt.Sprint(got) != "[{/dev/nvme0n1 } {/dev/sdc }]" || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTheDisksBehindMegaRAIDAreFound(t *testing.T) {
	h := hosttest.New(t, hosttest.Files{
		"/sys/class/scsi_host/host1/proc_name": "megaraid_sas\n", "/sys/class/scsi_host/host10/proc_name": "ahci\n",
		"/sys/block/sda": "-> ../devices/pci0000:00/0000:18:00.0/host1/target1:2:0/1:2:0:0/block/sda",
		"/sys/block/sdb": "-> ../devices/pci0000:00/0000:00:17.0/ata1/host10/target10:0:0/10:0:0:0/block/sdb",
	})
	const scan = `{"devices":[{"name":"/dev/sda","type":"scsi"},{"name":"/dev/bus/1","type":"megaraid,0"},{"name":"/dev/bus/1","type":"megaraid,4"}]}`
	for name, c := range map[string]struct {
		scan, want string
		settings   Settings
	}{
		"in place of the logical drive": {scan, "[{/dev/sdb } {/dev/bus/1 megaraid,0} {/dev/bus/1 megaraid,4}]", Settings{}},
		"the scan is cut off":           {scan[:90], "[{/dev/sda } {/dev/sdb }]", Settings{}},
		"they are ignored":              {scan, "[{/dev/sdb }]", Settings{Ignore: []string{"/dev/bus/*", "/dev/sda"}}},
		"they are listed":               {scan, "[{/dev/sdb } {/dev/sda megaraid,4}]", Settings{Devices: []Device{{"/dev/sda", "megaraid,4"}}}},
	} {
		h.Prints("smartctl", c.scan)
		if got, err := New(h.Host, c.settings).devices(t.Context()); fmt.Sprint(got) != c.want || err != nil {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestAFileOfSeveralReports(t *testing.T) {
	good, bad := nvme(true, 0, 100), nvme(false, 1, 5)
	for text, want := range map[string]string{
		good + "\r\n" + bad + "\r\n": "ok failing",
		"[" + good + "," + bad + "]": "ok failing",
		bad + good[:30]:              "failing unknown",
		good + "}":                   "ok unknown",
		strings.Repeat(good, 1001):   "unknown",
		"[]":                         "unknown",
		"":                           "unknown",
	} {
		var got []string
		for _, disk := range (SavedReport{Name: "f", JSON: []byte(text)}).judge(0) {
			got = append(got, string(disk.Status))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.300q: got %s, want %s", text, got, want)
		}
	}
}

// The expected answers are model-labelled.
func TestPublicSamples(t *testing.T) {
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(testkit.PublicData(t, "nodes"), name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	for want, names := range map[health.Status]string{
		health.OK: "smart-ata smart-nvme smart-scsi2 smart-megaraid0 HGST_HUS724020ALE640_28 " +
			"nvme-null-INTEL_SSDPE2KX020T7-nvme6 SAMSUNG_MZVL21T0HCLR-00B00_23",
		health.Warning: "smart-megaraid1 smart-nvme-failed smart-scsi SEAGATE_ST373453LC_26 ST3500418AS_12",
		health.Unknown: "smart-fail smart-raid smart-sat",
		health.Failing: "smart-fail2 nvme-null-SAMSUNG_MZWLL3T2HAJQ-00005-nvme0",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := judgeReport(read("smart/"+name+".json"), 0); got.Status != want {
				t.Errorf("%s: got %+v, want %s", name, got, want)
			}
		}
	}
	arrays, err := parseMdstat(string(read("mdstat/procfs-mdstat")))
	var unwell []string
	for _, array := range arrays {
		if array.Status != health.OK {
			unwell = append(unwell, array.Name+" "+string(array.Status))
		}
	}
	const want = "md4 failing, md6 failing, md7 failing, md9 warning, md11 warning, md42 failing"
	if got := strings.Join(unwell, ", "); err != nil || len(arrays) != 18 || got != want {
		t.Errorf("got %s among %d, %v", got, len(arrays), err)
	}
}

func FuzzSMART(f *testing.F) {
	for _, seed := range []string{nvme(false, 4, 50), ata(5, "x", 1, "1/2") + nvme(true, 0, 9), `[{"devices":[{"name":"a"}]}]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		disks := SavedReport{Name: "f", JSON: []byte(text)}.judge(0)
		if len(disks) == 0 {
			t.Error("a file gave no verdict")
		}
		for _, disk := range disks {
			if healthtest.Want(t, disk.Verdict, disk.Status); disk.Status == health.OK && !strings.Contains(text, "true") {
				t.Errorf("a disk that did not pass is %+v", disk)
			}
		}
		if len(parseScan([]byte(text))) > 0 && !json.Valid([]byte(text)) {
			t.Error("part of a scan was believed")
		}
	})
}

// FuzzMdstat puts a degraded array among any other text.
func FuzzMdstat(f *testing.F) {
	f.Add("md0 : active raid1 a[0](F)\n 9 blocks [2/2] [UU]\n reshape = 1%", "unused devices:")
	f.Add("md0 :", "md1 : inactive\n external:imsm")
	f.Fuzz(func(t *testing.T, before, after string) {
		arrays, _ := parseMdstat(before + "\nmd99 : active raid1 a[0]\n 9 blocks [2/1] [U_]\n" + after)
		if !slices.ContainsFunc(arrays, func(a health.Array) bool { return a.Name == "md99" && a.Status == health.Failing }) {
			t.Errorf("the degraded array is not among %+v", arrays)
		}
		for _, array := range arrays {
			healthtest.Want(t, array.Verdict, array.Status)
		}
	})
}
