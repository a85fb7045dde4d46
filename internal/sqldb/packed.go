package sqldb

import (
	"bytes"
	"encoding/json"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Packed is JSON for a BYTEA column: a Zstandard frame, or else the text itself.
type Packed []byte

const (
	// minCompressed is the length from which compressing saves more than it costs.
	minCompressed = 512
	frameStart    = "\x28\xb5\x2f\xfd"
)

// The constructors fail only for invalid options.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil)
		return d
	})
)

// Pack encodes a value as JSON.
func Pack(value any) (Packed, error) {
	text, err := json.Marshal(value)
	return Packed(text).Compressed(), err
}

// Compressed returns p in its smallest form.
func (p Packed) Compressed() Packed {
	if len(p) < minCompressed || p.isCompressed() {
		return p
	}
	return encoder().EncodeAll(p, make([]byte, 0, len(p)/16+minCompressed))
}

func (p Packed) isCompressed() bool { return bytes.HasPrefix(p, []byte(frameStart)) }

// Unpack decodes the JSON into a value.
func (p Packed) Unpack(into any) (err error) {
	if p.isCompressed() {
		if p, err = decoder().DecodeAll(p, nil); err != nil {
			return err
		}
	}
	return json.Unmarshal(p, into)
}
