package rollout

import (
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
	"github.com/sluice-rollouts/sluice/internal/capacity"
	"github.com/sluice-rollouts/sluice/internal/validate"
)

const (
	defaultScaleDownDelaySeconds = 30
	defaultLimitPercent          = 25
)

// A strategy is the spec's strategy with its defaults applied.
type strategy struct {
	kind strategyKind
	capacity.Limits
	maxWeight int32
	// limitsSurge is set if a routed canary keeps under the ceiling of its limits.
	limitsSurge bool

	// canary and blueGreen are never nil; the one not in use is empty.
	canary    *v1alpha1.CanaryStrategy
	blueGreen *v1alpha1.BlueGreenStrategy

	scaleDownDelay time.Duration
	// abortDelay is nil if the user did not set it.
	abortDelay    *int32
	revisionLimit *int32
}

type strategyKind int

const (
	// pooled is a canary without a router: pod counts set the traffic shares.
	pooled strategyKind = iota
	routed
	blueGreen
)

var (
	noCanary    v1alpha1.CanaryStrategy
	noBlueGreen v1alpha1.BlueGreenStrategy
)

func strategyOf(ro *v1alpha1.Rollout) strategy {
	spec := &ro.Spec
	s := strategy{canary: &noCanary, blueGreen: &noBlueGreen, maxWeight: spec.MaxTrafficWeight()}
	var surge, unavailable *intstr.IntOrString
	var delay *int32
	if canary := spec.Strategy.Canary; canary != nil {
		s.canary, surge, unavailable = canary, canary.MaxSurge, canary.MaxUnavailable
		delay, s.abortDelay, s.revisionLimit = canary.ScaleDownDelaySeconds, canary.AbortScaleDownDelaySeconds, canary.ScaleDownDelayRevisionLimit
		if canary.TrafficRouting != nil {
			s.kind = routed
		}
	} else {
		bg := spec.Strategy.BlueGreen
		s.kind, s.blueGreen, unavailable = blueGreen, bg, bg.MaxUnavailable
		delay, s.abortDelay, s.revisionLimit = bg.ScaleDownDelaySeconds, bg.AbortScaleDownDelaySeconds, bg.ScaleDownDelayRevisionLimit
	}
	s.Limits = limitsOf(spec.DesiredReplicas(), surge, unavailable)
	if s.kind == routed && ro.Annotations[v1alpha1.AnnotationLimitSurge] == "true" {
		s.limitSurge()
	}
	if !s.dynamic() {
		s.scaleDownDelay = seconds(ptr.Deref(delay, defaultScaleDownDelaySeconds))
	}
	return s
}

// limitSurge makes each side shrink as its traffic leaves, with no delay. Both
// sides round their pods up, so with less room than this neither could move.
func (s *strategy) limitSurge() {
	least := max(capacity.Need(s.Replicas, 1, s.maxWeight), ptr.Deref(s.canary.MinPodsPerReplicaSet, 0)) + 1
	s.limitsSurge, s.MaxSurge, s.abortDelay = true, max(s.MaxSurge, least), nil
}

func (s *strategy) dynamic() bool { return s.canary.DynamicStableScale || s.limitsSurge }

// limitsOf rounds the surge up and the unavailability down. If both come to
// nothing no update could start, so one pod may be unavailable.
func limitsOf(replicas int32, surge, unavailable *intstr.IntOrString) capacity.Limits {
	const roundUp, roundDown = 99, 0
	limits := capacity.Limits{
		Replicas:       replicas,
		MaxSurge:       podsOf(surge, replicas, roundUp),
		MaxUnavailable: podsOf(unavailable, replicas, roundDown),
	}
	if limits.MaxSurge == 0 && limits.MaxUnavailable == 0 {
		limits.MaxUnavailable = 1
	}
	limits.MaxUnavailable = min(limits.MaxUnavailable, replicas)
	return limits
}

func podsOf(limit *intstr.IntOrString, replicas int32, rounding int64) int32 {
	// More than this limits nothing, and sums of it still fit an int32.
	const boundless = 1 << 29
	percent := int64(defaultLimitPercent)
	if limit != nil {
		if limit.Type == intstr.Int {
			return min(limit.IntVal, boundless)
		}
		percent, _ = validate.AmountOf(limit)
	}
	return int32(min((int64(replicas)*percent+rounding)/100, boundless))
}

// podsFor returns the size of a routed revision that is to carry a weight.
func (s *strategy) podsFor(weight int32) int32 {
	pods := capacity.Need(s.Replicas, min(weight, s.maxWeight), s.maxWeight)
	if pods == 0 {
		return 0
	}
	return max(pods, min(ptr.Deref(s.canary.MinPodsPerReplicaSet, 0), s.Replicas))
}

// enough returns how many of a canary's pods must be available for the update
// to move on: all of them, unless replicaProgressThreshold says fewer.
func (s *strategy) enough(size int32) int32 {
	threshold := s.canary.ReplicaProgressThreshold
	if threshold == nil || threshold.Value < 0 {
		return size
	}
	pods := threshold.Value
	if threshold.Type == v1alpha1.ProgressTypePercent {
		pods = capacity.Need(size, min(threshold.Value, 100), 100)
	}
	return min(size, max(1, pods))
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
