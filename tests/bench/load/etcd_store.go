package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"

	etcd "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
)

const (
	etcdMostOperations = 128 // In one transaction.
	etcdFillers        = 16
	openingBalance     = "1000"
)

func etcdKey(number int) string {
	return "key-" + strconv.Itoa(number)
}

// etcdStore connects, and with -fill gives every key the value.
func etcdStore(chosen options, value string) (etcdClients, error) {
	if chosen.keys < 2 {
		return nil, fmt.Errorf("give at least 2 -keys")
	}
	clients, err := dialEtcd(chosen)
	if err != nil || !chosen.fill {
		return clients, err
	}
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(etcdFillers)
	for first := 0; first < chosen.keys; first += etcdMostOperations {
		var puts []etcd.Op
		for number := first; number < min(first+etcdMostOperations, chosen.keys); number++ {
			puts = append(puts, etcd.OpPut(etcdKey(number), value))
		}
		group.Go(func() error {
			_, err := clients.any().Txn(ctx).Then(puts...).Commit()
			return err
		})
	}
	return clients, group.Wait()
}

func etcdPut(chosen options, record []byte) (round, error) {
	value := string(record)
	clients, err := etcdStore(chosen, value)
	return func(ctx context.Context) error {
		_, err := clients.any().Put(ctx, etcdKey(rand.IntN(chosen.keys)), value)
		return err
	}, err
}

// etcdGet returns a get that is linearizable, as etcd's are by default.
func etcdGet(chosen options, record []byte) (round, error) {
	clients, err := etcdStore(chosen, string(record))
	return func(ctx context.Context) error {
		found, err := clients.any().Get(ctx, etcdKey(rand.IntN(chosen.keys)))
		if err == nil && len(found.Kvs) == 0 {
			return errUnfilled
		}
		return err
	}, err
}

// etcdTransfer returns a serializable transfer in two requests, which is one fewer than etcd's STM
// takes. The read may be stale, since the commit checks it, and a failed commit reads again.
func etcdTransfer(chosen options, _ []byte) (round, error) {
	clients, err := etcdStore(chosen, openingBalance)
	return func(ctx context.Context) error {
		from := rand.IntN(chosen.keys)
		to := (from + 1 + rand.IntN(chosen.keys-1)) % chosen.keys
		reads := []etcd.Op{
			etcd.OpGet(etcdKey(from), etcd.WithSerializable()),
			etcd.OpGet(etcdKey(to), etcd.WithSerializable()),
		}
		answer, err := clients.any().Txn(ctx).Then(reads...).Commit()
		for err == nil {
			answer, err = commitTransfer(clients.any().Txn(ctx), answer, reads)
			if err == nil && answer.Succeeded {
				break
			}
		}
		return err
	}, err
}

var errUnfilled = fmt.Errorf("a key is missing: run once with -fill")

func commitTransfer(
	txn etcd.Txn, read *etcd.TxnResponse, reads []etcd.Op,
) (*etcd.TxnResponse, error) {
	var unchanged []etcd.Cmp
	var writes []etcd.Op
	for index, change := range []int{-1, 1} {
		found := read.Responses[index].GetResponseRange().Kvs
		if len(found) == 0 {
			return nil, errUnfilled
		}
		key := string(found[0].Key)
		balance, err := strconv.Atoi(string(found[0].Value))
		if err != nil {
			return nil, err
		}
		unchanged = append(unchanged, etcd.Compare(etcd.ModRevision(key), "=", found[0].ModRevision))
		writes = append(writes, etcd.OpPut(key, strconv.Itoa(balance+change)))
	}
	return txn.If(unchanged...).Then(writes...).Else(reads...).Commit()
}
