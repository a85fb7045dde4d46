package kube

import (
	"context"
	"errors"
	"iter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Query narrows a listing, by selectors. The zero value asks for all of every object.
type Query struct {
	Labels, Fields string
	OnlyMetadata   bool
}

type page[T any] struct {
	Metadata metav1.ListMeta
	Items    []T
}

func pages[T any](ctx context.Context, c *Client, path string, q Query) iter.Seq2[page[T], error] {
	return func(yield func(page[T], error) bool) {
		for next := ""; ; {
			request := c.get(path).Param("limit", "250").Param("continue", next).Param("labelSelector", q.Labels).Param("fieldSelector", q.Fields)
			if q.OnlyMetadata {
				request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
			}
			got, err := send[page[T]](ctx, c, request)
			if err == nil && (got.Metadata.ResourceVersion == "" || next != "" && got.Metadata.Continue == next) {
				err = errors.New("the answer is not a Kubernetes list; is this the API server's address?")
			}
			if next = got.Metadata.Continue; !yield(got, err) || err != nil || next == "" {
				return
			}
		}
	}
}

// Pages yields a collection, and stops after an error.
func Pages[T any](ctx context.Context, c *Client, path string, q Query) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		pages[T](ctx, c, path, q)(func(got page[T], err error) bool { return yield(got.Items, err) })
	}
}

// Each calls visit for every object of a collection, and holds one page at a time.
func Each[T any](ctx context.Context, c *Client, path string, q Query, visit func(*T)) error {
	_, err := Snapshot(ctx, c, path, q, visit)
	return err
}

// Snapshot is Each, and returns the version from which Watch follows the collection.
func Snapshot[T any](ctx context.Context, c *Client, path string, q Query, visit func(*T)) (version string, _ error) {
	for got, err := range pages[T](ctx, c, path, q) {
		if err != nil {
			return "", err
		}
		version = got.Metadata.ResourceVersion
		for i := range got.Items {
			visit(&got.Items[i])
		}
	}
	return version, nil
}
