package v1alpha1

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	defaultReplicas             = 1
	defaultMaxTrafficWeight     = 100
	defaultRevisionHistoryLimit = 10
	defaultProgressDeadline     = 10 * time.Minute
)

// DesiredReplicas returns spec.replicas, or 1 when it is unset.
func (s *RolloutSpec) DesiredReplicas() int32 {
	if s.Replicas == nil {
		return defaultReplicas
	}
	return *s.Replicas
}

// Steps returns the canary steps. A blue-green Rollout has none.
func (s *RolloutSpec) Steps() []CanaryStep {
	if s.Strategy.Canary == nil {
		return nil
	}
	return s.Strategy.Canary.Steps
}

// MaxTrafficWeight returns the weight that stands for all traffic: 100, unless
// the traffic routing sets another.
func (s *RolloutSpec) MaxTrafficWeight() int32 {
	canary := s.Strategy.Canary
	if canary == nil || canary.TrafficRouting == nil || canary.TrafficRouting.MaxTrafficWeight == nil {
		return defaultMaxTrafficWeight
	}
	return *canary.TrafficRouting.MaxTrafficWeight
}

// ProgressDeadline returns spec.progressDeadlineSeconds, or ten minutes when it
// is unset.
func (s *RolloutSpec) ProgressDeadline() time.Duration {
	if s.ProgressDeadlineSeconds == nil {
		return defaultProgressDeadline
	}
	return time.Duration(*s.ProgressDeadlineSeconds) * time.Second
}

// Condition returns the condition of the given type, or nil. The result points
// into s.Conditions.
func (s *RolloutStatus) Condition(conditionType RolloutConditionType) *RolloutCondition {
	for i := range s.Conditions {
		if s.Conditions[i].Type == conditionType {
			return &s.Conditions[i]
		}
	}
	return nil
}

// Length returns how long a timed pause lasts, cut to whole seconds. A number,
// quoted or not, counts seconds; any other string is a Go duration. A pause
// without a duration has no length, and is an error.
func (p *RolloutPause) Length() (time.Duration, error) {
	if p.Duration == nil {
		return 0, errors.New("the pause has no duration")
	}
	if p.Duration.Type == intstr.Int {
		return time.Duration(p.Duration.IntVal) * time.Second, nil
	}
	text := p.Duration.StrVal
	if seconds, err := strconv.ParseInt(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, nil
	}
	length, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%q is neither a number of seconds nor a duration such as 5m", text)
	}
	return length.Truncate(time.Second), nil
}

// DurationString is a Go duration such as "30s" or "1h30m". It needs a unit.
type DurationString string

// Duration parses d. The empty string is an error, like any other non-duration.
func (d DurationString) Duration() (time.Duration, error) {
	return time.ParseDuration(string(d))
}

// HistoryLimit returns how many old revisions are kept: 10 unless set.
func (s *RolloutSpec) HistoryLimit() int32 {
	if s.RevisionHistoryLimit == nil {
		return defaultRevisionHistoryLimit
	}
	return *s.RevisionHistoryLimit
}
