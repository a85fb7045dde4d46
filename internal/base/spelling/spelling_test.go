package spelling

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAlike(t *testing.T) {
	for want, pairs := range map[bool]string{
		true:  "Env|env;Cost Center|cost_centre;environment|ENV;prod|Production;prd|prod;owner|onwer;owner|ownr;team|teams;größe|gröe",
		false: "rack1|rack2;zone-a|zone-b;ssd|hdd;vsan|san;1.10|11.0;prod|preprod;prod|nonprod;dev|test;east|west;c++|c",
	} {
		for pair := range strings.SplitSeq(pairs, ";") {
			a, b, _ := strings.Cut(pair, "|")
			if Alike(a, b) != want || Alike(b, a) != want || slices.Equal(Leaders([]string{a, b}), []int{0, 0}) != want {
				t.Errorf("%q and %q: want alike %t", a, b, want)
			}
		}
	}
}

func TestNothingIsJoinedThroughAThird(t *testing.T) {
	if got := Leaders([]string{"finance", "finace", "fiace", "Finance"}); !slices.Equal(got, []int{0, 0, 2, 0}) {
		t.Errorf("got %v", got)
	}
}

// Ten times the texts should take about ten times as long.
func BenchmarkLeaders(b *testing.B) {
	for _, n := range []int{5_000, 50_000} {
		texts := make([]string, n)
		for i := range texts {
			texts[i] = strings.Map(func(digit rune) rune { return 'a' + digit - '0' }, fmt.Sprint(i*7919+1_000_003))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				Leaders(texts)
			}
		})
	}
}
