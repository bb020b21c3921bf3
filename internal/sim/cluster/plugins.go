package cluster

import (
	"cmp"
	"slices"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
	"github.com/sluice-rollouts/sluice/internal/rollout"
	"github.com/sluice-rollouts/sluice/internal/route"
)

// Call stands in for plugins and AWS: a step succeeds, and routing is applied as asked.
func (s store) Call(_ *v1alpha1.Rollout, request rollout.Request, done func(rollout.Answer)) {
	life := s.life
	if life.Err() != nil {
		return
	}
	answer := rollout.Answer{Step: rollout.StepOutcome{Phase: v1alpha1.StepPluginPhaseSuccessful}}
	switch asked := request.(type) {
	case rollout.VerifyWeights:
		answer = s.askAWS(asked)
	case rollout.RouteByPlugin:
		if slices.Contains(s.refused, routeWatch) {
			answer.Err = errRefused
			break
		}
		w := s.beginJudging(s.unseen)
		s.tick++
		s.routeByPlugin(asked.Plugin, asked.Routing, true)
		s.judge(w, s.unseen)
		s.tell(Happening{Target: rollout.Target{Kind: route.Kind{Kind: "Plugin"}}, Ours: true})
	}
	s.calls++
	s.after(reaction, func() {
		if s.calls--; life.Err() == nil {
			done(answer)
			s.wake()
		}
	})
}

func (c *Cluster) routeByPlugin(plugin string, routing route.Routing, ours bool) {
	split := route.Split{Stable: c.backends.MaxWeight - routing.Canary, Canary: routing.Canary, Experiments: routing.Experiments}
	for _, share := range routing.Experiments {
		split.Stable -= share.Weight
	}
	reading := route.Reading{Splits: []route.Split{split}, ManagedRoutes: len(routing.Headers)+len(routing.Mirrors) > 0}
	if cmp.Or(c.backends.Stable, c.backends.Canary) == "" {
		reading.Subsets = &routing.Subsets
	}
	c.state("plugin "+plugin, reading, ours)
}

// recordedShare is the share under a trafficRouting that names no router, and so
// leaves the weights in the status for another system to follow.
func (c *Cluster) recordedShare(rs *replicaSet) (share float64) {
	status := &c.Rollout().Status
	if status.Canary.Weights == nil {
		return 0
	}
	for _, to := range [...]v1alpha1.WeightDestination{status.Canary.Weights.Stable, status.Canary.Weights.Canary} {
		if to.PodTemplateHash == rs.hash {
			share += float64(to.Weight) / float64(c.backends.MaxWeight)
		}
	}
	return share
}
