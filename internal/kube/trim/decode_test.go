package trim

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
)

var (
	wire     = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
	usual    = scheme.Codecs.WithoutConversion().DecoderToVersion(wire, nil)
	trimming = trimmingDecoder{usual}
)

func encode(t *testing.T, object runtime.Object) []byte {
	t.Helper()
	data, err := runtime.Encode(scheme.Codecs.WithoutConversion().EncoderForVersion(wire, appsv1.SchemeGroupVersion), object)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func replicaSet() *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: "app-1", UID: "1", Labels: map[string]string{"app": "shop", "role": "canary"},
			Annotations:   map[string]string{corev1.LastAppliedConfigAnnotation: "{}", "kept": "yes"},
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "one"}, {Manager: "another"}},
		},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: new(int32(2)), MinReadySeconds: 5,
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "shop"}},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "shop", "role": "canary"}},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "shop:1"}}},
			},
		},
	}
}

func TestDecodingAgreesWithTrimmingAfterEachChange(t *testing.T) {
	rs := replicaSet()
	for _, change := range []struct {
		name  string
		apply func()
	}{
		{"creation", func() {}},
		{"a pod", func() { rs.Status.AvailableReplicas = 1 }},
		{"scaling", func() { rs.Spec.Replicas = new(int32(0)) }},
		{"a label", func() { rs.Labels["team"] = "a" }},
		{"a record that changes the template's meaning", func() {
			rs.Annotations[v1alpha1.AnnotationEphemeralMetadata] = `{"labels": {"role": "canary"}}`
		}},
		{"an image", func() { rs.Spec.Template.Spec.Containers[0].Image = "shop:2" }},
		{"an affinity", func() { rs.Spec.Template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{}} }},
		{"a bookmark", func() {
			rs = &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "9", Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}}
		}},
	} {
		change.apply()
		want := rs.DeepCopy()
		ReplicaSet(want)
		for _, into := range []runtime.Object{nil, replicaSet()} {
			got, _, err := trimming.Decode(encode(t, rs), nil, into)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("after %s: %v\n%s", change.name, err, diff)
			}
		}
	}
}

func TestOtherKindsAreDecodedAsUsual(t *testing.T) {
	for _, want := range []runtime.Object{&appsv1.ReplicaSetList{Items: []appsv1.ReplicaSet{*replicaSet()}}, &metav1.Status{Code: 410}} {
		got, err := runtime.Decode(trimming, encode(t, want))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestAReplyThatIsCutShortFailsAsUsual(t *testing.T) {
	data := encode(t, replicaSet())
	for length := range data {
		_, want := runtime.Decode(usual, data[:length])
		if _, got := runtime.Decode(trimming, data[:length]); (got == nil) != (want == nil) {
			t.Errorf("of %d bytes: got %v, want %v", length, got, want)
		}
	}
}
