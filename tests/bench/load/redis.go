package main

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	redisStream   = "bench"
	redisReplicas = 2
	redisPatience = 30 * time.Second
)

// redisRound empties the stream, and returns a pipeline of XADDs that ends by waiting for both
// replicas. WAIT comes first even when syncing, because it makes the replicas report at once.
func redisRound(chosen options, record []byte) (round, error) {
	client := redis.NewClient(&redis.Options{
		Addr:            chosen.address,
		Protocol:        2,
		PoolSize:        chosen.connections,
		MaxRetries:      -1,
		ReadTimeout:     2 * redisPatience,
		WriteBufferSize: chosen.pipeline * (chosen.size + 64),
	})
	write := func(ctx context.Context) error {
		pipeline := client.Pipeline()
		for range chosen.pipeline {
			pipeline.Do(ctx, "XADD", redisStream, "*", "d", record)
		}
		return awaitCopies(ctx, pipeline, chosen.synced)
	}
	ctx := context.Background()
	emptying := client.Pipeline()
	emptying.Del(ctx, redisStream)
	return write, awaitCopies(ctx, emptying, chosen.synced)
}

func awaitCopies(ctx context.Context, pipeline redis.Pipeliner, synced bool) error {
	received := pipeline.Do(ctx, "WAIT", redisReplicas, redisPatience.Milliseconds())
	var stored *redis.Cmd
	if synced {
		stored = pipeline.Do(ctx, "WAITAOF", 1, redisReplicas, redisPatience.Milliseconds())
	}
	if _, err := pipeline.Exec(ctx); err != nil {
		return err
	}
	if replicas, _ := received.Int(); replicas < redisReplicas {
		return fmt.Errorf("too few replicas answered: %v", received)
	}
	if !synced {
		return nil
	}
	if counts, _ := stored.Int64Slice(); len(counts) != 2 || counts[0]+counts[1] <= redisReplicas {
		return fmt.Errorf("too few copies were synced: %v", stored)
	}
	return nil
}
