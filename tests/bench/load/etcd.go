package main

import (
	"context"
	"fmt"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

const (
	// A put that was forwarded to a lost leader hangs for seconds after the election. Giving up on
	// it early makes the measured pause etcd's own, not the client's.
	etcdAttempt  = 25 * time.Millisecond
	etcdPatience = 30 * time.Second
)

// etcdRound returns one put, retried until it is acknowledged.
func etcdRound(chosen options, record []byte) (round, error) {
	if chosen.pipeline != 1 {
		return nil, fmt.Errorf("etcd has no -pipeline")
	}
	client, err := etcd.New(etcd.Config{Endpoints: []string{chosen.address}, Logger: zap.NewNop()})
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		for start := time.Now(); ; time.Sleep(time.Millisecond) {
			attempt, cancel := context.WithTimeout(ctx, etcdAttempt)
			_, err := client.Put(attempt, "bench", string(record))
			cancel()
			if err == nil || time.Since(start) > etcdPatience {
				return err
			}
		}
	}, nil
}
