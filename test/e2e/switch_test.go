package e2e

import (
	"testing"

	"github.com/sluice-rollouts/sluice/test/e2e/internal/harness"
)

// A strategy stops once in each update, and takes its requests from the Service "stable".
type strategy struct{ name, spec string }

func routedBy(router harness.Router) strategy {
	return strategy{router.Name, `{canary: {scaleDownDelaySeconds: 1, steps: [{setWeight: 50}, {pause: {}}], ` + router.Fields + `}}`}
}

func TestChangeOfStrategy(t *testing.T) {
	var (
		pooled       = strategy{"pooled", `{canary: {steps: [{setWeight: 50}, {pause: {}}]}}`}
		blueGreen    = strategy{"blue-green", `{blueGreen: {activeService: stable, previewService: canary, autoPromotionEnabled: false, scaleDownDelaySeconds: 1}}`}
		nginx, istio = routedBy(harness.Nginx), routedBy(harness.Istio)
	)
	changes := [][2]strategy{{pooled, nginx}, {nginx, pooled}, {nginx, istio}, {nginx, blueGreen}, {blueGreen, nginx}, {blueGreen, pooled}, {pooled, blueGreen}}
	for _, change := range changes {
		from, to := change[0], change[1]
		for moment, midway := range map[string]bool{"with the image": false, "at the pause": true} {
			t.Run(from.name+" to "+to.name+" "+moment, func(t *testing.T) {
				ns := harness.New(t)
				deployed := ns.Deploy(`{replicas: 4, strategy: `+from.spec+`}`, harness.Nginx.Manifests, harness.Istio.Manifests)
				if midway {
					ns.SetImage("v2")
					ns.Wait("the first strategy's pause", harness.View.Paused)
				}
				ns.SetStrategy(to.spec, "v2")

				v := ns.Wait("the second strategy's pause", harness.View.Paused)
				harness.Equal(t, "the stable revision", v.StableImage(), "v1")
				ns.Sluice("promote", harness.App)
				ns.Wait("the update, and the end of an unused canary Ingress", func(v harness.View) bool {
					return harness.SettledOn("v2")(v) && (to == nginx || len(v.Ingresses) == 1)
				})
				ns.HeldSince(deployed, "pods behind the Service", func(v harness.View) bool {
					return v.Serves("stable") == "" || v.Size(v.Serves("stable")) > 0
				})
			})
		}
	}
}
