package rollout

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
)

// trackDuration times the attempt, and the part of it spent waiting for a person.
func (s *state) trackDuration(waitsForPerson bool) {
	d := s.status.Duration
	switch {
	case d == nil || d.FinishedAt != nil:
	case s.promoted() && s.current.exists && s.current.Have() >= s.strategy.Replicas:
		s.finishDuration(ptr.Deref(d.CompletionStatus, v1alpha1.CompletionPromoted))
	case !waitsForPerson:
		s.endManualPause(d)
	case d.ManualPauseStartedAt == nil:
		d.ManualPauseStartedAt = new(s.stamp())
	}
}

func (s *state) finishDuration(completion v1alpha1.CompletionStatus) {
	d := s.status.Duration
	if d == nil || d.FinishedAt != nil {
		return
	}
	s.endManualPause(d)
	d.FinishedAt, d.CompletionStatus = new(s.stamp()), &completion
	d.TotalManualPauseDurationSeconds = new(ptr.Deref(d.TotalManualPauseDurationSeconds, 0))
}

func (s *state) endManualPause(d *v1alpha1.RolloutDuration) {
	if d.ManualPauseStartedAt == nil {
		return
	}
	waited := int64(s.stamp().Sub(d.ManualPauseStartedAt.Time) / time.Second)
	d.TotalManualPauseDurationSeconds = new(ptr.Deref(d.TotalManualPauseDurationSeconds, 0) + max(0, waited))
	d.ManualPauseStartedAt = nil
}
