package source

import (
	"bufio"
	"bytes"
	"io"

	"golang.org/x/text/transform"
)

// Lines is Decode for input that is answered as it arrives: it yields each line
// as soon as it ends, without waiting for what follows. A line of more than
// longest bytes is bufio.ErrTooLong. Checking that a line is UTF-8 is left to
// the caller.
func Lines(r io.Reader, longest int) *bufio.Scanner {
	const bufferSize = 64 << 10
	scanner := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(r, bufferSize), toUTF8()))
	scanner.Buffer(make([]byte, min(bufferSize, longest)), longest)
	afterReturn := false
	scanner.Split(func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		if afterReturn && len(data) > 0 && data[0] == '\n' {
			advance = 1
			data = data[1:]
		}
		line, _, ended := bytes.Cut(data, []byte("\n"))
		line, _, returned := bytes.Cut(line, []byte("\r"))
		switch {
		case ended || returned:
			advance++
		case !atEOF || len(line) == 0:
			return 0, nil, nil
		}
		afterReturn = returned
		// Files that were joined with cat each bring their own mark.
		return advance + len(line), bytes.TrimPrefix(line, []byte(byteOrderMark)), nil
	})
	return scanner
}
