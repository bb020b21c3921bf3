package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
)

// The mistakes that a user may put into a spec. No valid manifest has either.
var (
	wrongPort = corev1.ContainerPort{ContainerPort: -1}
	wrongStep = v1alpha1.CanaryStep{SetWeight: new(int32(-1))}
)

// SpoilPods makes the pod template invalid.
func (c *Cluster) SpoilPods() {
	c.editContainer(func(container *corev1.Container) { container.Ports = append(slices.Clip(container.Ports), wrongPort) })
}

// SpoilSteps puts an invalid step before a canary's others.
func (c *Cluster) SpoilSteps() {
	if spec := c.Rollout().Spec; spec.Strategy.Canary != nil {
		c.SetSteps(append([]v1alpha1.CanaryStep{wrongStep}, spec.Steps()...))
	}
}

// Mend takes those mistakes out again.
func (c *Cluster) Mend() {
	if containers := c.Resolved().Spec.Template.Spec.Containers; len(containers) > 0 {
		if first := slices.Index(containers[0].Ports, wrongPort); first >= 0 {
			c.editContainer(func(container *corev1.Container) { container.Ports = container.Ports[:first] })
		}
	}
	steps := c.Rollout().Spec.Steps()
	isWrong := func(step v1alpha1.CanaryStep) bool { return step.SetWeight != nil && *step.SetWeight < 0 }
	if slices.ContainsFunc(steps, isWrong) {
		c.SetSteps(slices.DeleteFunc(slices.Clone(steps), isWrong))
	}
}
