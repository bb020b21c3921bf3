package view

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
)

const annotationChangeCause = "kubernetes.io/change-cause"

// HistoryEntry is a revision that a Rollout still has a ReplicaSet for.
type HistoryEntry struct {
	Revision    int         `json:"revision"`
	ReplicaSet  string      `json:"replicaSet"`
	CreatedAt   metav1.Time `json:"createdAt,omitzero"`
	Roles       []Role      `json:"roles,omitempty"`
	Images      []string    `json:"images"`
	ChangeCause string      `json:"changeCause,omitempty"`
}

// History returns the revisions of ro, newest first.
func History(ro *v1alpha1.Rollout, objects Objects) []HistoryEntry {
	var history []HistoryEntry
	for _, rs := range ReplicaSetsOf(ro, objects) {
		history = append(history, HistoryEntry{
			Revision:    RevisionOf(rs),
			ReplicaSet:  rs.Name,
			CreatedAt:   rs.CreationTimestamp,
			Roles:       roles(ro, hashOf(rs)),
			Images:      ImagesOf(&rs.Spec.Template),
			ChangeCause: rs.Annotations[annotationChangeCause],
		})
	}
	return history
}
