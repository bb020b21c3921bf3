package controller

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
	"github.com/sluice-rollouts/sluice/internal/kube/feed"
	"github.com/sluice-rollouts/sluice/internal/kube/stored"
)

type informerMaker = func(toolscache.ListerWatcher, runtime.Object, time.Duration, toolscache.Indexers) toolscache.SharedIndexInformer

// informerMaker has the manager's cache take its Rollouts from a feed. It returns
// nil for several namespaces: a maker is not told which one it is asked for.
func (p *process) informerMaker(options cache.Options) (informerMaker, error) {
	if len(options.DefaultNamespaces) > 1 {
		return nil, nil
	}
	httpClient, err := rest.HTTPClientFor(p.config)
	if err != nil {
		return nil, err
	}
	rollouts := feed.Feed{Resource: v1alpha1.GroupVersion.WithResource("rollouts"), Decode: stored.PackRollout}
	if rollouts.Client, err = feed.NewClient(p.config, httpClient); err != nil {
		return nil, err
	}
	for rollouts.Namespace = range options.DefaultNamespaces {
	}
	for kind, by := range options.ByObject {
		if _, isRollout := kind.(*stored.Rollout); isRollout && by.Label != nil {
			rollouts.Selector = by.Label.String()
		}
	}
	return func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		if _, isRollout := kind.(*stored.Rollout); isRollout {
			source = rollouts.ListWatch()
		}
		return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	}, nil
}
