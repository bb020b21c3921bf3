// Package oracle judges a controller by the promises that Sluice makes. It is
// told what is true of a cluster, and works from the promises' own wording: it
// imports nothing of the planner or the guard.
//
// No controller can act on a change that its watches have yet to deliver. Such
// a change counts as made just after the write that is being judged, so a write
// breaks a promise only if it does so with and without each of those changes.
package oracle

import (
	"cmp"
	"fmt"
	"time"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
)

// A Promise is one of those that the oracle checks.
type Promise string

// The promises. Crash has no check of its own: it is these, under faults.
const (
	Capacity Promise = "Capacity"
	Pool     Promise = "Pool"
	Exposure Promise = "Exposure"
	Commands Promise = "Commands"
	Verdicts Promise = "Verdicts"
	Progress Promise = "Progress"
	Candour  Promise = "Candour"
)

// A Violation is a broken promise.
type Violation struct {
	Promise Promise
	Detail  string
	format  string
}

func (v *Violation) Error() string { return string(v.Promise) + ": " + v.Detail }

// Kind is the same for violations that differ only in names and numbers.
func (v *Violation) Kind() string { return string(v.Promise) + ": " + v.format }

// Stall returns a violation of Progress that only the passing of time shows.
func Stall(detail string) *Violation {
	return &Violation{Promise: Progress, Detail: detail, format: detail}
}

func broken(promise Promise, format string, args ...any) *Violation {
	return &Violation{Promise: promise, Detail: fmt.Sprintf(format, args...), format: format}
}

// A Tick orders the changes of a cluster, of which many can share one time.
type Tick int64

// A Change says when something was stored, and by whom.
type Change struct {
	At   time.Time
	Tick Tick
	// Ours is set if the controller made it.
	Ours bool
}

// A Revision is the truth about one ReplicaSet.
type Revision struct {
	Hash string
	Size int32
	// Available counts the pods that serve, and Reported those that the
	// ReplicaSet's status says do.
	Available, Reported int32
	// Lost counts pods that died too lately for the controller to know.
	Lost int32
	// Since is when it last grew from nothing.
	Since Tick
	// GainedAt is when it was last shown to have more pods than ever at this size.
	GainedAt time.Time
}

// fewest and most bound the pods that a controller may rightly count on.
func (r Revision) fewest() int32 { return min(r.Size, r.Available, r.Reported) }
func (r Revision) most() int32   { return min(r.Size, r.Available+r.Lost) }

func find(revisions []Revision, hash string) Revision {
	for _, r := range revisions {
		if r.Hash == hash {
			return r
		}
	}
	return Revision{Hash: hash}
}

// A Write is one of the controller's, which the oracle has been told of.
type Write struct {
	Change
	Before, After []Revision
	// WorkloadBefore and WorkloadAfter are the size of a referenced Deployment.
	WorkloadBefore, WorkloadAfter int32
	// Evicted is the hash of an available pod that the write evicted.
	Evicted string
	// The controller may not have seen others' changes from these ticks on.
	RolloutHorizon, RoutingHorizon Tick
}

// An Oracle follows one Rollout.
type Oracle struct {
	drain time.Duration
	// rollouts ends with the stored version, and goes back to the last that the
	// controller wrote.
	rollouts timeline[*v1alpha1.Rollout]
	routing  routing
	past     past
	sources  sources
}

// New returns an Oracle for a data plane that settles within drain.
func New(drain time.Duration) *Oracle {
	return &Oracle{drain: drain, past: past{created: map[string]bool{}, promoted: map[string]bool{}, rejected: map[string]bool{}}}
}

func (o *Oracle) stored() *v1alpha1.Rollout { return o.rollouts[len(o.rollouts)-1].value }

// SetRollout records a version of the Rollout. If the controller wrote it, it
// is judged against the version that it replaces.
func (o *Oracle) SetRollout(ro *v1alpha1.Rollout, change Change) *Violation {
	var violation *Violation
	if change.Ours {
		violation = commit{before: termsOf(o.stored()), after: termsOf(ro), now: change.At, past: &o.past}.judge()
		o.rollouts = o.rollouts[:0]
	} else if len(o.rollouts) > 0 {
		o.past.notePromote(&o.stored().Status, &ro.Status)
	}
	o.rollouts = append(o.rollouts, entry[*v1alpha1.Rollout]{value: ro, Change: change})
	return cmp.Or(violation, o.sources.noteRestarts(ro))
}

// Judge checks a write to anything but the Rollout.
func (o *Oracle) Judge(w Write) *Violation {
	for _, r := range w.After {
		o.past.created[r.Hash] = true
	}
	violation := o.judge(&w, o.stored(), 0)
	if violation == nil {
		return nil
	}
	unseen := o.routing.unseen(w.RoutingHorizon)
	for i := len(o.rollouts) - 1; i >= 0; i-- {
		for ignored := unseen; ; ignored = (ignored - 1) & unseen {
			if o.judge(&w, o.rollouts[i].value, ignored) == nil {
				return nil
			}
			if ignored == 0 {
				break
			}
		}
		if o.rollouts[i].Tick < w.RolloutHorizon {
			break
		}
	}
	return violation
}

// A trial is a write with one account of what came before it.
type trial struct {
	*Write
	terms
	past          *past
	before, after view
}

func (o *Oracle) judge(w *Write, ro *v1alpha1.Rollout, ignored uint) *Violation {
	t := trial{Write: w, terms: termsOf(ro), past: &o.past}
	t.after = view{routing: &o.routing, upTo: w.Tick, now: w.At, ignored: ignored, horizon: w.RoutingHorizon}
	t.before = t.after
	t.before.upTo--
	if violation := cmp.Or(t.keepsHandOver(), t.keepsPool()); violation != nil {
		return violation
	}
	if t.pooled {
		return t.limitsPods()
	}
	// The data plane may follow at once, or take all of the drain delay.
	for _, drain := range [...]time.Duration{0, o.drain} {
		t.before.drain, t.after.drain = drain, drain
		if violation := cmp.Or(t.keepsCapacity(), t.keepsExperiments(), t.limitsTraffic()); violation != nil {
			return violation
		}
	}
	return nil
}
