package main

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"
)

const (
	natsStream   = "bench"
	natsPatience = 30 * time.Second
)

// jetStreamQueue returns a round that pushes a batch to a work queue, claims one, and acknowledges
// it. The stream and its consumer are both named "bench", and must exist.
func jetStreamQueue(chosen options, record []byte) (round, error) {
	connection, err := nats.Connect(chosen.address, nats.NoReconnect())
	if err != nil {
		return nil, err
	}
	inFlight := jetstream.WithPublishAsyncMaxPending(chosen.connections * chosen.pipeline)
	stream, err := jetstream.New(connection, inFlight, jetstream.WithPublishAsyncTimeout(natsPatience))
	if err != nil {
		return nil, err
	}
	push := pushEach
	if chosen.fast {
		push = pushFast
	}
	consumer, err := stream.Consumer(context.Background(), natsStream, natsStream)
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, natsPatience)
		defer cancel()
		if err := push(ctx, stream, record, chosen.pipeline); err != nil {
			return err
		}
		return claimAndAcknowledge(ctx, consumer, chosen)
	}, err
}

func pushEach(_ context.Context, stream jetstream.JetStream, record []byte, count int) error {
	pushes := make([]jetstream.PubAckFuture, count)
	for index := range pushes {
		var err error
		if pushes[index], err = stream.PublishAsync(natsStream, record); err != nil {
			return err
		}
	}
	for _, push := range pushes {
		select {
		case <-push.Ok():
		case err := <-push.Err():
			return err
		}
	}
	return nil
}

func pushFast(ctx context.Context, stream jetstream.JetStream, record []byte, count int) error {
	flow := jetstreamext.FastPublishFlowControl{Flow: uint16(count), AckTimeout: natsPatience}
	batch, err := jetstreamext.NewFastPublisher(stream, flow)
	for added := 1; err == nil && added < count; added++ {
		_, err = batch.Add(natsStream, record)
	}
	if err == nil {
		_, err = batch.Commit(ctx, natsStream, record)
	}
	return err
}

// A work queue takes an acknowledgement for each message. They are replicated in order, so only the
// last is awaited.
func claimAndAcknowledge(ctx context.Context, consumer jetstream.Consumer, chosen options) error {
	batch, err := consumer.Fetch(chosen.pipeline, jetstream.FetchMaxWait(natsPatience))
	if err != nil {
		return err
	}
	claimed := 0
	for message := range batch.Messages() {
		if claimed++; claimed < chosen.pipeline {
			err = errors.Join(err, message.Ack())
		} else {
			err = errors.Join(err, message.DoubleAck(ctx))
		}
	}
	return errors.Join(err, batch.Error(), expectClaimed(claimed, chosen))
}
