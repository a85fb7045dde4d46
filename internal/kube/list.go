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

// Pages yields a collection, and stops after an error.
func Pages[T any](ctx context.Context, c *Client, path string, q Query) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		for next := ""; ; {
			request := c.get(path).Param("limit", "250").Param("continue", next).Param("labelSelector", q.Labels).Param("fieldSelector", q.Fields)
			if q.OnlyMetadata {
				request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
			}
			page, err := send[struct {
				Metadata metav1.ListMeta
				Items    []T
			}](ctx, request)
			if err == nil && (page.Metadata.ResourceVersion == "" || next != "" && page.Metadata.Continue == next) {
				err = errors.New("the answer is not a Kubernetes list; is this the API server's address?")
			}
			if next = page.Metadata.Continue; !yield(page.Items, err) || err != nil || next == "" {
				return
			}
		}
	}
}

// Each calls visit for every object of a collection, and holds one page at a time.
func Each[T any](ctx context.Context, c *Client, path string, q Query, visit func(*T)) error {
	for page, err := range Pages[T](ctx, c, path, q) {
		if err != nil {
			return err
		}
		for i := range page {
			visit(&page[i])
		}
	}
	return nil
}
