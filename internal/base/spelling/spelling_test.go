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
			if Alike(a, b) != want || Alike(b, a) != want || slices.Equal(Leaders([]Word{{Text: a, Uses: 1}, {Text: b}}), []int{0, 0}) != want {
				t.Errorf("%q and %q: want alike %t", a, b, want)
			}
		}
	}
}

func TestLeaders(t *testing.T) {
	for name, c := range map[string]struct {
		words []Word
		want  []int
	}{
		"none through a third": {[]Word{{Text: "finance", Uses: 2}, {Text: "finace", Uses: 1}, {Text: "fiace"}, {Text: "Finance"}}, []int{0, 0, 2, 0}},
		"the declared lead":    {[]Word{{Text: "Prod", Uses: 9}, {Text: "prod", Declared: true}, {Text: "production", Declared: true}}, []int{1, 1, 2}},
		"a short key with a value in common": {
			[]Word{{Text: "cust", Values: []string{"acme"}}, {Text: "customer", Uses: 1, Values: []string{"ACME"}}, {Text: "custom", Values: []string{"x"}}},
			[]int{1, 1, 2},
		},
	} {
		if got := Leaders(c.words); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// Ten times the texts should take about ten times as long.
func BenchmarkLeaders(b *testing.B) {
	for _, n := range []int{5_000, 50_000} {
		texts := make([]Word, n)
		for i := range texts {
			texts[i].Text = strings.Map(func(digit rune) rune { return 'a' + digit - '0' }, fmt.Sprint(i*7919+1_000_003))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				Leaders(texts)
			}
		})
	}
}
