package rollout

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
)

// recordedStep is the status's index. While the spec is broken, the steps that it
// counts may be others than the spec's.
func (s *state) recordedStep() int { return int(ptr.Deref(s.status.CurrentStepIndex, 0)) }

// stepIndex is in range whatever a client wrote.
func (s *state) stepIndex() int { return max(0, min(s.recordedStep(), len(s.Rollout.Spec.Steps()))) }

func (s *state) setStep(index int) {
	s.status.CurrentStepIndex = nil
	if len(s.Rollout.Spec.Steps()) > 0 {
		s.status.CurrentStepIndex = new(int32(index))
	}
}

// step returns the step under way, or nil if none is left.
func (s *state) step() *v1alpha1.CanaryStep {
	if steps := s.Rollout.Spec.Steps(); s.stepIndex() < len(steps) {
		return &steps[s.stepIndex()]
	}
	return nil
}

// stepsInForce returns the steps up to and including the one under way.
func (s *state) stepsInForce() []v1alpha1.CanaryStep {
	steps := s.Rollout.Spec.Steps()
	return steps[:min(s.stepIndex()+1, len(steps))]
}

func (s *state) skipSteps(cause string) {
	if s.step() != nil {
		s.setStep(len(s.Rollout.Spec.Steps()))
		s.emit(normal(EventSkipSteps, "%s", cause))
	}
}

func (s *state) passSteps() {
	for s.stage() == gated && s.stepIsComplete() {
		s.emit(normal(EventStepCompleted, "Rollout step %d/%d completed (%s)", s.stepIndex()+1, len(s.Rollout.Spec.Steps()), DescribeStep(s.step())))
		s.setStep(s.stepIndex() + 1)
		s.endPauses()
		s.status.Canary.CurrentStepAnalysisRunStatus, s.status.Canary.CurrentExperiment = nil, ""
	}
}

// stepIsComplete starts whatever the step waits for, and reports whether that
// is over. A step that sets several things is complete when all are in effect.
func (s *state) stepIsComplete() bool {
	step := s.step()
	if movesPods(step) && !s.goalIsReached(s.goal()) {
		return false
	}
	if (step.SetHeaderRoute != nil || step.SetMirrorRoute != nil) && !s.routesAreApplied(s.goal()) {
		return false
	}
	return (step.Plugin == nil || s.pluginHasPassed(step.Plugin)) &&
		(step.Experiment == nil || s.experimentHasPassed()) &&
		s.analysisHasPassed(s.stepInquiry()) &&
		(step.Pause == nil || s.pauseIsOver(s.stepPause()))
}

func movesPods(step *v1alpha1.CanaryStep) bool {
	return step.SetWeight != nil || step.SetCanaryScale != nil
}

func (s *state) goalIsReached(g *goal) bool {
	if !s.current.exists || !s.hasSize(s.current, g) || s.current.Have() < s.strategy.enough(g.of(s.current).size) {
		return false
	}
	if s.strategy.kind == routed {
		return s.weightIsApplied(g)
	}
	// Without a router the other pods set the canary's share.
	return s.hasSize(s.stable, g) && s.stable.Pods <= s.stable.Size &&
		s.old().sum(func(r *revision) int32 { return r.Available }) == 0
}

// hasSize allows for the pod that a restart may add.
func (s *state) hasSize(r *revision, g *goal) bool {
	extra := r.Size - g.of(r).size
	return extra == 0 || extra == 1 && s.restartIsDue()
}

func (s *state) weightIsApplied(g *goal) bool {
	return s.traffic.isSure() && !slices.ContainsFunc(s.traffic.routers, func(r *router) bool {
		return r.low != g.weight || r.high != g.weight || g.weight > 0 && r.canary.Hash != s.current.Hash
	})
}

// routesAreApplied reports whether the routers have the goal's header and
// mirror routes. Those wait for a canary pod, so they cannot hold up a step
// that comes before any is requested.
func (s *state) routesAreApplied(g *goal) bool {
	if g.of(s.current).size == 0 {
		return true
	}
	return s.current.Have() > 0 && s.traffic.isSure() && !slices.ContainsFunc(s.traffic.routers, func(r *router) bool {
		routing := r.routing()
		routing.Headers, routing.Mirrors = g.headers, g.mirrors
		if r.Router == nil {
			return !s.pluginsHaveRoutes(routing)
		}
		changes, err := r.Edit(s.Routes, routing)
		return err != nil || len(changes) > 0
	})
}

// DescribeStep names a step for people.
func DescribeStep(step *v1alpha1.CanaryStep) string {
	switch scale := step.SetCanaryScale; {
	case step.SetWeight != nil:
		return fmt.Sprintf("setWeight: %d", *step.SetWeight)
	case step.Pause != nil && step.Pause.Duration != nil:
		return "pause: " + step.Pause.Duration.String()
	case step.Pause != nil:
		return "pause"
	case step.Experiment != nil:
		return "experiment"
	case step.Analysis != nil:
		return "analysis"
	case scale != nil && scale.MatchTrafficWeight:
		return "setCanaryScale{matchTrafficWeight: true}"
	case scale != nil && scale.Replicas != nil:
		return fmt.Sprintf("setCanaryScale{replicas: %d}", *scale.Replicas)
	case scale != nil:
		return fmt.Sprintf("setCanaryScale{weight: %d}", ptr.Deref(scale.Weight, 0))
	case step.SetHeaderRoute != nil:
		return "setHeaderRoute: " + step.SetHeaderRoute.Name
	case step.SetMirrorRoute != nil:
		return "setMirrorRoute: " + step.SetMirrorRoute.Name
	default:
		return "plugin: " + step.Plugin.Name
	}
}
