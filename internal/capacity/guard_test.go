package capacity

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func split(canary int32) Split { return Split{{"stable", 100 - canary}, {"canary", canary}} }

func pinned(canary int32) Routing {
	return Routing{Splits: []Split{split(canary)}, Bindings: []Binding{{"stable", "old"}, {"canary", "new"}}}
}

// guard is for ten replicas. Whatever else is recent comes on top of stated.
func guard(old, new int32, stated, recent Routing, exceptions ...Exception) *Guard {
	g := &Guard{
		Replicas: 10, MaxWeight: 100, Stated: stated, Recent: stated, Exceptions: exceptions,
		Revisions: []Revision{{"old", old, old}, {"new", new, new}},
	}
	g.Admit(recent)
	return g
}

func lacks(hash string, have, need int32) *Refusal {
	return &Refusal{Hash: hash, Have: have, Need: need}
}

func draining(refusal *Refusal) *Refusal {
	refusal.Draining = true
	return refusal
}

func TestNeed(t *testing.T) {
	for _, c := range []struct{ replicas, weight, maxWeight, want int32 }{
		{10, 0, 100, 0}, {10, 1, 100, 1}, {10, 10, 100, 1}, {10, 11, 100, 2}, {10, 100, 100, 10},
		{0, 100, 100, 0}, {3, 333, 1000, 1}, {3, 334, 1000, 2},
		{math.MaxInt32, math.MaxInt32, math.MaxInt32, math.MaxInt32},
	} {
		if got := Need(c.replicas, c.weight, c.maxWeight); got != c.want {
			t.Errorf("Need(%d, %d, %d) = %d, want %d", c.replicas, c.weight, c.maxWeight, got, c.want)
		}
	}
}

func TestLoad(t *testing.T) {
	both := Routing{Splits: []Split{split(30)}, Bindings: []Binding{{"stable", "new"}, {"canary", "new"}}}
	unpinned := Routing{Splits: []Split{split(30)}, Bindings: []Binding{{"stable", Unpinned}, {"canary", "old"}}}
	crossed := Routing{Splits: []Split{split(0), split(80)}, Bindings: []Binding{{"canary", "old"}, {"canary", "new"}}}
	for name, c := range map[string]struct {
		routing    Routing
		pods, want int32
	}{
		"its slot's weight":                          {pinned(30), 1, 30},
		"the sum of two slots":                       {both, 1, 100},
		"all of an unpinned slot":                    {unpinned, 1, 70},
		"none of an unpinned slot without pods":      {unpinned, 0, 0},
		"any recent weight with any recent selector": {crossed, 1, 80},
	} {
		if got := c.routing.Load(Revision{"new", c.pods, c.pods}); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestCheckSplit(t *testing.T) {
	leftNew := Routing{Bindings: []Binding{{"stable", "new"}}}
	toNowhere := Routing{Splits: []Split{split(0)}, Bindings: []Binding{{"stable", "old"}, {"canary", "gone"}}}
	for name, c := range map[string]struct {
		guard *Guard
		to    int32
		want  *Refusal
	}{
		"a raise onto enough pods":           {guard(10, 3, pinned(0), Routing{}), 30, nil},
		"a raise by one too many":            {guard(10, 3, pinned(0), Routing{}), 31, lacks("new", 3, 4)},
		"only the gaining side needs pods":   {guard(0, 5, pinned(0), Routing{}), 50, nil},
		"an overload may be lessened":        {guard(10, 1, pinned(90), Routing{}), 50, nil},
		"a return onto too few pods":         {guard(5, 5, pinned(50), Routing{}), 0, lacks("old", 5, 10)},
		"a recent weight excuses nothing":    {guard(10, 1, pinned(0), pinned(50)), 50, lacks("new", 1, 5)},
		"no change, whatever is recent":      {guard(10, 2, pinned(20), Routing{Bindings: []Binding{{"canary", "gone"}}}), 20, nil},
		"a slot that led elsewhere":          {guard(10, 5, pinned(0), Routing{Bindings: []Binding{{"canary", "gone"}}}), 20, draining(lacks("gone", 0, 2))},
		"two slots that may settle apart":    {guard(10, 5, Routing{[]Split{split(50)}, []Binding{{"stable", "old"}, {"canary", "old"}}}, leftNew), 0, draining(lacks("new", 5, 10))},
		"a revision without a ReplicaSet":    {guard(10, 0, toNowhere, Routing{}), 10, lacks("gone", 0, 1)},
		"a pinned size needs only its pods":  {guard(10, 1, pinned(0), Routing{}, Exception{Pinned, "new", 1}), 90, nil},
		"an exception still needs one pod":   {guard(10, 0, pinned(0), Routing{}, Exception{Pinned, "new", 0}), 90, lacks("new", 0, 1)},
		"a rescue is for its revision alone": {guard(9, 1, pinned(10), Routing{}, Exception{Rescue, "old", 1}), 50, lacks("new", 1, 5)},
	} {
		if diff := cmp.Diff(c.want, c.guard.CheckSplit(c.guard.Stated.Splits, split(c.to))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestCheckBinding(t *testing.T) {
	idle := Routing{Splits: []Split{split(0)}, Bindings: []Binding{{"stable", "old"}, {"canary", "old"}}}
	for name, c := range map[string]struct {
		guard *Guard
		slot  Slot
		want  *Refusal
	}{
		"an idle slot needs no pods":        {guard(10, 0, idle, Routing{}), "canary", nil},
		"a loaded slot needs all of them":   {guard(10, 9, idle, Routing{}), "stable", lacks("new", 9, 10)},
		"and then it may move":              {guard(10, 10, idle, Routing{}), "stable", nil},
		"its load adds to the other slot's": {guard(10, 6, pinned(60), Routing{}), "stable", lacks("new", 6, 10)},
		"a weight that has just left":       {guard(10, 1, idle, Routing{Splits: []Split{split(50)}}), "canary", draining(lacks("new", 1, 5))},
	} {
		if diff := cmp.Diff(c.want, c.guard.CheckBinding(Binding{c.slot, "new"})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestFloor(t *testing.T) {
	for name, c := range map[string]struct {
		guard *Guard
		want  int32
	}{
		"nothing without traffic":            {guard(10, 5, pinned(0), Routing{}), 0},
		"what the weight needs":              {guard(10, 5, pinned(21), Routing{}), 3},
		"what a recent or admitted one does": {guard(10, 5, pinned(0), pinned(40)), 4},
		"never more than it has asked for":   {guard(10, 2, pinned(90), Routing{}), 2},
		"a pinned size":                      {guard(10, 5, pinned(50), Routing{}, Exception{Pinned, "new", 2}), 2},
		"but one pod at least":               {guard(10, 5, pinned(50), Routing{}, Exception{Pinned, "new", 0}), 1},
		"a threshold frees no pod":           {guard(10, 5, pinned(50), Routing{}, Exception{Threshold, "new", 2}), 5},
	} {
		if got := c.guard.Floor("new"); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestCheckPin(t *testing.T) {
	unpinned := func(canary int32) Routing {
		return Routing{Splits: []Split{split(canary)}, Bindings: []Binding{{"stable", Unpinned}, {"canary", "new"}}}
	}
	for name, c := range map[string]struct {
		guard *Guard
		want  *Refusal
	}{
		"the others' pods are needed":        {guard(5, 5, unpinned(0), Routing{}), lacks("old", 5, 10)},
		"it can carry the slot's weight":     {guard(5, 5, unpinned(50), Routing{}), nil},
		"the slot had more a moment ago":     {guard(5, 5, unpinned(50), unpinned(0)), draining(lacks("old", 5, 10))},
		"the slot has no other pods to lose": {guard(5, 0, unpinned(0), Routing{}), nil},
	} {
		if diff := cmp.Diff(c.want, c.guard.CheckPin(Binding{"stable", "old"})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
