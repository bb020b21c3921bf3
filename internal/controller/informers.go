package controller

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	typedappsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
	"github.com/sluice-rollouts/sluice/internal/kube/feed"
	"github.com/sluice-rollouts/sluice/internal/kube/stored"
	"github.com/sluice-rollouts/sluice/internal/kube/trim"
)

type informerMaker = func(toolscache.ListerWatcher, runtime.Object, time.Duration, toolscache.Indexers) toolscache.SharedIndexInformer

// informerMaker gives the manager's cache cheaper sources of its two busy kinds. It
// returns nil for several namespaces: a maker is not told which one it is asked for.
func (p *process) informerMaker(options cache.Options) (informerMaker, error) {
	if len(options.DefaultNamespaces) > 1 {
		return nil, nil
	}
	var namespace string
	for namespace = range options.DefaultNamespaces {
	}
	httpClient, err := rest.HTTPClientFor(p.config)
	if err != nil {
		return nil, err
	}
	rollouts := feed.Feed{
		Resource: v1alpha1.GroupVersion.WithResource("rollouts"), Decode: stored.PackRollout,
		Namespace: namespace, Selector: selectorOf[*stored.Rollout](options),
	}
	if rollouts.Client, err = feed.NewClient(p.config, httpClient); err != nil {
		return nil, err
	}
	trimmed, err := trim.ReplicaSets(p.config, httpClient)
	if err != nil {
		return nil, err
	}
	return func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		switch kind.(type) {
		case *stored.Rollout:
			source = rollouts.ListWatch()
		case *appsv1.ReplicaSet:
			source = listWatchOf(trimmed.ReplicaSets(namespace), selectorOf[*appsv1.ReplicaSet](options))
		}
		return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	}, nil
}

// selectorOf returns the label selector that a cache has for a kind, if any.
func selectorOf[T runtime.Object](options cache.Options) string {
	for kind, by := range options.ByObject {
		if _, found := kind.(T); found && by.Label != nil {
			return by.Label.String()
		}
	}
	return ""
}

func listWatchOf(replicaSets typedappsv1.ReplicaSetInterface, selector string) *toolscache.ListWatch {
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = selector
			return replicaSets.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return replicaSets.Watch(ctx, options)
		},
	}
}
