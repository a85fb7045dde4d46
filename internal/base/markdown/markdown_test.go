package markdown

import "testing"

func TestUsersTextStaysText(t *testing.T) {
	for _, test := range []struct{ got, want string }{
		{Text("a|b\n<i>[x](y) @all"), `a\|b \<i\>\[x\](y) @&#8203;all`},
		{Code("env:prod"), "`env:prod`"},
		{Code("a`b``|\nc"), "``` a`b``\\| c ```"},
	} {
		if test.got != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}
