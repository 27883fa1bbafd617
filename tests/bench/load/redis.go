package main

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	redisKey      = "bench"
	redisGroup    = "workers"
	redisReplicas = 2
	redisPatience = 30 * time.Second
)

// dialRedis connects, and deletes what an earlier run left.
func dialRedis(chosen options) (*redis.Client, error) {
	client := redis.NewClient(&redis.Options{
		Addr:            chosen.address,
		Protocol:        2,
		PoolSize:        chosen.connections,
		MaxRetries:      -1,
		ReadTimeout:     2 * redisPatience,
		WriteBufferSize: chosen.pipeline * (chosen.size + 64),
	})
	ctx := context.Background()
	emptying := client.Pipeline()
	emptying.Del(ctx, redisKey)
	return client, awaitCopies(ctx, emptying, chosen.synced)
}

func redisAppend(chosen options, record []byte) (round, error) {
	return redisRepeat(chosen, "XADD", redisKey, "*", "d", record)
}

func redisIncrement(chosen options, _ []byte) (round, error) {
	return redisRepeat(chosen, "INCR", redisKey)
}

// redisRepeat returns a pipeline of one command that ends by waiting for both replicas.
func redisRepeat(chosen options, command ...any) (round, error) {
	client, err := dialRedis(chosen)
	return func(ctx context.Context) error {
		pipeline := client.Pipeline()
		for range chosen.pipeline {
			pipeline.Do(ctx, command...)
		}
		return awaitCopies(ctx, pipeline, chosen.synced)
	}, err
}

// redisQueue returns one pipeline that acknowledges an earlier claim, pushes a batch and claims
// one, so that all three share a wait for the copies.
func redisQueue(chosen options, record []byte) (round, error) {
	client, err := dialRedis(chosen)
	if err != nil {
		return nil, err
	}
	claims := make(chan []redis.XMessage, chosen.connections)
	for range chosen.connections {
		claims <- nil
	}
	claim := redis.XReadGroupArgs{
		Group:    redisGroup,
		Consumer: redisGroup,
		Streams:  []string{redisKey, ">"},
		Count:    int64(chosen.pipeline),
		Block:    -1,
	}
	return func(ctx context.Context) error {
		pipeline := client.Pipeline()
		acknowledge(ctx, pipeline, <-claims)
		for range chosen.pipeline {
			pipeline.Do(ctx, "XADD", redisKey, "*", "d", record)
		}
		claimed := pipeline.XReadGroup(ctx, &claim)
		defer func() { claims <- messagesOf(claimed) }()
		if err := awaitCopies(ctx, pipeline, chosen.synced); err != nil {
			return err
		}
		return expectClaimed(len(messagesOf(claimed)), chosen)
	}, client.XGroupCreateMkStream(context.Background(), redisKey, redisGroup, "0").Err()
}

// acknowledge also deletes the messages, as the other queues do.
func acknowledge(ctx context.Context, pipeline redis.Pipeliner, messages []redis.XMessage) {
	if len(messages) == 0 {
		return
	}
	command := []any{"XACKDEL", redisKey, redisGroup, "IDS", len(messages)}
	for _, message := range messages {
		command = append(command, message.ID)
	}
	pipeline.Do(ctx, command...)
}

func messagesOf(claimed *redis.XStreamSliceCmd) []redis.XMessage {
	if len(claimed.Val()) == 0 {
		return nil
	}
	return claimed.Val()[0].Messages
}

// awaitCopies sends the pipeline. WAIT comes first even when syncing, because it makes the replicas
// report at once.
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
