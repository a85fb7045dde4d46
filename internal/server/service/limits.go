package service

import (
	"cmp"
	"net/netip"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"
)

const (
	// burstSeconds of a rate may be used at once.
	burstSeconds = 4
	// failureShare is the part of a credential's rate that one address may spend on bad ones.
	failureShare = 0.01
	// remembered bounds each of the tables of limits.
	remembered = 10_000
)

// limits are one replica's bounds on the rates of requests.
type limits struct {
	requests, failures *buckets
	// proven has the hashes of the secrets that last worked. They pass an address
	// that is over its limit, so that one guesser behind a proxy stops nobody's work.
	proven *lru.Cache[string, struct{}]
}

// newLimits takes the requests a second of one credential; 0 is no limit.
func newLimits(perSecond float64) *limits {
	return &limits{newBuckets(perSecond), newBuckets(perSecond * failureShare), newCache[string, struct{}](remembered)}
}

// mayTry reports whether a secret is to be looked at. Refusing afterwards would not slow guessing.
func (l *limits) mayTry(hash, from string, now time.Time) bool {
	return l.proven.Contains(hash) || l.failures.of(origin(from)).TokensAt(now) >= 1
}

// failed may put the address in debt, which pays for tries that were let in together.
func (l *limits) failed(hash, from string, now time.Time) {
	l.proven.Remove(hash)
	l.failures.of(origin(from)).ReserveN(now, 1)
}

func (l *limits) mayUse(hash, subject string, now time.Time) bool {
	l.proven.Add(hash, struct{}{})
	return l.requests.of(subject).AllowN(now, 1)
}

// origin is an IPv4 address, or the /64 that one IPv6 host commonly has to itself.
func origin(from string) string {
	peer, _ := netip.ParseAddrPort(from) // All that have no address share one limit.
	if address := peer.Addr().Unmap(); !address.Is6() {
		return address.String()
	}
	return netip.PrefixFrom(peer.Addr(), 64).Masked().String()
}

// buckets has a token bucket for each key that was used lately.
type buckets struct {
	perSecond float64
	byKey     *lru.Cache[string, *rate.Limiter]
}

func newBuckets(perSecond float64) *buckets {
	return &buckets{perSecond, newCache[string, *rate.Limiter](remembered)}
}

func (b *buckets) of(key string) *rate.Limiter {
	if bucket, ok := b.byKey.Get(key); ok {
		return bucket
	}
	fresh := rate.NewLimiter(cmp.Or(rate.Limit(b.perSecond), rate.Inf), max(int(b.perSecond*burstSeconds), 1))
	raced, _, _ := b.byKey.PeekOrAdd(key, fresh)
	return cmp.Or(raced, fresh)
}

func newCache[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](size) // It fails only for a size of 0.
	return cache
}
