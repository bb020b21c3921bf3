package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/sluice-rollouts/sluice/internal/sandbox"
	"github.com/sluice-rollouts/sluice/internal/sandbox/child"
)

const mebibyte = 1 << 20

// A process is a running controller, measured from outside through /proc, its
// profiles and its metrics.
type process struct {
	*child.Process
	f                      *fleet
	cmd                    *exec.Cmd
	pprofPort, metricsPort int
}

func (f *fleet) start(flags ...string) *process {
	pprofPort, err := sandbox.FreePort()
	f.must(err)
	metricsPort, err := sandbox.FreePort()
	f.must(err)
	p := &process{f: f, pprofPort: pprofPort, metricsPort: metricsPort}
	p.cmd = f.box.Command(f.b.Context(), f.binary, append([]string{
		"controller", "--leader-elect=false", "--drain-delay=0s", "--healthzPort=0", "--loglevel=warn",
		fmt.Sprint("--enable-pprof-address=127.0.0.1:", pprofPort), fmt.Sprint("--metricsPort=", metricsPort),
	}, flags...)...)
	p.cmd.Env = append(p.cmd.Env, "AWS_EC2_METADATA_DISABLED=true")
	p.Process, err = child.Start(p.cmd, filepath.Join(f.box.Dir, "controller.log"))
	f.must(err)
	f.b.Cleanup(p.Kill)
	return p
}

func (p *process) number(text, pattern string) float64 {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		p.f.b.Fatalf("nothing matches %s in:\n%s", pattern, text)
	}
	number, err := strconv.ParseFloat(match[1], 64)
	p.f.must(err)
	return number
}

func (p *process) proc(name string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, name))
	p.f.must(err)
	return string(text)
}

func (p *process) page(port int, path string) string {
	reply, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d%s", port, path))
	p.f.must(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	p.f.must(err)
	return string(text)
}

func (p *process) profile(name string) string { return p.page(p.pprofPort, "/debug/pprof/"+name) }

// requests counts those so far with one of the verbs, but for events.
func (p *process) requests(verbs ...string) (count float64) {
	series := regexp.MustCompile(`(?m)^controller_clientset_k8s_request_total\{kind="([^"]*)".*verb="(\w+)"\}.*`)
	for _, match := range series.FindAllStringSubmatch(p.page(p.metricsPort, "/metrics"), -1) {
		if match[1] != "events" && slices.Contains(verbs, match[2]) {
			count += p.number(match[0], `\} (\S+)`)
		}
	}
	return count
}

func (p *process) peakMiB() float64 { return p.number(p.proc("status"), `VmHWM:\s*(\d+)`) / 1024 }

func (p *process) liveMiB() float64 {
	return p.number(p.profile("heap?gc=1&debug=1"), `# HeapAlloc = (\d+)`) / mebibyte
}

func (p *process) goroutines() float64 {
	return p.number(p.profile("goroutine?debug=1"), `total (\d+)`)
}

// cpuSeconds adds up the fourteenth and fifteenth fields, in ticks of 10 ms.
func (p *process) cpuSeconds() float64 {
	stat := p.proc("stat")
	return (p.number(stat, `\) (?:\S+ ){11}(\d+)`) + p.number(stat, `\) (?:\S+ ){12}(\d+)`)) / 100
}

// awaitRest returns once the controller has used next to no CPU for two seconds.
func (p *process) awaitRest() {
	last, since := p.cpuSeconds(), time.Now()
	p.f.until("the controller to rest", func() bool {
		if now := p.cpuSeconds(); now > last+0.02 {
			last, since = now, time.Now()
		}
		return time.Since(since) > 2*time.Second
	})
}
