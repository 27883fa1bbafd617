// Command load drives the workloads that the peers' own tools cannot express, and prints what it
// saw as one JSON object.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

type options struct {
	address     string
	duration    time.Duration
	size        int
	connections int
	pipeline    int
	keys        int
	fill        bool
	fast        bool
	synced      bool
}

// A round does one pipeline of operations and returns once all of them are acknowledged.
type round func(context.Context) error

// A workload connects, prepares the server, and returns a round that may run many times at once.
var workloads = map[string]func(chosen options, record []byte) (round, error){
	"redis-append":     redisAppend,
	"redis-increment":  redisIncrement,
	"redis-queue":      redisQueue,
	"etcd-retry":       etcdRetry,
	"etcd-put":         etcdPut,
	"etcd-get":         etcdGet,
	"etcd-transfer":    etcdTransfer,
	"jetstream-queue":  jetStreamQueue,
	"quipu-flow":       quipuFlow,
	"restate-workflow": restateWorkflow,
	"restate-service":  restateService,
}

type summary struct {
	OpsPerSecond float64 `json:"ops_per_s"`
	MedianMicros float64 `json:"p50_us"`
	MaxGapMicros float64 `json:"max_gap_us"`
}

func main() {
	log.SetFlags(0)
	var chosen options
	work := flag.String("work", "", "one of "+workloadNames())
	flag.StringVar(&chosen.address, "address", "", "HOST:PORT of the server")
	flag.DurationVar(&chosen.duration, "duration", time.Second, "how long to work")
	flag.IntVar(&chosen.size, "size", 1024, "bytes in a record")
	flag.IntVar(&chosen.connections, "connections", 1, "rounds in flight")
	flag.IntVar(&chosen.pipeline, "pipeline", 1, "operations in a round (redis, jetstream)")
	flag.IntVar(&chosen.keys, "keys", 2, "keys to choose from at random (etcd)")
	flag.BoolVar(&chosen.fill, "fill", false, "write every key first (etcd)")
	flag.BoolVar(&chosen.fast, "fast", false, "publish in fast batches (jetstream)")
	flag.BoolVar(&chosen.synced, "synced", false, "wait until every copy is synced (redis)")
	flag.Parse()

	write, err := connect(*work, chosen)
	if err != nil {
		log.Fatal(err)
	}
	seen, err := measure(write, chosen)
	if err != nil {
		log.Fatal(err)
	}
	if err := json.NewEncoder(os.Stdout).Encode(seen); err != nil {
		log.Fatal(err)
	}
}

func workloadNames() string {
	return strings.Join(slices.Sorted(maps.Keys(workloads)), ", ")
}

func connect(work string, chosen options) (round, error) {
	if chosen.address == "" || min(chosen.size, chosen.connections, chosen.pipeline) < 1 {
		return nil, fmt.Errorf("give an -address, and a positive -size, -connections and -pipeline")
	}
	prepare, known := workloads[work]
	if !known {
		return nil, fmt.Errorf("-work is %q, but must be one of %s", work, workloadNames())
	}
	record := make([]byte, chosen.size)
	rand.Read(record)
	return prepare(chosen, record)
}

// measure repeats rounds back to back on each connection, so a round's latency is also the gap
// between two acknowledgements.
func measure(write round, chosen options) (summary, error) {
	latencies := make([][]time.Duration, chosen.connections)
	group, ctx := errgroup.WithContext(context.Background())
	start := time.Now()
	for connection := range latencies {
		group.Go(func() error {
			for sent := start; len(latencies[connection]) == 0 || sent.Sub(start) < chosen.duration; {
				if err := write(ctx); err != nil {
					return err
				}
				acknowledged := time.Now()
				latencies[connection] = append(latencies[connection], acknowledged.Sub(sent))
				sent = acknowledged
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return summary{}, err
	}
	return summarize(slices.Concat(latencies...), chosen.pipeline, time.Since(start)), nil
}

func summarize(latencies []time.Duration, pipeline int, elapsed time.Duration) summary {
	slices.Sort(latencies)
	return summary{
		OpsPerSecond: float64(len(latencies)*pipeline) / elapsed.Seconds(),
		MedianMicros: latencies[len(latencies)/2].Seconds() * 1e6,
		MaxGapMicros: latencies[len(latencies)-1].Seconds() * 1e6,
	}
}

// Every round of a queue pushes before it claims, so a full batch is always waiting.
func expectClaimed(claimed int, chosen options) error {
	if claimed != chosen.pipeline {
		return fmt.Errorf("claimed %d messages, not %d", claimed, chosen.pipeline)
	}
	return nil
}
