package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

const (
	// A put that was forwarded to a lost leader hangs for seconds after the election. Giving up on
	// it early makes the measured pause etcd's own, not the client's.
	etcdAttempt  = 25 * time.Millisecond
	etcdPatience = 30 * time.Second

	etcdConnections = 4
)

// etcdClients each have a connection of their own. A few do better than one, or than many.
type etcdClients []*etcd.Client

func (clients etcdClients) any() *etcd.Client {
	return clients[rand.IntN(len(clients))]
}

func dialEtcd(chosen options) (etcdClients, error) {
	if chosen.pipeline != 1 {
		return nil, fmt.Errorf("etcd has no -pipeline")
	}
	clients := make(etcdClients, min(chosen.connections, etcdConnections))
	for index := range clients {
		client, err := etcd.New(etcd.Config{Endpoints: []string{chosen.address}, Logger: zap.NewNop()})
		if err != nil {
			return nil, err
		}
		clients[index] = client
	}
	return clients, nil
}

// etcdRetry returns one put, retried until it is acknowledged.
func etcdRetry(chosen options, record []byte) (round, error) {
	clients, err := dialEtcd(chosen)
	return func(ctx context.Context) error {
		for start := time.Now(); ; time.Sleep(time.Millisecond) {
			attempt, cancel := context.WithTimeout(ctx, etcdAttempt)
			_, err := clients.any().Put(attempt, "bench", string(record))
			cancel()
			if err == nil || time.Since(start) > etcdPatience {
				return err
			}
		}
	}, err
}
