package rollout

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
	"github.com/sluice-rollouts/sluice/internal/analysis"
)

// decide works out what the status commits the Rollout to.
func (s *state) decide() {
	if s.broken == nil {
		s.acceptSpec()
	}
	s.obeyCommands()
	s.hearRuns()
	s.hearExperiment()
	s.failFast()
	if s.broken == nil {
		s.advance()
	}
	s.finishRestart()
	s.watchDeadline()
	s.closePluginSteps()
}

// acceptSpec starts an update if the template or the steps have changed.
func (s *state) acceptSpec() {
	if s.stored.CurrentPodHash == "" {
		s.emit(normal(EventAdded, "Rollout resource added to informer: %s/%s", s.Rollout.Namespace, s.Rollout.Name))
	}
	if s.nameIsTaken() {
		s.status.CollisionCount = new(ptr.Deref(s.status.CollisionCount, 0) + 1)
		s.unfinished = true
	}
	newTemplate := s.stored.CurrentPodHash != s.current.Hash
	newSteps := s.stored.CurrentStepHash != s.Spec.stepHash && s.stored.CurrentStepHash != s.Spec.legacyStepHash
	s.status.CurrentPodHash = s.current.Hash
	if newSteps {
		s.status.CurrentStepHash = s.Spec.stepHash
	}
	if s.stored.StableRS == s.current.Hash {
		// The stable ReplicaSet may be yet to be created, or have been deleted.
		s.stable = s.current
	}
	if newTemplate && !s.promoted() && !s.memory.evicted {
		// The update replaces every pod, which is all that a restart asks. Only a
		// pending restart would tell our successor that a report counts an evicted pod.
		s.status.RestartedAt = s.Rollout.Spec.RestartAt
	}
	if newTemplate || newSteps && !s.promoted() {
		s.beginAttempt()
	}
	switch {
	case s.stable == nil:
		if s.strategy.kind != blueGreen {
			s.emit(s.notCompleted())
		}
		s.promote("Initial deploy", v1alpha1.CompletionPromoted)
	case s.promoted() && newTemplate:
		s.skipSteps("Rollback to stable ReplicaSets")
		s.status.Duration.CompletionStatus = new(v1alpha1.CompletionFastRolledBack)
	}
}

// nameIsTaken reports whether another's ReplicaSet has the name that the
// current revision is to be created under.
func (s *state) nameIsTaken() bool {
	return !s.current.exists && slices.ContainsFunc(s.ReplicaSets, func(rs *ReplicaSet) bool { return rs.Name == s.current.Name })
}

// beginAttempt starts the update afresh. Nothing that opened or closed a gate
// of an earlier attempt outlives it.
func (s *state) beginAttempt() {
	s.began = true
	s.memory.attempts++
	s.endPauses()
	s.closeGates()
	s.forgetRuns(nil)
	s.status.Canary.StepPluginStatuses = nil
	s.status.Abort, s.status.AbortedAt = false, nil
	s.status.Duration = &v1alpha1.RolloutDuration{RolloutStartedAt: new(s.stamp())}
}

func (s *state) closeGates() {
	s.status.PauseConditions, s.status.ControllerPause = nil, false
	s.status.PromoteFull = false
	s.status.BlueGreen.ScaleUpPreviewCheckPoint = false
	s.setStep(0)
}

// obeyCommands acts on what clients wrote to the status. An abort is
// acknowledged by abortedAt, which also clears any full promotion; so a full
// promotion beside an acknowledged abort came later, and wins.
func (s *state) obeyCommands() {
	status := s.status
	acknowledged := status.AbortedAt != nil
	switch {
	case s.promoted():
		s.closeGates()
		s.forgetRuns(nil)
		status.Abort, status.AbortedAt = false, nil
		s.setStep(len(s.Rollout.Spec.Steps()))
	case status.Abort && !acknowledged:
		s.abort("")
	case s.broken != nil:
	case status.Abort && !status.PromoteFull:
		s.closeGates()
	case acknowledged:
		promoteFull := status.PromoteFull
		s.beginAttempt()
		status.PromoteFull = promoteFull
	default:
		s.setStep(s.stepIndex())
		s.dropStrayPause()
	}
}

func (s *state) abort(cause string) {
	if s.status.AbortedAt != nil {
		// This attempt is over. A retry that waits for a broken reference is a new one.
		return
	}
	message := "Rollout aborted update to " + s.current.String()
	if cause != "" {
		message += ": " + cause
	}
	s.closeGates()
	// A run that failed stays named, as the cause.
	s.forgetRuns(func(ref *v1alpha1.RunRef) bool { return analysis.EndedBadly(ref.Status) })
	s.status.Abort, s.status.AbortedAt = true, new(s.stamp())
	s.setProgressing(false, v1alpha1.ReasonRolloutAborted, message)
	s.finishDuration(v1alpha1.CompletionAborted)
	s.emit(warning(EventAborted, "%s", message))
}

// advance passes every gate that is open, and promotes at the end.
func (s *state) advance() {
	if s.promoted() || s.status.Abort || s.Rollout.Spec.Paused {
		return
	}
	if shortcut := s.shortcut(); shortcut != "" {
		s.endPauses()
		s.skipSteps(shortcut)
		s.forgetRuns(nil)
		s.status.BlueGreen.ScaleUpPreviewCheckPoint = s.strategy.kind == blueGreen
	}
	if s.inDoubt() || s.backgroundRunIsMissing() {
		return
	}
	if s.strategy.kind == blueGreen {
		s.passPreview()
	} else {
		s.passSteps()
	}
	if s.stage() == finishing && s.readyToPromote() {
		s.promote(s.promotionCause(), s.completion())
	}
	s.startBackgroundAnalysis()
}

// shortcut returns why the update skips its gates, or "" if it does not.
func (s *state) shortcut() string {
	switch {
	case s.status.PromoteFull:
		return "Full promotion requested"
	case !s.isRollback() || !s.wasPromoted(s.current):
		return ""
	case s.insideRollbackWindow():
		return "Rollback within window"
	case s.strategy.kind == blueGreen && !s.reached(s.current.scaleDownDeadline()):
		return "Rollback to '" + s.current.Name + "' within scaleDownDelay"
	default:
		return ""
	}
}

// isRollback reports whether the current revision was created before stable.
// Creation times are whole seconds, so within one it takes a past promotion to
// tell.
func (s *state) isRollback() bool {
	if !s.current.exists || s.promoted() {
		return false
	}
	order := s.current.Created.Compare(s.stable.Created)
	return order < 0 || order == 0 && s.wasPromoted(s.current)
}

func (s *state) insideRollbackWindow() bool {
	window := s.Rollout.Spec.RollbackWindow
	if window == nil {
		return false
	}
	between := s.revisions.sum(func(r *revision) int32 {
		if r.Created.After(s.current.Created) && r.Created.Before(s.stable.Created) {
			return 1
		}
		return 0
	})
	return between < window.Revisions
}
