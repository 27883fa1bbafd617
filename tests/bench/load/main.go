// Command load drives the two peer workloads that the peers' own tools cannot express, and prints
// what it saw as one JSON object.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

type options struct {
	address     string
	duration    time.Duration
	size        int
	connections int
	pipeline    int
	synced      bool
}

// A round writes one pipeline of records and returns once all of them are acknowledged.
type round func(context.Context) error

type summary struct {
	OpsPerSecond float64 `json:"ops_per_s"`
	MedianMicros float64 `json:"p50_us"`
	MaxGapMicros float64 `json:"max_gap_us"`
}

func main() {
	log.SetFlags(0)
	var chosen options
	peer := flag.String("peer", "", "redis or etcd")
	flag.StringVar(&chosen.address, "address", "", "HOST:PORT of the server")
	flag.DurationVar(&chosen.duration, "duration", time.Second, "how long to write")
	flag.IntVar(&chosen.size, "size", 1024, "bytes in a record")
	flag.IntVar(&chosen.connections, "connections", 1, "rounds in flight")
	flag.IntVar(&chosen.pipeline, "pipeline", 1, "records in a round (redis)")
	flag.BoolVar(&chosen.synced, "synced", false, "wait until every copy is synced (redis)")
	flag.Parse()

	write, err := connect(*peer, chosen)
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

func connect(peer string, chosen options) (round, error) {
	if chosen.address == "" || min(chosen.size, chosen.connections, chosen.pipeline) < 1 {
		return nil, fmt.Errorf("give an -address, and a positive -size, -connections and -pipeline")
	}
	record := make([]byte, chosen.size)
	rand.Read(record)
	switch peer {
	case "redis":
		return redisRound(chosen, record)
	case "etcd":
		return etcdRound(chosen, record)
	}
	return nil, fmt.Errorf("-peer is %q, but must be redis or etcd", peer)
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
