package armclient

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/tagplane/tagplane/internal/provider"
)

// Error is a refusal by Azure. An operation that failed later has the Status 200.
type Error struct {
	Status  int
	Code    string
	Message string
}

func (e *Error) Error() string {
	code := cmp.Or(e.Code, fmt.Sprintf("%d %s", e.Status, http.StatusText(e.Status)))
	if e.Message == "" {
		return "Azure answered " + code
	}
	return code + ": " + e.Message
}

// HasCode reports whether err is an Error with one of codes.
func HasCode(err error, codes ...string) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, refusal.Code)
}

// Explain turns the SDK's dump of an answer into an Error of one line, marked
// with the kind that providers share. Other errors pass through.
func Explain(err error) error {
	answer, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return err
	}
	refusal := &Error{answer.StatusCode, answer.ErrorCode, message(answer.RawResponse)}
	switch refusal.Code {
	case "ResourceNotFound", "ResourceGroupNotFound", "ParentResourceNotFound", "NotFound":
		return provider.Mark(provider.ErrGone, refusal)
	case "SubscriptionNotFound", "InvalidSubscriptionId":
		return provider.Mark(provider.ErrSetup, refusal)
	case "AnotherOperationInProgress", "RetryableError", "Conflict", "PreconditionFailed":
		return provider.Mark(provider.ErrConflict, refusal)
	}
	// These statuses prove nothing alone: a 404 may come from a proxy, and a 409
	// from a lock or a quota.
	if refusal.Status == http.StatusNotFound || refusal.Status == http.StatusConflict {
		return refusal
	}
	return provider.MarkStatus(refusal.Status, refusal)
}

// message finds Azure's words: in JSON from Resource Manager, in XML from storage.
func message(resp *http.Response) string {
	if resp == nil {
		return ""
	}
	body, _ := runtime.Payload(resp) // without a body the code has to do
	var failure struct {
		Message string
		Error   struct{ Message string }
	}
	if json.Unmarshal(body, &failure) != nil && xml.Unmarshal(body, &failure) != nil {
		return ""
	}
	first, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(failure.Error.Message, failure.Message)), "\n")
	return strings.TrimSpace(first)
}
