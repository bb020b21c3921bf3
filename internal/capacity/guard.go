package capacity

import "slices"

// A Guard judges the writes of one plan for a Rollout whose traffic is steered
// by weights and selectors. It admits none that raises a revision's overload.
//
// It counts the harm of an admitted write at once and its benefit never: only
// a later snapshot shows benefits. So any subset of the admitted writes is safe
// in any order. Routing must be judged before shrinks.
type Guard struct {
	Replicas, MaxWeight int32
	Revisions           []Revision
	// Stated is the routing that the objects state.
	Stated Routing
	// Recent is all that may be in effect. It includes Stated.
	Recent     Routing
	Exceptions []Exception
	Waived     Clause
}

// An Exception lets a revision take any weight once it has a number of pods.
type Exception struct {
	Kind ExceptionKind
	Hash string
	// Pods counts as at least one: nothing carries traffic without a pod.
	Pods int32
}

// ExceptionKind says why a revision may be overloaded.
type ExceptionKind int

const (
	// Pinned is a size that the user set apart from the weight. It is the only
	// exception that also lets a loaded revision shrink.
	Pinned ExceptionKind = iota
	// Threshold is the user's replicaProgressThreshold.
	Threshold
	// Rescue returns traffic to a stable revision that is short of pods,
	// because leaving it on the rejected revision is worse.
	Rescue
)

// A Refusal names the revision that a write would overload.
type Refusal struct {
	Hash       string
	Have, Need int32
	// Draining is set if only replaced routing stands in the way, so that time
	// alone ends the refusal.
	Draining bool
	// Arriving is set if only Arrivals do, which time ends as well.
	Arriving bool
}

// CheckSplit judges replacing one router's splits with a new one, and returns
// nil if it may be written.
//
// The new split is compared with the splits that it replaces, not with recent
// ones: that a revision had a weight a moment ago says nothing of its pods now.
func (g *Guard) CheckSplit(from []Split, to Split) *Refusal {
	if g.Waived.Has(WeightNeedsPods) {
		return nil
	}
	return g.check(func(routing Routing) *Refusal {
		for _, binding := range routing.Bindings {
			if binding.Hash != Unpinned && g.index(binding.Hash) < 0 {
				if refusal := g.checkRaise(routing, Revision{Hash: binding.Hash}, from, to); refusal != nil {
					return refusal
				}
			}
		}
		for _, revision := range g.Revisions {
			if refusal := g.checkRaise(routing, revision, from, to); refusal != nil {
				return refusal
			}
		}
		return nil
	})
}

// checkRaise tries every combination of the slots that may reach the revision,
// since each selector settles on its own.
func (g *Guard) checkRaise(routing Routing, revision Revision, from []Split, to Split) *Refusal {
	var sure, possible uint
	for i, share := range to {
		switch routing.reach(share.Slot, revision) {
		case surely:
			sure |= 1 << i
		case perhaps:
			possible |= 1 << i
		case never:
		}
	}
	for chosen := possible; ; chosen = (chosen - 1) & possible {
		for _, old := range from {
			var before, after int32
			for i, share := range to {
				if (sure|chosen)&(1<<i) != 0 {
					before, after = before+old.Weight(share.Slot), after+share.Weight
				}
			}
			if refusal := g.checkLoad(revision, after); after > before && refusal != nil {
				return refusal
			}
		}
		if chosen == 0 {
			return nil
		}
	}
}

// CheckBinding judges pointing a slot at a revision, and returns nil if it may
// be written.
func (g *Guard) CheckBinding(to Binding) *Refusal {
	revision := g.revision(to.Hash)
	if g.Waived.Has(SelectorNeedsPods) || g.Stated.reach(to.Slot, revision) != never {
		return nil
	}
	return g.check(func(routing Routing) *Refusal {
		for _, split := range routing.Splits {
			if split.Weight(to.Slot) == 0 {
				continue
			}
			after := Routing{Splits: []Split{split}, Bindings: append(slices.Clip(routing.Bindings), to)}
			if refusal := g.checkLoad(revision, after.Load(revision)); refusal != nil {
				return refusal
			}
		}
		return nil
	})
}

// CheckPin judges narrowing a slot from every revision to one. That raises no
// overload, since each was taken to have the slot's whole weight. But the slot
// loses the pods of the others, so it returns nil only if this one can do without them.
func (g *Guard) CheckPin(to Binding) *Refusal {
	if !slices.ContainsFunc(g.Revisions, func(r Revision) bool { return r.Hash != to.Hash && r.Have() > 0 }) {
		return nil
	}
	return g.check(func(routing Routing) *Refusal { return g.checkLoad(g.revision(to.Hash), routing.MaxWeight(to.Slot)) })
}

// Admit counts routing that the plan writes.
func (g *Guard) Admit(written Routing) {
	g.Recent.Splits = append(slices.Clip(g.Recent.Splits), written.Splits...)
	g.Recent.Bindings = append(slices.Clip(g.Recent.Bindings), written.Bindings...)
}

// Floor returns the smallest size that a revision may be given. It keeps pods
// that are not yet available too, as they may be by the time the write lands.
func (g *Guard) Floor(hash string) int32 {
	if g.Waived.Has(LoadKeepsPods) {
		return 0
	}
	return min(g.revision(hash).Size, g.Needed(g.Recent, hash))
}

// Needed returns the pods that a revision must keep under some routing, whether
// or not it has that many. A pinned revision needs no more than its pin.
func (g *Guard) Needed(routing Routing, hash string) int32 {
	pods := Need(g.Replicas, routing.Load(g.revision(hash)), g.MaxWeight)
	for _, exception := range g.Exceptions {
		if exception.Hash == hash && exception.Kind == Pinned {
			pods = min(pods, max(1, exception.Pods))
		}
	}
	return pods
}

// check applies a test to the stated routing and then to the recent, to tell a
// lack of pods from a lack of time.
func (g *Guard) check(test func(Routing) *Refusal) *Refusal {
	if refusal := test(g.Stated); refusal != nil {
		return refusal
	}
	refusal := test(g.Recent)
	if refusal != nil {
		refusal.Draining = true
	}
	return refusal
}

func (g *Guard) checkLoad(revision Revision, load int32) *Refusal {
	need := Need(g.Replicas, load, g.MaxWeight)
	for _, exception := range g.Exceptions {
		if exception.Hash == revision.Hash {
			need = min(need, max(1, exception.Pods))
		}
	}
	if revision.Have() >= need {
		return nil
	}
	return &Refusal{Hash: revision.Hash, Have: revision.Have(), Need: need}
}

func (g *Guard) index(hash string) int {
	return slices.IndexFunc(g.Revisions, func(r Revision) bool { return r.Hash == hash })
}

func (g *Guard) revision(hash string) Revision { return find(g.Revisions, hash) }
