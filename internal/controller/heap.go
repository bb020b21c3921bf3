package controller

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const mebibyte = 1 << 20

// headroom returns how far the heap may grow between collections. It is mostly
// caches, which last, so a quarter more is room enough for the garbage of a large
// fleet. A small heap is cheap to spare frequent collections.
func headroom(live int64) int64 {
	const least, small = 12 * mebibyte, 48 * mebibyte
	return max(least, live/4, min(live*3/2, small-live))
}

// limitHeapGrowth applies that from now on, unless the operator has set GOGC.
func limitHeapGrowth() {
	if os.Getenv("GOGC") != "" {
		return
	}
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int64(sample[0].Value.Uint64()), 4*mebibyte)
	debug.SetGCPercent(int(100 * headroom(live) / live))
	// The next collection frees this, and so calls again.
	runtime.AddCleanup(new(*byte), func(struct{}) { limitHeapGrowth() }, struct{}{})
}
