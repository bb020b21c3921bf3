package rollout

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
	"github.com/sluice-rollouts/sluice/internal/capacity"
)

// justSwitched returns a blue-green Rollout whose active Service has been pointed
// at the new revision, under a controller that verifies with AWS.
func justSwitched(t *testing.T) *Snapshot {
	ro := &v1alpha1.Rollout{}
	if err := yaml.UnmarshalStrict([]byte(`
metadata: {name: app, uid: u, annotations: {rollout.argoproj.io/revision: "2", sluice.dev/promoted: old}}
spec: {replicas: 1, selector: {matchLabels: {app: app}}, strategy: {blueGreen: {activeService: active}}}
status: {stableRS: old, blueGreen: {scaleUpPreviewCheckPoint: true}}`), ro); err != nil {
		t.Fatal(err)
	}
	ro.Spec.Template.Labels = ro.Spec.Selector.MatchLabels
	ro.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "v2"}}
	snapshot := &Snapshot{Rollout: ro, Spec: Compile(ro, nil, Options{VerifyWithAWS: true})}
	ro.Status.CurrentPodHash = snapshot.Spec.Identity.Hash
	for _, hash := range []string{"old", ro.Status.CurrentPodHash} {
		snapshot.ReplicaSets = append(snapshot.ReplicaSets, &ReplicaSet{
			Meta: Meta{Name: "app-" + hash}, Owner: ro.UID, Labels: ro.Spec.Template.Labels,
			Revision: capacity.Revision{Hash: hash, Size: 1, Available: 1}, Pods: 1, Ready: 1, Observed: true,
		})
	}
	snapshot.Services = []*Service{{Meta: Meta{Name: "active", ResourceVersion: "7"}, ManagedBy: "app", Selector: withHash(nil, ro.Status.CurrentPodHash)}}
	return snapshot
}

func TestOnlyAConfirmationFromAWSPromotes(t *testing.T) {
	now := time.Unix(1000, 0)
	asked := Next(justSwitched(t), now).Calls
	if len(asked) != 1 {
		t.Fatalf("the calls are %v", asked)
	}
	question := asked[0].Request
	earlier := VerifyTargets{Service: "active", Version: "5", Hash: justSwitched(t).Spec.Identity.Hash}
	for name, c := range map[string]struct {
		line           Line
		promotes, asks bool
	}{
		"no answer yet":            {line: Line{Busy: true}},
		"a fresh denial":           {line: Line{Last: Answer{Request: question, At: now, Unconfirmed: "1 target is missing"}}},
		"an old denial":            {line: Line{Last: Answer{Request: question, At: now.Add(-askAgainAfter), Unconfirmed: "1 target is missing"}}, asks: true},
		"another revision's word":  {line: Line{Last: Answer{Request: VerifyTargets{Service: "active", Version: "7", Hash: "old"}, At: now}}, asks: true},
		"an earlier switch's word": {line: Line{Last: Answer{Request: earlier, At: now}}, asks: true},
		"a confirmation":           {line: Line{Last: Answer{Request: question, At: now}}, promotes: true},
	} {
		snapshot := justSwitched(t)
		snapshot.Lines = map[string]Line{asked[0].Line: c.line}
		plan := Next(snapshot, now)
		if promotes, asks := plan.Status.StableRS != "old", len(plan.Calls) > 0; promotes != c.promotes || asks != c.asks {
			t.Errorf("%s: promotes is %t and asks %t", name, promotes, asks)
		}
		if waiting := plan.Status.Condition(v1alpha1.ConditionWaiting); !c.promotes && (waiting == nil || waiting.Reason != string(WaitConfirmation)) {
			t.Errorf("%s: the wait is %v", name, waiting)
		}
	}
}
