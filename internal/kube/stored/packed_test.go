package stored

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The cases share a UID, so each must also displace the template of the last.
func TestUnpackingGivesWhatDecodingDoes(t *testing.T) {
	for _, tc := range []struct{ name, body string }{
		{"sound", `"spec": {"replicas": 3, "template": {"spec": {"containers": [{"image": "v1"}]}}}, "status": {"stableRS": "abc"}`},
		{"another image", `"spec": {"replicas": 3, "template": {"spec": {"containers": [{"image": "v2"}]}}}`},
		{"no template", `"spec": {"workloadRef": {"name": "web"}}`},
		{"a null template", `"spec": {"template": null}`},
		{"a malformed template", `"spec": {"replicas": 3, "template": {"spec": {"containers": [{"env": [{"value": 1}]}]}}}, "status": {"stableRS": "abc"}`},
		{"a malformed pod spec", `"spec": {"replicas": 3, "template": {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": 1}}}`},
		{"malformed pod labels", `"spec": {"replicas": 3, "template": {"metadata": {"labels": {"a": 1}}}}`},
		{"a malformed spec", `"spec": {"replicas": "three", "template": {}}`},
		{"a malformed status", `"spec": {"template": {}}, "status": {"abortedAt": "yesterday"}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			data := []byte(`{"kind": "Rollout", "metadata": {"name": "web", "uid": "u", "labels": {"a": "b"}}, ` + tc.body + `}`)
			var want Rollout
			if err := want.UnmarshalJSON(data); err != nil {
				t.Fatal(err)
			}
			packed, err := PackRollout(data)
			if err != nil {
				t.Fatal(err)
			}
			got := packed.DeepCopyObject().(*Rollout).Unpacked()
			if diff := cmp.Diff(want.Rollout, got.Rollout); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if fmt.Sprint(got.Malformed) != fmt.Sprint(want.Malformed) {
				t.Errorf("the fault is %v, not %v", got.Malformed, want.Malformed)
			}
		})
	}
}
