package vsphere

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
)

// transport makes govmomi's requests repeatable, and keeps the words of a
// failure, which govmomi would reduce to a status.
type transport struct {
	next http.RoundTripper
	env  provider.Env
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		defer req.Body.Close()
		var err error
		if body, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
	}
	var resp *http.Response
	err := t.env.Retry(req.Context(), 0, func() (again bool, err error) {
		answer, err := t.next.RoundTrip(withBody(req, body))
		if err != nil || answer.StatusCode < http.StatusBadRequest || isSOAPFault(answer) {
			resp = answer
			return false, err
		}
		// A busy vCenter turns requests away with 503. Those of the other
		// methods have been repeated already.
		busy := answer.StatusCode == http.StatusServiceUnavailable && req.Method == http.MethodPost
		return busy, markStatus(answer, readFailure(answer))
	})
	return resp, err
}

// markStatus takes a 404 for a deletion only from the tagging service. Anywhere
// else it is a wrong address, or a proxy in front of a vCenter that is down.
func markStatus(resp *http.Response, failure *restError) error {
	if resp.StatusCode == http.StatusNotFound && !strings.Contains(resp.Request.URL.Path, "/tagging/") {
		return failure
	}
	return provider.MarkStatus(resp.StatusCode, failure)
}

func withBody(req *http.Request, body []byte) *http.Request {
	req = req.Clone(req.Context())
	req.Body = http.NoBody
	req.ContentLength = int64(len(body))
	if len(body) > 0 {
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	return req
}

func isSOAPFault(resp *http.Response) bool {
	return resp.StatusCode == http.StatusInternalServerError && resp.Request.Header.Get("SOAPAction") != ""
}

// restError is a failure of the REST API. Its kind is a word such as "already_exists".
type restError struct{ status, kind, message string }

func (e *restError) Error() string {
	return strings.TrimSuffix(e.status+": "+cmp.Or(e.message, e.kind), ": ")
}

func readFailure(resp *http.Response) *restError {
	defer resp.Body.Close()
	var body struct {
		Type  string
		Value struct {
			Messages []struct {
				Text string `json:"default_message"`
			}
		}
	}
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<16)).Decode(&body) // a proxy's page has no details
	var texts []string
	for _, message := range body.Value.Messages {
		texts = append(texts, message.Text)
	}
	return &restError{resp.Status, strings.TrimPrefix(body.Type, "com.vmware.vapi.std.errors."), strings.Join(texts, " ")}
}

func alreadyExists(err error) bool {
	failure, ok := errors.AsType[*restError](err)
	return ok && failure.kind == "already_exists"
}

// vimFault finds the fault in a failed call or task, however it was wrapped.
func vimFault(err error) (found types.BaseMethodFault) {
	if err != nil {
		fault.In(err, func(f types.BaseMethodFault, _ string, _ []types.LocalizableMessage) bool {
			found = f
			return true
		})
	}
	return found
}

func isFault[F any](err error) bool {
	_, ok := vimFault(err).(F)
	return ok
}

// classify gives an error of govmomi its kind.
func classify(err error) error {
	switch f := vimFault(err).(type) {
	case *types.NotAuthenticated, *types.InvalidLogin:
		return provider.Mark(provider.ErrUnauthenticated, err)
	case *types.NoPermission:
		return provider.Mark(provider.ErrDenied, fmt.Errorf("%w (the privilege %s is missing)", err, f.PrivilegeId))
	case *types.ManagedObjectNotFound:
		return provider.Mark(provider.ErrGone, err)
	case *types.TaskInProgress, *types.ConcurrentAccess, *types.MethodDisabled, *types.FileLocked, *types.ResourceInUse:
		return provider.Mark(provider.ErrNotYet, err)
	case *types.InvalidArgument, *types.InvalidName, *types.NotSupported, types.BaseCustomizationFault, types.BaseVmConfigFault:
		return provider.Mark(provider.ErrRefused, err)
	}
	return err
}

// brief drops the request's address from a failure of the REST API, and says what was being done.
func brief(doing string, err error) error {
	if err == nil {
		return nil
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	return fmt.Errorf("%s: %w", doing, err)
}
