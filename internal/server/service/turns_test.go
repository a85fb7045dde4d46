package service

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/tagplane/tagplane/internal/base/pace"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
)

func TestOnlyHeavyWorkWaitsForItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Service{turns: newTurns()}
		admit := func(name string, size int64) (context.Context, func(), error) {
			return s.Admit(t.Context(), auth.Principal{Name: name}, size)
		}
		_, firstDone, err := admit("a", heavyBody+1)
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range map[string]apitypes.Kind{"a": apitypes.TooMany, "b": apitypes.Unavailable} {
			if _, _, err := admit(name, heavyBody+1); apitypes.KindOf(err) != want {
				t.Errorf("a second large request of %s got %v, want %s", name, err, want)
			}
		}
		ctx, done, err := admit("a", 100)
		if err != nil || pace.From(ctx).Spend(lightSteps) != nil {
			t.Fatalf("a small request got %v", err)
		}
		grown := make(chan error, 1)
		go func() { grown <- pace.From(ctx).Spend(1) }()
		if synctest.Wait(); len(grown) > 0 {
			t.Error("work that grew heavy did not wait")
		}
		firstDone()
		if err := <-grown; err != nil {
			t.Errorf("its turn did not come: %v", err)
		}
		if done(); len(s.turns.callers) > 0 || len(s.turns.heavy) > 0 {
			t.Errorf("turns are still held: %+v", s.turns)
		}
	})
}
