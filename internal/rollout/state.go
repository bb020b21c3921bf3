package rollout

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
	"github.com/sluice-rollouts/sluice/internal/analysis/compose"
	"github.com/sluice-rollouts/sluice/internal/config"
)

// A state is a snapshot as one pass understands it, with the status that the
// pass is deciding.
type state struct {
	*Snapshot
	// Rollout is the snapshot's, resolved. sizeIsImplied is set if the stored one
	// has no replica count.
	Rollout       *v1alpha1.Rollout
	sizeIsImplied bool
	now           time.Time
	strategy      strategy

	revisions revisions
	// current runs the template. stable is nil only until decide has seen a
	// first deployment.
	current, stable *revision
	traffic         traffic
	// broken is the problem of a spec whose template or steps are wrong, or that
	// names something unusable. No update starts or advances then, but the
	// revisions in place still follow scaling and an abort.
	broken error
	// config is nil unless the sources have been weighed.
	config *config.Decision

	// stored is the status that was read, and status the one being decided.
	stored, status *v1alpha1.RolloutStatus
	// began is set if this pass starts an attempt at an update.
	began bool
	// unfinished is set if the status must be stored before the rest of the
	// work can be planned.
	unfinished bool
	// calling is set while a call that goes with the status has had no answer.
	calling bool
	// podsUnknown is set if a restart cannot tell which pods are left.
	podsUnknown bool
	// restarted is set if no pod is left from before a restart that is due.
	restarted bool

	memory Memory
	events []Event
	calls  []Call
	waits  []Wait
	wake   time.Time
}

func newState(snapshot *Snapshot, now time.Time) *state {
	ro := snapshot.Spec.fallbacks.Apply(Resolve(snapshot.Rollout, snapshot.Workload))
	s := &state{
		Snapshot:      snapshot,
		Rollout:       ro,
		sizeIsImplied: snapshot.Rollout.Spec.Replicas == nil,
		now:           now,
		strategy:      strategyOf(ro),
		revisions:     revisionsOf(snapshot),
		stored:        &snapshot.Rollout.Status,
		status:        snapshot.Rollout.Status.DeepCopy(),
		memory:        snapshot.Memory,
	}
	s.stable = s.revisions.find(s.stored.StableRS)
	s.countPods()
	s.observeTraffic()
	s.broken = cmp.Or(snapshot.Spec.flaw, snapshot.workloadProblem(), s.traffic.problem, s.analysisProblem(), snapshot.TemplateError)
	if s.broken == nil {
		s.broken = s.weighConfig()
	}
	s.findCurrent()
	return s
}

func (s *state) analysisProblem() error {
	if problems := compose.CheckRollout(s.Rollout, s.Templates.Lookup); len(problems) > 0 {
		return problems[0]
	}
	return nil
}

func (s *state) findCurrent() {
	hash := s.Spec.Identity.Hash
	if s.broken != nil {
		hash = s.stored.CurrentPodHash
		s.current = s.revisions.find(hash)
	} else {
		s.current = s.revisions.matching(s.Snapshot)
	}
	if s.current == nil {
		s.current = &revision{}
		s.current.Name, s.current.Hash, s.current.Observed = replicaSetName(s.Rollout, hash), hash, true
		s.revisions = append(s.revisions, s.current)
	}
	s.current.ordinal = s.revisions.nextOrdinal(s.current)
}

// promoted reports whether no update is under way.
func (s *state) promoted() bool { return s.current == s.stable }

// A stage names where an update stands. Each has its goal.
type stage int

const (
	// settled: the current revision is the stable one.
	settled stage = iota
	// aborted: the current revision is rejected.
	aborted
	// returning: another revision still has the canary's traffic, which goes
	// back to stable before the current one starts.
	returning
	// gated: steps or approval lie ahead.
	gated
	// finishing: every gate is open, and only pods and traffic are awaited.
	finishing
)

func (s *state) stage() stage {
	switch {
	case s.promoted():
		return settled
	case s.status.Abort:
		return aborted
	case s.trafficIsAstray():
		return returning
	case s.strategy.kind == blueGreen && !s.status.BlueGreen.ScaleUpPreviewCheckPoint, s.step() != nil:
		return gated
	default:
		return finishing
	}
}

// stamp is the present as status stores it.
func (s *state) stamp() metav1.Time { return metav1.NewTime(s.now.Truncate(time.Second)) }

// reached reports whether a time has come, and asks to be woken if it has not.
func (s *state) reached(t time.Time) bool {
	if !s.now.Before(t) {
		return true
	}
	if s.wake.IsZero() || t.Before(s.wake) {
		s.wake = t
	}
	return false
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
