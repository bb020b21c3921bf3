package e2e

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/spf13/pflag"

	"github.com/sluice-rollouts/sluice/internal/controller"
	"github.com/sluice-rollouts/sluice/test/e2e/internal/harness"
)

// A trap is a log that panics on each event of the Rollout "doomed". Events are
// logged in the middle of a reconcile.
type trap struct{ sprung atomic.Bool }

func (t *trap) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("reason=")) && bytes.HasSuffix(line, []byte("name=doomed\n")) {
		t.sprung.Store(true)
		panic("the trap is sprung")
	}
	return len(line), nil
}

// The controller runs in the test's process, since no input is known to make it panic.
func TestAPanicIsContainedToItsRollout(t *testing.T) {
	ns := harness.New(t)
	ns.NewController()
	log, flags := &trap{}, pflag.NewFlagSet("controller", pflag.ContinueOnError)
	options := controller.Options{Namespace: ns.Name, LogLevel: "info", LogOutput: log}
	options.AddFlags(flags)
	ns.Must(flags.Parse([]string{
		"--instance-id=" + ns.Name, "--namespaced", "--rollout-threads=1", "--leader-elect=false", "--drain-delay=1s", "--metricsPort=0", "--healthzPort=0",
	}))
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- controller.Run(ctx, ns.Sandbox.Config, &options) }()
	defer func() {
		stop()
		ns.Must(<-stopped)
	}()

	const spec = `{replicas: 2, strategy: {canary: {steps: [{setWeight: 50}]}}}`
	ns.CreateRollout("doomed", spec)
	ns.Eventually("a panic", func() error {
		if !log.sprung.Load() {
			return errors.New("the trap is not sprung")
		}
		return nil
	})
	ns.Deploy(spec)
	ns.SetImage("v2")
	ns.Wait("the other Rollout's update", harness.SettledOn("v2"))
	// Each panic came after the writes of its plan, and the next reconcile went on from them.
	ns.Wait("the doomed Rollout's pods", func(v harness.View) bool { return v.Of("doomed").Healthy() })
}
