package source

import (
	"bufio"
	"io"

	"golang.org/x/text/transform"
)

// DecodeStream is Decode for input that is answered as it arrives. It leaves
// checking that the text is UTF-8 to the caller.
func DecodeStream(r io.Reader) *bufio.Reader {
	const bufferSize = 64 << 10
	buffered := bufio.NewReaderSize(r, bufferSize)
	// An error here comes back from the caller's first read.
	start, _ := buffered.Peek(2)
	if utf16 := utf16Decoder(start); utf16 != nil {
		return bufio.NewReaderSize(transform.NewReader(buffered, utf16), bufferSize)
	}
	if string(start) == byteOrderMark[:2] {
		if start, _ = buffered.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
			_, _ = buffered.Discard(len(byteOrderMark))
		}
	}
	return buffered
}
