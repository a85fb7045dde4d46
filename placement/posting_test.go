package placement

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/testkit"
)

func TestSeekIsABinarySearch(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		// Gaps of very different sizes make the first guess a bad one.
		var p posting
		next := int32(0)
		for _, gap := range rapid.SliceOfN(rapid.SampledFrom([]int32{0, 0, 0, 1, 2, 500}), 0, 300).Draw(t, "gaps") {
			p.sparse, next = append(p.sparse, next+gap), next+gap+1
		}
		for _, slot := range append(p.sparse, next) {
			for s := max(slot-1, 0); s <= slot+1; s++ {
				if want, _ := slices.BinarySearch(p.sparse, s); p.seek(int(s)) != want {
					t.Fatalf("seek(%d) is %d, want %d", s, p.seek(int(s)), want)
				}
			}
		}
	})
}

func TestMoreRoomIsNeverALowerLevel(t *testing.T) {
	for amount := range int64(1 << 16) {
		if step := level(amount+1) - level(amount); step < 0 || step > 1 {
			t.Fatalf("the level goes by %d after %d", step, amount)
		}
	}
}
