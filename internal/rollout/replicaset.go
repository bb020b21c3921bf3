package rollout

import (
	"maps"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
	"github.com/sluice-rollouts/sluice/internal/capacity"
	"github.com/sluice-rollouts/sluice/internal/podtemplate"
)

// A ReplicaSet is what planning needs of a Kubernetes ReplicaSet. It has no
// pod spec, only the template's meaning.
type ReplicaSet struct {
	Meta
	capacity.Revision
	// Pods counts the pods that exist, and Ready those that are ready.
	Pods, Ready int32
	// Observed is set once the ReplicaSet controller has seen the latest spec.
	Observed bool
	// Failure is the message of a ReplicaFailure condition, such as a quota's
	// refusal, and FailureReason its reason.
	Failure, FailureReason string

	// Owner is the UID of the controlling owner, or empty for an orphan.
	Owner               types.UID
	OwnerReferences     []metav1.OwnerReference
	Created             time.Time
	Deleting            bool
	Labels, Annotations map[string]string
	MinReadySeconds     int32
	Meaning             podtemplate.Meaning
	// Template is the pod template's metadata, and Avoids the hash that its
	// anti-affinity is aimed at, if any.
	Template v1alpha1.Metadata
	Avoids   string
}

// ReplicaSetOf summarises a ReplicaSet whose template has the given meaning.
func ReplicaSetOf(rs *appsv1.ReplicaSet, meaning podtemplate.Meaning) *ReplicaSet {
	summary := &ReplicaSet{
		Meta: metaOf(&rs.ObjectMeta),
		Revision: capacity.Revision{
			Hash:      rs.Labels[v1alpha1.LabelPodTemplateHash],
			Size:      ptr.Deref(rs.Spec.Replicas, 1),
			Available: rs.Status.AvailableReplicas,
		},
		Pods:            rs.Status.Replicas,
		Ready:           rs.Status.ReadyReplicas,
		Observed:        rs.Status.ObservedGeneration >= rs.Generation,
		OwnerReferences: rs.OwnerReferences,
		Created:         rs.CreationTimestamp.Time,
		Deleting:        rs.DeletionTimestamp != nil,
		Labels:          rs.Labels,
		Annotations:     rs.Annotations,
		MinReadySeconds: rs.Spec.MinReadySeconds,
		Meaning:         meaning,
		Template:        v1alpha1.Metadata{Labels: rs.Spec.Template.Labels, Annotations: rs.Spec.Template.Annotations},
		Avoids:          podtemplate.Avoided(rs.Spec.Template.Spec.Affinity),
	}
	if owner := metav1.GetControllerOfNoCopy(rs); owner != nil {
		summary.Owner = owner.UID
	}
	for _, condition := range rs.Status.Conditions {
		if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue {
			summary.Failure, summary.FailureReason = condition.Message, condition.Reason
		}
	}
	return summary
}

// number reads a numeric annotation, which counts as zero if it is unreadable.
func (rs *ReplicaSet) number(annotation string) int64 {
	n, err := strconv.ParseInt(rs.Annotations[annotation], 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// scaleDownDeadline is zero if the ReplicaSet has none that can be read.
func (rs *ReplicaSet) scaleDownDeadline() time.Time {
	text, set := rs.Annotations[v1alpha1.AnnotationScaleDownDeadline]
	if !set {
		return time.Time{}
	}
	deadline, _ := time.Parse(time.RFC3339, text)
	return deadline
}

func replicaSetName(ro *v1alpha1.Rollout, hash string) string { return ro.Name + "-" + hash }

// newReplicaSet builds the ReplicaSet of a resolved Rollout's template, without pods.
func (s *Spec) newReplicaSet(ro *v1alpha1.Rollout, hash string) *appsv1.ReplicaSet {
	template, selector := s.templateOf(ro).DeepCopy(), ro.Spec.Selector.DeepCopy()
	template.Labels = withHash(template.Labels, hash)
	selector.MatchLabels = withHash(selector.MatchLabels, hash)
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name:            replicaSetName(ro, hash),
			Namespace:       ro.Namespace,
			Labels:          maps.Clone(template.Labels),
			OwnerReferences: []metav1.OwnerReference{controlledBy(ro)},
		},
		Spec: appsv1.ReplicaSetSpec{
			Replicas:        new(int32(0)),
			MinReadySeconds: ro.Spec.MinReadySeconds,
			Selector:        selector,
			Template:        *template,
		},
	}
}

func controlledBy(ro *v1alpha1.Rollout) metav1.OwnerReference {
	return *metav1.NewControllerRef(ro, v1alpha1.GroupVersion.WithKind("Rollout"))
}

func withHash(labels map[string]string, hash string) map[string]string {
	with := make(map[string]string, len(labels)+1)
	maps.Copy(with, labels)
	with[v1alpha1.LabelPodTemplateHash] = hash
	return with
}
