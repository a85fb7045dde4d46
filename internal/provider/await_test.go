package provider

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, looks := time.Now(), 0
		err := Env{}.Poll(t.Context(), "it", time.Minute, func() (bool, time.Duration, error) {
			looks++
			return false, 20 * time.Second, nil
		})
		if !errors.Is(err, ErrNotYet) || looks != 4 || time.Since(start) != time.Minute {
			t.Errorf("got %v after %d looks and %s", err, looks, time.Since(start))
		}
		for _, want := range []error{nil, ErrNotYet} {
			if err := (Env{}).WaitBestEffort(t.Context(), time.Minute, func() (bool, error) { return false, want }); !errors.Is(err, want) {
				t.Errorf("lingering gives %v, want %v", err, want)
			}
		}
	})
}

func TestRetryReturnsTheLastError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, tries := time.Now(), 0
		err := Env{}.Retry(t.Context(), time.Minute, func() (bool, error) {
			tries++
			return true, ErrThrottled
		})
		if !errors.Is(err, ErrThrottled) || tries != maxAttempts || time.Since(start) < (maxAttempts-1)*time.Minute {
			t.Errorf("got %v after %d tries and %s", err, tries, time.Since(start))
		}
	})
}
