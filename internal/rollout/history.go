package rollout

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
)

// annotateRollout gives the Rollout one write, with all the records kept on it.
func (c *convergence) annotateRollout() {
	var patch PatchRollout
	var events []Event
	if c.broken == nil {
		events = c.recordRevisions(&patch)
	}
	// Health checks read no phase until this agrees with the status, Degraded included.
	if generation := c.workloadGeneration(); generation != "" {
		patch.Annotations.set(c.Rollout.Annotations, v1alpha1.AnnotationWorkloadGeneration, generation)
	} else {
		patch.Annotations.remove(c.Rollout.Annotations, v1alpha1.AnnotationWorkloadGeneration)
	}
	events = append(events, c.recordConfig(&patch)...)
	c.patchRollout(patch, events)
}

func (c *convergence) patchRollout(patch PatchRollout, events []Event) {
	if len(patch.Annotations) > 0 || patch.Replicas != nil {
		c.act(Action{
			Target:        c.target(KindRollout, c.Rollout.Name),
			Version:       c.Rollout.ResourceVersion,
			Write:         patch,
			Events:        events,
			FailureReason: EventReconciliationError,
		})
	}
}

// recordRevisions keeps the revision number, and the revisions that have been
// stable. The latter is brought up to date when an update starts, so that it
// costs no write of its own.
func (c *convergence) recordRevisions(patch *PatchRollout) (events []Event) {
	ro := c.Rollout
	if patch.Annotations.set(ro.Annotations, v1alpha1.AnnotationRevision, strconv.FormatInt(c.current.ordinal, 10)); len(patch.Annotations) > 0 {
		events = []Event{normal(EventUpdated, "Rollout updated to %s", c.current)}
	}
	if !c.promoted() && !c.recordedAsPromoted(c.stable) {
		var hashes []string
		for _, r := range c.revisions {
			if c.wasPromoted(r) {
				hashes = append(hashes, r.Hash)
			}
		}
		patch.Annotations.set(ro.Annotations, v1alpha1.AnnotationPromoted, strings.Join(hashes, ","))
	}
	if c.sizeIsImplied {
		// The scale subresource reads an absent count as zero.
		patch.Replicas = new(c.strategy.Replicas)
	}
	return events
}

// pruneHistory deletes the oldest revisions beyond the limit, once they are empty.
func (c *convergence) pruneHistory() {
	old := slices.DeleteFunc(slices.Clone(c.revisions), func(r *revision) bool { return c.inUse(r) || r.Deleting })
	surplus := len(old) - int(c.Rollout.Spec.HistoryLimit())
	for _, r := range old[:max(0, surplus)] {
		target := c.target(KindReplicaSet, r.Name)
		if r.Size == 0 && r.Pods == 0 && r.Observed && !c.writes(target) && !c.holdsNeededCopy(r) {
			c.act(Action{Target: target, Version: r.ResourceVersion, Write: Delete{}, FailureReason: EventReconciliationError})
		}
	}
}
