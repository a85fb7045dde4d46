package cloudinit

import (
	"bytes"
	"crypto/sha512"
	"slices"
)

// sha512Crypt hashes a password in the $6$ scheme of crypt(3), the strongest
// that every Linux distribution reads. The salt has at most 16 characters.
func sha512Crypt(password, salt string) string {
	p, s := []byte(password), []byte(salt)

	alternate := digest(p, s, p)
	start := slices.Concat(p, s, stretch(alternate, len(p)))
	for bits := len(p); bits > 0; bits >>= 1 {
		start = append(start, pick(bits&1 == 1, alternate, p)...)
	}
	sum := digest(start)

	p = stretch(digest(bytes.Repeat(p, len(p))), len(p))
	s = stretch(digest(bytes.Repeat(s, 16+int(sum[0]))), len(s))
	for round := range 5000 {
		odd := round%2 == 1
		sum = digest(pick(odd, p, sum), pick(round%3 != 0, s, nil), pick(round%7 != 0, p, nil), pick(odd, sum, p))
	}
	return "$6$" + salt + "$" + encodeSum(sum)
}

func digest(parts ...[]byte) []byte {
	sum := sha512.Sum512(slices.Concat(parts...))
	return sum[:]
}

// stretch repeats block to a length of n.
func stretch(block []byte, n int) []byte { return bytes.Repeat(block, n/len(block)+1)[:n] }

func pick(first bool, a, b []byte) []byte {
	if first {
		return a
	}
	return b
}

// encodeSum writes the bytes in the scheme's own order and alphabet.
func encodeSum(sum []byte) string {
	const alphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	var text []byte
	write := func(bits, digits int) {
		for range digits {
			text = append(text, alphabet[bits&63])
			bits >>= 6
		}
	}
	for i := range 21 {
		at := func(place int) int { return int(sum[i+(i+place)%3*21]) }
		write(at(0)<<16|at(1)<<8|at(2), 4)
	}
	write(int(sum[63]), 2)
	return string(text)
}
