package service

import (
	"testing"
	"time"
)

func TestGuessesAreLimitedByAddress(t *testing.T) {
	l, now := newLimits(100), time.Unix(0, 0)
	l.mayUse("good", "token:1", now)
	l.mayUse("revoked", "token:2", now)
	for _, from := range []string{"192.0.2.1:1", "[2001:db8::1]:1"} {
		for range burstSeconds {
			l.failed("revoked", from, now)
		}
	}
	for _, c := range []struct {
		hash, from string
		after      time.Duration
		want       bool
	}{
		{"guess", "192.0.2.1:2", 0, false},
		{"guess", "[::ffff:192.0.2.1]:2", 0, false},
		{"guess", "[2001:db8::2]:1", 0, false},
		{"revoked", "192.0.2.1:1", 0, false},
		{"good", "192.0.2.1:1", 0, true},
		{"guess", "192.0.2.2:1", 0, true},
		{"guess", "[2001:db8:0:1::1]:1", 0, true},
		{"guess", "192.0.2.1:1", time.Second, true},
	} {
		if l.mayTry(c.hash, c.from, now.Add(c.after)) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
