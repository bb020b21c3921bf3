package trim

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"maps"
	"net/http"

	"google.golang.org/protobuf/encoding/protowire"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	typedappsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"
)

// ReplicaSets returns a client that trims single ReplicaSets as it decodes them.
// An update sends each of them some twenty times, and most of what it sends is
// managed fields and a pod template that has not changed. Lists arrive whole.
func ReplicaSets(config *rest.Config, client *http.Client) (typedappsv1.ReplicaSetsGetter, error) {
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &appsv1.SchemeGroupVersion
	config.NegotiatedSerializer = trimmingCodecs{scheme.Codecs.WithoutConversion()}
	apps, err := rest.RESTClientForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	return typedappsv1.New(apps), nil
}

type trimmingCodecs struct{ runtime.NegotiatedSerializer }

func (c trimmingCodecs) DecoderToVersion(decoder runtime.Decoder, version runtime.GroupVersioner) runtime.Decoder {
	return trimmingDecoder{c.NegotiatedSerializer.DecoderToVersion(decoder, version)}
}

// A trimmingDecoder leaves all but a ReplicaSet in protobuf to the usual one.
type trimmingDecoder struct{ usual runtime.Decoder }

// The numbers of the fields that are decoded apart, as Kubernetes' API fixes them.
const (
	envelopeType, envelopeObject             protowire.Number = 1, 2
	typeVersion, typeKind                    protowire.Number = 1, 2
	objectMetadata, objectSpec, objectStatus protowire.Number = 1, 2, 3
	metadataManagedFields                    protowire.Number = 17
	specTemplate                             protowire.Number = 3
)

var (
	protobufPrefix = []byte("k8s\x00")
	replicaSetKind = appsv1.SchemeGroupVersion.WithKind("ReplicaSet")
)

func (d trimmingDecoder) Decode(data []byte, kind *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	rs, wanted := into.(*appsv1.ReplicaSet)
	envelope, isProtobuf := bytes.CutPrefix(data, protobufPrefix)
	typeMeta := message(envelope).field(envelopeType)
	if !isProtobuf || into != nil && !wanted || string(typeMeta.field(typeVersion)) != "apps/v1" || string(typeMeta.field(typeKind)) != replicaSetKind.Kind {
		return d.usual.Decode(data, kind, into)
	}
	if rs == nil {
		rs = &appsv1.ReplicaSet{}
	}
	if !message(envelope).isWhole() || !decodeReplicaSet(message(envelope).field(envelopeObject), rs) {
		return d.usual.Decode(data, kind, into)
	}
	return rs, new(replicaSetKind), nil
}

// templates maps a ReplicaSet's UID to its last *template.
var templates = lru.New(512)

// A template is what trimming made of a pod template, and all that this depended on.
type template struct {
	sum         [sha256.Size]byte
	annotations map[string]string
	trimmed     corev1.PodTemplateSpec
}

// decodeReplicaSet reports whether it could.
func decodeReplicaSet(object message, rs *appsv1.ReplicaSet) bool {
	*rs = appsv1.ReplicaSet{}
	spec := object.field(objectSpec)
	if !object.isWhole() || errors.Join(
		rs.ObjectMeta.Unmarshal(object.field(objectMetadata).without(metadataManagedFields)),
		rs.Spec.Unmarshal(spec.without(specTemplate)),
		rs.Status.Unmarshal(object.field(objectStatus)),
	) != nil {
		return false
	}
	Metadata(rs)
	pods := spec.field(specTemplate)
	sum := sha256.Sum256(pods)
	remembered, _ := templates.Get(rs.UID)
	if last, ok := remembered.(*template); ok && last.sum == sum && maps.Equal(last.annotations, rs.Annotations) {
		rs.Spec.Selector, rs.Spec.Template = nil, last.trimmed
		shareLabels(rs)
		return true
	}
	if rs.Spec.Template.Unmarshal(pods) != nil {
		return false
	}
	ReplicaSet(rs)
	templates.Add(rs.UID, &template{sum: sum, annotations: rs.Annotations, trimmed: rs.Spec.Template})
	return true
}
