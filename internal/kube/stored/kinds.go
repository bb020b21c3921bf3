package stored

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
)

// The stored kinds. Where Malformed is set, it says why the object could not be
// decoded, and the spec is empty. A Rollout whose fault lies in its pod template
// lacks only that, or only its pod spec.
type (
	Rollout struct {
		v1alpha1.Rollout
		Malformed error `json:"-"`
		// template stands for Spec.Template in one from [PackRollout].
		template string
	}
	AnalysisRun struct {
		v1alpha1.AnalysisRun
		Malformed error `json:"-"`
	}
	AnalysisTemplate struct {
		v1alpha1.AnalysisTemplate
		Malformed error `json:"-"`
	}
	ClusterAnalysisTemplate struct {
		v1alpha1.ClusterAnalysisTemplate
		Malformed error `json:"-"`
	}
	Experiment struct {
		v1alpha1.Experiment
		Malformed error `json:"-"`
	}
)

// Their lists.
type (
	RolloutList                 = List[Rollout, *Rollout]
	AnalysisRunList             = List[AnalysisRun, *AnalysisRun]
	AnalysisTemplateList        = List[AnalysisTemplate, *AnalysisTemplate]
	ClusterAnalysisTemplateList = List[ClusterAnalysisTemplate, *ClusterAnalysisTemplate]
	ExperimentList              = List[Experiment, *Experiment]
)

// UnmarshalJSON implements json.Unmarshaler.
func (o *Rollout) UnmarshalJSON(data []byte) (err error) {
	o.template = ""
	if o.Malformed, err = decode(data, &o.Rollout); errors.Is(o.Malformed, errSpec) {
		o.Spec = salvageSpec(data)
	}
	return err
}

// DeepCopyObject implements runtime.Object.
func (o *Rollout) DeepCopyObject() runtime.Object {
	return &Rollout{*o.DeepCopy(), o.Malformed, o.template}
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *AnalysisRun) UnmarshalJSON(data []byte) (err error) {
	o.Malformed, err = decode(data, &o.AnalysisRun)
	return err
}

// DeepCopyObject implements runtime.Object.
func (o *AnalysisRun) DeepCopyObject() runtime.Object {
	return &AnalysisRun{*o.DeepCopy(), o.Malformed}
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *AnalysisTemplate) UnmarshalJSON(data []byte) (err error) {
	o.Malformed, err = decode(data, &o.AnalysisTemplate)
	return err
}

// DeepCopyObject implements runtime.Object.
func (o *AnalysisTemplate) DeepCopyObject() runtime.Object {
	return &AnalysisTemplate{*o.DeepCopy(), o.Malformed}
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *ClusterAnalysisTemplate) UnmarshalJSON(data []byte) (err error) {
	o.Malformed, err = decode(data, &o.ClusterAnalysisTemplate)
	return err
}

// DeepCopyObject implements runtime.Object.
func (o *ClusterAnalysisTemplate) DeepCopyObject() runtime.Object {
	return &ClusterAnalysisTemplate{*o.DeepCopy(), o.Malformed}
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *Experiment) UnmarshalJSON(data []byte) (err error) {
	o.Malformed, err = decode(data, &o.Experiment)
	return err
}

// DeepCopyObject implements runtime.Object.
func (o *Experiment) DeepCopyObject() runtime.Object {
	return &Experiment{*o.DeepCopy(), o.Malformed}
}
