package web

import (
	"context"
	"strings"
	"testing"
	"time"
)

func TestABackgroundJobOutlivesItsRequest(t *testing.T) {
	s, release, runs := &site{Config: Config{Patience: time.Millisecond}}, make(chan struct{}), 0
	work := func(ctx context.Context) (int, error) {
		<-release
		runs++
		return runs, ctx.Err()
	}
	s.backgroundJobs.unwatched = time.Hour
	ctx, leave := context.WithCancel(t.Context())
	if _, ready, err := await(&visit{site: s, ctx: ctx}, topic{"key", "", time.Hour}, work); ready || err != nil {
		t.Fatalf("before the work ends: %v, %v", ready, err)
	}
	leave()
	close(release)
	s.Patience = time.Hour
	for range 2 {
		if got, ready, err := await(&visit{site: s, ctx: t.Context()}, topic{"key", "", time.Hour}, work); got != 1 || !ready || err != nil {
			t.Fatalf("got %v, %v, %v; want the first run's result", got, ready, err)
		}
	}
}

func TestABackgroundJobThatFailsIsTriedAgain(t *testing.T) {
	v := &visit{site: &site{Config: Config{Patience: time.Hour}}, ctx: t.Context()}
	if _, _, err := await(v, topic{"key", "", time.Hour}, func(context.Context) (int, error) { panic("oops") }); err == nil || !strings.Contains(err.Error(), "oops") {
		t.Fatalf("got %v", err)
	}
	if got, _, err := await(v, topic{"key", "", time.Hour}, func(context.Context) (int, error) { return 7, nil }); got != 7 {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestANewVersionTakesThePlaceOfTheOld(t *testing.T) {
	v := &visit{site: &site{Config: Config{Patience: time.Hour}}, ctx: t.Context()}
	for _, version := range []string{"1", "2", "3"} {
		got, _, err := await(v, topic{"key", version, time.Hour}, func(context.Context) (string, error) { return version, nil })
		if got != version || len(v.backgroundJobs.all) != 1 {
			t.Fatalf("got %q, %v, with %d kept", got, err, len(v.backgroundJobs.all))
		}
	}
}

func TestWorkStopsWhenNobodyWaits(t *testing.T) {
	v := &visit{site: &site{Config: Config{Patience: time.Millisecond}}, ctx: t.Context()}
	stopped := make(chan struct{})
	_, ready, _ := await(v, topic{"key", "", time.Hour}, func(ctx context.Context) (int, error) {
		<-ctx.Done()
		close(stopped)
		return 0, ctx.Err()
	})
	if ready {
		t.Fatal("it is ready before it has ended")
	}
	<-stopped
	v.Patience = time.Hour
	if got, _, err := await(v, topic{"key", "", time.Hour}, func(context.Context) (int, error) { return 7, nil }); got != 7 {
		t.Fatalf("the next visitor got %v, %v", got, err)
	}
}
