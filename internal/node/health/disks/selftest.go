package disks

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
)

// selfTest is an entry of a drive's log of its own tests. One that was aborted has neither failed nor passed.
type selfTest struct {
	long, passed, failed bool
	result               string
}

// failedSelfTest returns the latest failure in a log that is newest first. As
// in smartctl, only a long test that has passed since makes up for it.
func failedSelfTest(log []selfTest) (selfTest, bool) {
	i := slices.IndexFunc(log, func(test selfTest) bool { return test.failed || test.long && test.passed })
	if i < 0 || !log[i].failed {
		return selfTest{}, false
	}
	return log[i], true
}

type ataSelfTest struct {
	Type   coded `json:"type"`
	Status struct {
		coded
		Passed *bool `json:"passed"`
	} `json:"status"`
}

func (t ataSelfTest) read() selfTest {
	const extended, captive = 0x02, 0x80
	result := t.Status.Value.whole() >> 4
	failed := result >= 3 && result <= 8 || t.Status.Passed != nil && !*t.Status.Passed
	return selfTest{long: t.Type.Value.whole()&^captive == extended, passed: result == 0, failed: failed, result: t.Status.Text}
}

type nvmeSelfTest struct {
	Code   coded `json:"self_test_code"`
	Result coded `json:"self_test_result"`
}

func (t nvmeSelfTest) read() selfTest {
	const extended = 2
	result := t.Result.Value
	return selfTest{long: t.Code.Value == extended, passed: result == 0, failed: result >= 5 && result <= 7, result: t.Result.Text}
}

type scsiSelfTest struct{ Code, Result coded }

func (t scsiSelfTest) read() selfTest {
	const backgroundLong, foregroundLong = 2, 6
	long := t.Code.Value == backgroundLong || t.Code.Value == foregroundLong
	result := t.Result.Value
	return selfTest{long: long, passed: result == 0, failed: result >= 3 && result <= 7, result: t.Result.Text}
}

// selfTests returns the log of whichever kind the drive has. data is the report as it was written.
func (r *smartReport) selfTests(data []byte) []selfTest {
	ata := r.ATATests.Extended.Table
	if len(ata) == 0 {
		ata = r.ATATests.Standard.Table
	}
	log := []selfTest{r.ATAData.LastTest.read()}
	for _, test := range ata {
		log = append(log, test.read())
	}
	for _, test := range r.NVMeTests.Table {
		log = append(log, test.read())
	}
	return append(log, scsiSelfTests(data)...)
}

// scsiSelfTests finds a log whose entries are fields of their own, scsi_self_test_0 to 19.
func scsiSelfTests(data []byte) (log []selfTest) {
	const prefix, entries = "scsi_self_test_", 20
	var fields map[string]json.RawMessage
	if !bytes.Contains(data, []byte(prefix)) || json.Unmarshal(data, &fields) != nil {
		return nil
	}
	for i := range entries {
		var test scsiSelfTest
		if json.Unmarshal(fields[prefix+strconv.Itoa(i)], &test) == nil {
			log = append(log, test.read())
		}
	}
	return log
}
