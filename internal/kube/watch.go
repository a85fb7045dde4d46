package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// watchTime is how long the server is asked to keep one watch open.
const watchTime = 10 * time.Minute

// Update is a new state of an object, or its last one.
type Update[T any] struct {
	Object  T
	Deleted bool
}

// Watch calls visit for each change to a collection after a version, until the server ends
// the watch. It returns the version to go on from, or "" if the collection must be listed again.
func Watch[T any, Object interface {
	*T
	metav1.Object
}](ctx context.Context, c *Client, path, version string, visit func(Update[T])) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, watchTime+requestTimeout)
	defer cancel()
	body, err := c.get(path).Param("watch", "true").Param("resourceVersion", version).
		Param("allowWatchBookmarks", "true").Param("timeoutSeconds", fmt.Sprint(watchTime.Seconds())).Stream(ctx)
	if err != nil {
		return afterFailure(version, err)
	}
	defer body.Close()
	for decoder := json.NewDecoder(body); ; {
		var event struct {
			Type   watch.EventType
			Object json.RawMessage
		}
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) {
			return version, nil
		} else if err != nil {
			return version, err
		}
		if event.Type == watch.Error {
			var failure apierrors.StatusError
			_ = json.Unmarshal(event.Object, &failure.ErrStatus) // it is a failure whatever it holds
			return afterFailure("", &failure)
		}
		update := Update[T]{Deleted: event.Type == watch.Deleted}
		if err := json.Unmarshal(event.Object, &update.Object); err != nil {
			return "", err
		}
		if version = Object(&update.Object).GetResourceVersion(); event.Type != watch.Bookmark {
			visit(update)
		}
	}
}

// afterFailure takes it as no error that the server has forgotten a version.
func afterFailure(version string, err error) (string, error) {
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		return "", nil
	}
	return version, err
}
