package rollout

import (
	"reflect"
	"slices"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
	"github.com/sluice-rollouts/sluice/internal/route/alb"
)

// verifyWithAWS has the load balancer itself confirm the routing, for as long as
// there is a second revision, or an experiment, whose pods could depend on that.
func (s *state) verifyWithAWS() {
	hash := s.stored.CurrentPodHash
	others := slices.ContainsFunc(s.revisions, func(r *revision) bool { return r.Hash != hash && r.Size > 0 })
	if !s.Spec.verifiesWithAWS || !others && !s.hasExperimentInTraffic() {
		return
	}
	serving := s.strategy.blueGreen.ActiveService
	for _, r := range s.traffic.routers {
		forwarding, isALB := alb.ForwardingOf(r.Router, s.Routes)
		if !isALB || r.reading.Silent {
			continue
		}
		serving, s.traffic.verifies = string(r.stable.Slot), true
		if answer := s.verify("weights of "+r.Name(), VerifyWeights{forwarding}); answer.ALB.LoadBalancer.ARN != "" {
			s.reportALB(answer.ALB)
		}
	}
	if serving != "" && s.traffic.selects(serving) == hash {
		s.verify("targets of Service "+serving, VerifyTargets{Service: serving, Hash: hash})
	}
}

// verify keeps asking a question until the answer confirms it.
func (s *state) verify(line string, request Request) Answer {
	answer := s.Lines[line].Last
	// A question in flight may be about routing that came and went since the answer.
	if !reflect.DeepEqual(answer.Request, request) || s.Lines[line].Busy && answer.trouble() == "" {
		s.call(line, request)
		s.traffic.awaitConfirmation("AWS has yet to confirm the " + line)
		return Answer{}
	}
	if trouble := answer.trouble(); trouble != "" {
		s.traffic.awaitConfirmation(trouble)
		if s.reached(answer.At.Add(askAgainAfter)) {
			s.call(line, request)
		}
	}
	return answer
}

func (s *state) reportALB(found v1alpha1.ALBStatus) {
	status := s.status
	if i := slices.IndexFunc(status.ALBs, func(a v1alpha1.ALBStatus) bool { return a.Ingress == found.Ingress }); i >= 0 {
		status.ALBs[i] = found
	} else {
		status.ALBs = append(status.ALBs, found)
	}
	status.ALB = new(status.ALBs[len(status.ALBs)-1])
}
