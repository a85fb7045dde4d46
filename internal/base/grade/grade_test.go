package grade

import "testing"

func TestWorst(t *testing.T) {
	for want, lists := range map[Grade][][]Grade{
		Good:    {nil, {Good, Good}},
		Caution: {{Good, Caution, Good}, {Good, ""}},
		Bad:     {{Bad, Caution, Good}, {"", Bad}},
	} {
		for _, list := range lists {
			if got := Worst(list...); got != want {
				t.Errorf("the worst of %q is %s, want %s", list, got, want)
			}
		}
	}
}
