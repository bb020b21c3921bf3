package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-rollouts/sluice/test/e2e/internal/harness"
)

var halfwayCanary = fmt.Sprintf(`{replicas: 4, strategy: {canary: {%s, scaleDownDelaySeconds: 1, abortScaleDownDelaySeconds: 1,
  steps: [{setWeight: 50}, {pause: {}}]}}}`, harness.Nginx.Fields)

func throttle(w http.ResponseWriter, retryAfter string) bool {
	if retryAfter != "" {
		w.Header().Set("Retry-After", retryAfter)
	}
	http.Error(w, "Too many requests, please try again later.", http.StatusTooManyRequests)
	return true
}

func TestThrottlingOnlyDelays(t *testing.T) {
	for name, retryAfter := range map[string]string{"with Retry-After": "1", "without": ""} {
		t.Run(name, func(t *testing.T) {
			ns := harness.New(t)
			link := ns.NewLink()
			ns.StartController(link.Flag)
			ns.Deploy(halfwayCanary, harness.Nginx.Manifests)

			link.Fail(func(w http.ResponseWriter, _ *http.Request) bool { return throttle(w, retryAfter) })
			before, start := len(link.Requests()), time.Now()
			ns.SetImage("v2")
			time.Sleep(4 * time.Second)
			// A loop without back-off would make hundreds each second.
			if made, limit := len(link.Requests())-before, 15*int(time.Since(start).Seconds()); made > limit {
				t.Errorf("%d requests while throttled, more than %d", made, limit)
			}

			var writes atomic.Int32
			link.Fail(func(w http.ResponseWriter, r *http.Request) bool {
				return r.Method != http.MethodGet && writes.Add(1)%4 == 0 && throttle(w, retryAfter)
			})
			ns.Wait("the pause", harness.PausedAt(1))
			ns.Sluice("promote", harness.App)
			ns.Wait("the update", harness.SettledOn("v2"))
		})
	}
}

func subjectOf(r *http.Request) string { return r.URL.Path + " " + r.URL.Query().Get("fieldSelector") }

func TestAbortIsFoundAfterWatchesExpire(t *testing.T) {
	ns := harness.New(t)
	link := ns.NewLink()
	ns.StartController(link.Flag)
	ns.Deploy(halfwayCanary, harness.Nginx.Manifests)
	ns.SetImage("v2")
	ns.Wait("the pause", harness.PausedAt(1))

	// The abort is stored while no watch runs, and none may resume from before it.
	aborted := make(chan struct{})
	var seen sync.Map
	link.Fail(func(w http.ResponseWriter, r *http.Request) bool {
		select {
		case <-aborted:
		case <-r.Context().Done():
			return true
		}
		query := r.URL.Query()
		if _, again := seen.LoadOrStore(subjectOf(r), true); again || !query.Has("watch") || query.Has("sendInitialEvents") {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410}}`)
		return true
	})
	link.Cut()
	ns.Sluice("abort", harness.App)
	close(aborted)

	v := ns.Wait("the abort", func(v harness.View) bool { return v.Degraded() && v.Size("v2") == 0 && len(v.Pods) == 4 })
	harness.Equal(t, "stable pods", v.Available("v1"), 4)
	before := len(link.Requests())
	time.Sleep(3 * time.Second)
	// A kind may still have to resume its watch, be refused, be listed and be watched again.
	made := map[string]int{}
	for _, r := range link.Requests()[before:] {
		// The controller also sees the marks that other tests' Rollouts leave, and looks those up.
		if strings.Contains(r.URL.Path, "/namespaces/") && !strings.Contains(r.URL.Path, ns.Name) {
			continue
		}
		if made[subjectOf(r)]++; made[subjectOf(r)] == 7 {
			t.Errorf("%s is asked for over and over", subjectOf(r))
		}
	}
}

func TestControllerStopsWhenItLosesTheLease(t *testing.T) {
	lead := func(ns *harness.Namespace, flags ...string) *harness.Controller {
		c := ns.NewController(append(flags, "--leader-elect=true", "--leader-election-lease-duration=2h")...)
		c.Env = []string{"POD_NAMESPACE=" + ns.Name}
		c.Start()
		ns.Deploy(`{replicas: 2, strategy: {canary: {}}}`)
		return c
	}
	t.Run("taken", func(t *testing.T) {
		ns := harness.New(t)
		// Only its watch can tell it within the test.
		c := lead(ns, "--leader-election-renew-deadline=1h")
		leases, name := ns.Sandbox.Clientset.CoordinationV1().Leases(ns.Name), "argo-rollouts-controller-lock-"+ns.Name
		_, err := leases.Patch(t.Context(), name, types.MergePatchType, []byte(`{"spec":{"holderIdentity":"another"}}`), metav1.PatchOptions{})
		ns.Must(err)
		c.AwaitFailure()
		harness.Contains(t, "the log", c.Log(), "the lease was lost")
		lease, err := leases.Get(t.Context(), name, metav1.GetOptions{})
		ns.Must(err)
		harness.Equal(t, "the holder", *lease.Spec.HolderIdentity, "another")
	})
	t.Run("not renewed", func(t *testing.T) {
		ns := harness.New(t)
		link := ns.NewLink()
		c := lead(ns, link.Flag)
		link.Fail(func(w http.ResponseWriter, r *http.Request) bool {
			return strings.Contains(r.URL.Path, "/leases") && throttle(w, "")
		})
		c.AwaitFailure()
		harness.Contains(t, "the log", c.Log(), "the lease was lost")
	})
}

func TestStandbyNeedNotPollForAReleasedLease(t *testing.T) {
	ns := harness.New(t)
	contend := func(flags ...string) *harness.Controller {
		c := ns.NewController(append(flags, "--leader-elect=true", "--leader-election-lease-duration=3h",
			"--leader-election-renew-deadline=2h", "--leader-election-retry-period=1h")...)
		c.Env = []string{"POD_NAMESPACE=" + ns.Name}
		c.Start()
		return c
	}
	leader := contend()
	ns.Deploy(`{replicas: 2, strategy: {canary: {}}}`)
	link := ns.NewLink()
	contend(link.Flag)
	ns.Eventually("the standby to read and watch the lease", func() error {
		if len(link.Requests()) < 2 {
			return errors.New("it has not")
		}
		return nil
	})

	leader.Stop()
	ns.SetImage("v2")
	ns.Wait("the standby to make the update", harness.SettledOn("v2"))
}
