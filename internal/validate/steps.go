package validate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
	"github.com/sluice-rollouts/sluice/internal/analysis/compose"
)

func (p *problems) checkStep(path *field.Path, step *v1alpha1.CanaryStep, spec *v1alpha1.RolloutSpec) {
	routing := spec.Strategy.Canary.TrafficRouting
	if *step == (v1alpha1.CanaryStep{}) {
		p.add(field.Required(path,
			"must have setWeight, pause, experiment, analysis, setCanaryScale, setHeaderRoute, setMirrorRoute or plugin"))
	}
	// The other kinds may share a step with any of these.
	if countTrue(step.SetWeight != nil, step.Pause != nil, step.Experiment != nil, step.Analysis != nil) > 1 {
		p.add(field.Forbidden(path, "must have only one of setWeight, pause, experiment and analysis"))
	}

	// A maximum below 1 is reported once, where it is set.
	if weight, most := step.SetWeight, spec.MaxTrafficWeight(); weight != nil && most > 0 && (*weight < 0 || *weight > most) {
		p.add(field.Invalid(path.Child("setWeight"), *weight, fmt.Sprintf("must be between 0 and %d", most)))
	}
	if step.Pause != nil && step.Pause.Duration != nil {
		if length, err := step.Pause.Length(); err != nil || length < 0 {
			p.add(field.Invalid(path.Child("pause", "duration"), step.Pause.Duration,
				"must be a number of seconds or a duration such as 5m, and not negative"))
		}
	}
	if step.Experiment != nil {
		p.checkExperiment(path.Child("experiment"), step.Experiment, routing)
	}
	if step.Analysis != nil {
		p.checkArguments(path.Child("analysis", "args"), step.Analysis.Args)
	}
	if step.SetCanaryScale != nil {
		p.checkCanaryScale(path.Child("setCanaryScale"), step.SetCanaryScale, routing)
	}
	if step.SetHeaderRoute != nil {
		p.checkHeaderRoute(path.Child("setHeaderRoute"), step.SetHeaderRoute, ptr.Deref(routing, v1alpha1.TrafficRouting{}))
	}
	if step.SetMirrorRoute != nil {
		p.checkMirrorRoute(path.Child("setMirrorRoute"), step.SetMirrorRoute, ptr.Deref(routing, v1alpha1.TrafficRouting{}))
	}
}

func (p *problems) checkCanaryScale(path *field.Path, scale *v1alpha1.SetCanaryScale, routing *v1alpha1.TrafficRouting) {
	if routing == nil {
		p.add(needsRouting(path))
	}
	p.checkNotNegative(path.Child("weight"), scale.Weight)
	p.checkNotNegative(path.Child("replicas"), scale.Replicas)
}

func (p *problems) checkExperiment(path *field.Path, experiment *v1alpha1.RolloutExperimentStep, routing *v1alpha1.TrafficRouting) {
	for i, template := range experiment.Templates {
		entry := path.Child("templates").Index(i)
		p.checkNotNegative(entry.Child("replicas"), template.Replicas)
		p.checkNotNegative(entry.Child("weight"), template.Weight)
		switch {
		case template.Weight == nil:
		case routing == nil:
			p.add(needsRouting(entry.Child("weight")))
		case routing.ALB == nil && routing.SMI == nil && routing.Istio == nil && len(routing.Plugins) == 0:
			p.add(field.Forbidden(entry.Child("weight"), "needs alb, smi, istio or a plugin"))
		}
	}
	for i, analysis := range experiment.Analyses {
		p.checkArguments(path.Child("analyses").Index(i).Child("args"), analysis.Args)
	}
}

func (p *problems) checkHeaderRoute(path *field.Path, route *v1alpha1.SetHeaderRoute, routing v1alpha1.TrafficRouting) {
	if routing.Istio == nil && routing.ALB == nil && routing.Apisix == nil && len(routing.Plugins) == 0 {
		p.add(field.Forbidden(path, "needs istio, alb, apisix or a plugin"))
	}
	p.checkManaged(path.Child("name"), route.Name, routing.ManagedRoutes)
	for i, match := range route.Match {
		valuePath := path.Child("match").Index(i).Child("headerValue")
		value := ptr.Deref(match.HeaderValue, v1alpha1.StringMatch{})
		p.checkStringMatch(valuePath, &value)
		if routing.ALB != nil && (value.Prefix != "" || value.Regex != "") {
			p.add(field.Forbidden(valuePath, "alb can only match with exact"))
		}
	}
}

func (p *problems) checkMirrorRoute(path *field.Path, route *v1alpha1.SetMirrorRoute, routing v1alpha1.TrafficRouting) {
	if routing.Istio == nil && len(routing.Plugins) == 0 {
		p.add(field.Forbidden(path, "needs istio or a plugin"))
	}
	p.checkManaged(path.Child("name"), route.Name, routing.ManagedRoutes)
	for i, match := range route.Match {
		p.checkStringMatch(path.Child("match").Index(i).Child("method"), match.Method)
		p.checkStringMatch(path.Child("match").Index(i).Child("path"), match.Path)
	}
}

func (p *problems) checkManaged(path *field.Path, name string, managed []v1alpha1.ManagedRoute) {
	if !slices.Contains(managed, v1alpha1.ManagedRoute{Name: name}) {
		p.add(field.Invalid(path, name, "must be listed in trafficRouting.managedRoutes"))
	}
}

func (p *problems) checkStringMatch(path *field.Path, match *v1alpha1.StringMatch) {
	if match != nil && countTrue(match.Exact != "", match.Prefix != "", match.Regex != "") != 1 {
		p.add(field.Invalid(path, match, "must have exactly one of exact, prefix and regex"))
	}
}

func (p *problems) checkArguments(path *field.Path, args []v1alpha1.AnalysisRunArgument) {
	for i, arg := range args {
		if arg.ValueFrom == nil || arg.ValueFrom.FieldRef == nil {
			continue
		}
		// Paths outside metadata lead into spec or status, and may not exist yet.
		if ref := arg.ValueFrom.FieldRef.FieldPath; strings.HasPrefix(ref, "metadata") && !compose.IsMetadataPath(ref) {
			p.add(field.Invalid(path.Index(i).Child("valueFrom", "fieldRef", "fieldPath"), ref,
				"must be metadata.name, .namespace, .uid, .labels, .annotations, .labels['KEY'] or .annotations['KEY']"))
		}
	}
}

func countTrue(facts ...bool) int {
	count := 0
	for _, fact := range facts {
		if fact {
			count++
		}
	}
	return count
}
