package events

import (
	"fmt"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// A sink takes new events alone: a merged one would be patched, and panic.
type sink struct {
	typedcorev1.EventInterface
	messages chan string
}

func (s sink) Events(string) typedcorev1.EventInterface { return s }

func (s sink) CreateWithEventNamespace(event *corev1.Event) (*corev1.Event, error) {
	s.messages <- event.Message
	return event, nil
}

func TestALongUpdateKeepsEachEventInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const steps = 100
		stored := sink{messages: make(chan string, steps)}
		recorder := ToAPIServer(t.Context(), stored)
		for step := range steps {
			recorder.Record(Subject{Kind: "Rollout", Namespace: "shop", Name: "app", UID: "1"}, Event{Reason: "RolloutStepCompleted", Message: fmt.Sprint("step ", step)})
		}
		for step := range steps {
			if got, want := <-stored.messages, fmt.Sprint("step ", step); got != want {
				t.Fatalf("stored %q, want %q", got, want)
			}
		}
	})
}
