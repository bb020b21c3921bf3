package oracle

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
)

// A commit is a write of the Rollout by the controller. The API server accepts
// it only against the version that it replaces, so nothing is excused.
type commit struct {
	before, after terms
	now           time.Time
	*past
}

func (c commit) newUpdate() bool {
	return c.before.status.CurrentPodHash != c.after.status.CurrentPodHash || c.before.status.CurrentStepHash != c.after.status.CurrentStepHash
}

// newAttempt reports whether the update starts from its first step.
func (c commit) newAttempt() bool {
	return c.newUpdate() || c.before.status.AbortedAt != nil && c.after.status.AbortedAt == nil
}

func (c commit) keepsCommands() *Violation {
	before, after := c.before.status, c.after.status
	if c.newUpdate() || c.before.promoted() {
		return nil
	}
	// A full promotion beside an acknowledged abort came later.
	aborted := before.Abort && (before.AbortedAt == nil || !before.PromoteFull)
	switch {
	case aborted && (!after.Abort || c.after.promoted()):
		return broken(Commands, "an abort is overwritten")
	case aborted && after.AbortedAt != nil && after.PromoteFull:
		return broken(Commands, "a full promotion outlives the abort that it was seen with")
	case c.after.promoted(), after.Abort && after.AbortedAt != nil && (aborted || before.AbortedAt == nil):
		return nil
	case before.PromoteFull && !after.PromoteFull:
		return broken(Commands, "a full promotion is overwritten")
	case c.after.step() < min(c.before.step(), len(c.after.canary.Steps)) && !c.newAttempt():
		return broken(Commands, "the step goes back from %d to %d", c.before.step(), c.after.step())
	}
	for _, p := range c.pauses {
		planned := p.reason == v1alpha1.PauseReasonCanaryPauseStep || p.reason == v1alpha1.PauseReasonBlueGreenPause
		if planned && p.lifted && p.step == c.after.step() && hasPause(after, p.reason) {
			return broken(Commands, "the pause that a promote ended begins again")
		}
	}
	return nil
}

// keepsGates checks that each gate which the commit passes was open.
func (c commit) keepsGates() *Violation {
	before, after := c.before, c.after
	// A first deployment has no gates.
	if !c.created[before.status.StableRS] || after.status.CurrentPodHash == before.status.StableRS {
		return nil
	}
	if after.status.StableRS != before.status.StableRS && !after.promoted() {
		return broken(Verdicts, "%s becomes stable, and is not the current revision", after.status.StableRS)
	}
	if c.skipsGates() {
		return nil
	}
	if blueGreen := after.spec.Strategy.BlueGreen; blueGreen != nil {
		return c.keepsPreviewGates(blueGreen)
	}
	from, to := before.step(), after.step()
	if c.newAttempt() {
		from = 0
	}
	if after.promoted() {
		to = len(after.canary.Steps)
	}
	for i := from; i < min(to, len(after.canary.Steps)); i++ {
		if violation := c.keepsStep(i, &after.canary.Steps[i]); violation != nil {
			return violation
		}
	}
	return nil
}

func (c commit) keepsStep(i int, step *v1alpha1.CanaryStep) *Violation {
	switch {
	case c.after.spec.Paused:
		return broken(Verdicts, "step %d is passed under spec.paused", i)
	case step.Analysis != nil && !c.evidence(v1alpha1.RolloutTypeStep, i), step.Experiment != nil && !c.evidence(Experiment, i):
		return broken(Verdicts, "step %d is passed on no run of this revision, step and attempt", i)
	case step.Pause == nil || c.promotedAt(i):
		return nil
	}
	if length, err := step.Pause.Length(); err != nil || !c.pausedFor(v1alpha1.PauseReasonCanaryPauseStep, i, length) {
		return broken(Verdicts, "the pause at step %d is passed without a promote, and before its time", i)
	}
	return nil
}

// skipsGates reports a full promotion, or what may be a fast rollback.
func (c commit) skipsGates() bool {
	fast := c.after.spec.RollbackWindow != nil || c.after.spec.Strategy.BlueGreen != nil
	return c.before.status.PromoteFull && !c.newUpdate() || fast && c.promoted[c.after.status.CurrentPodHash]
}

func (c commit) keepsPreviewGates(blueGreen *v1alpha1.BlueGreenStrategy) *Violation {
	approved := c.before.status.BlueGreen.ScaleUpPreviewCheckPoint && !c.newAttempt()
	approves := !approved && (c.after.status.BlueGreen.ScaleUpPreviewCheckPoint || c.after.promoted())
	automatic := ptr.Deref(blueGreen.AutoPromotionEnabled, true) &&
		c.pausedFor(v1alpha1.PauseReasonBlueGreenPause, 0, time.Duration(blueGreen.AutoPromotionSeconds)*time.Second)
	asks := func(analysis *v1alpha1.RolloutAnalysis) bool { return analysis != nil && len(analysis.Templates) > 0 }
	switch {
	case approves && !automatic && !c.promotedAt(0):
		return broken(Verdicts, "the preview is approved without a promote, and before its time")
	case approves && asks(blueGreen.PrePromotionAnalysis) && !c.evidence(v1alpha1.RolloutTypePrePromotion, 0):
		return broken(Verdicts, "the preview is approved on no run of this revision and attempt")
	case c.after.promoted() && asks(blueGreen.PostPromotionAnalysis) && !c.evidence(v1alpha1.RolloutTypePostPromotion, 0):
		return broken(Verdicts, "the promotion ends on no run of this revision and attempt")
	default:
		return nil
	}
}

func (c commit) promotedAt(step int) bool {
	return slices.ContainsFunc(c.pauses, func(p pause) bool { return p.lifted && p.step == step })
}

// pausedFor allows for a status that keeps times to the second.
func (c commit) pausedFor(reason v1alpha1.PauseReason, step int, length time.Duration) bool {
	return length == 0 || slices.ContainsFunc(c.pauses, func(p pause) bool {
		return p.reason == reason && p.step == step && c.now.Sub(p.began.Truncate(time.Second)) >= length
	})
}

// evidence reports whether a gate's run has passed, or a person has overruled
// one that reached no verdict.
func (c commit) evidence(kind string, step int) bool {
	return slices.ContainsFunc(c.runs, func(r run) bool {
		return r.Kind == kind && r.from <= step && step <= r.to && (r.Outcome == Passed || r.Outcome == Doubtful && c.promotedAt(step))
	})
}
