package aws

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/tagplane/tagplane/internal/provider"
)

// apiError is an answer of AWS without the SDK's layers of words around it.
type apiError struct {
	operation, code, message string
}

func (e *apiError) Error() string { return fmt.Sprintf("%s: %s: %s", e.operation, e.code, e.message) }

func hasCode(err error, code string) bool {
	answer, ok := errors.AsType[*apiError](err)
	return ok && answer.code == code
}

// classify gives an error of the SDK its kind.
func classify(err error) error {
	answer, answered := errors.AsType[smithy.APIError](err)
	operation, named := errors.AsType[*smithy.OperationError](err)
	if !answered || !named {
		return err
	}
	// An authorization failure ends in a kilobyte that only STS can decode.
	message, _, _ := strings.Cut(answer.ErrorMessage(), " Encoded authorization failure message")
	short := &apiError{operation.Operation(), answer.ErrorCode(), message}
	if kind := kindOf(short.code); kind != nil {
		return provider.Mark(kind, short)
	}
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.HTTPStatusCode() == http.StatusBadRequest {
		return provider.Mark(provider.ErrRefused, short)
	}
	return short
}

func kindOf(code string) error {
	if _, throttled := retry.DefaultThrottleErrorCodes[code]; throttled {
		return provider.ErrThrottled
	}
	switch code {
	case "UnauthorizedOperation", "AccessDenied", "AccessDeniedException":
		return provider.ErrDenied
	case "AuthFailure", "InvalidClientTokenId", "SignatureDoesNotMatch", "ExpiredToken", "RequestExpired":
		return provider.ErrUnauthenticated
	case "IncorrectState", "IncorrectInstanceState", "VolumeInUse", "ConcurrentTagAccess", "ResourceContention":
		return provider.ErrNotYet
	}
	if strings.HasSuffix(code, "NotFound") {
		return provider.ErrGone
	}
	return nil
}

// rekind replaces a NotFound where it does not mean that our resource is gone.
func rekind(err, kind error) error {
	if answer, ok := errors.AsType[*apiError](err); ok && errors.Is(err, provider.ErrGone) {
		return provider.Mark(kind, answer)
	}
	return err
}
