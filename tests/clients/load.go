package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

const (
	clientCount  = 3
	keyCount     = 4
	patience     = 2 * time.Second
	betweenCalls = 100 * time.Millisecond
)

// A call is a read or a write of one key. Times are in nanoseconds since the load began.
type call struct {
	Key      string
	Writes   bool
	Value    string // written or read; empty if the key was absent
	Began    int64
	Ended    int64
	Answered bool // a write that was not may still take effect at any later time
	Revision int64
	Cluster  uint64 // etcd's ID, which a restore or a recovery changes
}

// load has etcd's own client read and write a few keys until standard input is closed, and saves the history.
func load(arguments []string) error {
	folder, file, endpoints := arguments[0], arguments[1], arguments[2:]
	tls, err := transport.TLSInfo{
		TrustedCAFile: filepath.Join(folder, "ca.crt"),
		CertFile:      filepath.Join(folder, "tls.crt"),
		KeyFile:       filepath.Join(folder, "tls.key"),
	}.ClientConfig()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	began := time.Now()
	histories := make([][]call, clientCount)
	var running sync.WaitGroup
	for number := range histories {
		client, err := clientv3.New(clientv3.Config{
			Endpoints: endpoints, TLS: tls, Logger: zap.NewNop(),
			DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: patience,
		})
		if err != nil {
			return err
		}
		defer client.Close()
		running.Go(func() { histories[number] = callUntilStopped(ctx, client, number, began, endpoints) })
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	stop()
	running.Wait()
	if err != nil {
		return err
	}
	var all []call
	for _, history := range histories {
		all = append(all, history...)
	}
	text, err := json.Marshal(all)
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o600)
}

func callUntilStopped(stopped context.Context, client *clientv3.Client, number int, began time.Time, seeds []string) []call {
	var history []call
	for count := 0; stopped.Err() == nil; count++ {
		time.Sleep(betweenCalls)
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		if count%20 == 0 && client.Sync(ctx) == nil {
			// After a recovery, none of the members that it knew may be left.
			client.SetEndpoints(append(client.Endpoints(), seeds...)...)
		}
		next := call{Key: fmt.Sprint("registers/", rand.IntN(keyCount)), Writes: rand.IntN(2) == 0}
		next.Began = int64(time.Since(began))
		if next.Writes {
			next.Value = fmt.Sprint(number, "-", count)
			if reply, err := client.Put(ctx, next.Key, next.Value); err == nil {
				next.Answered, next.Revision, next.Cluster = true, reply.Header.Revision, reply.Header.ClusterId
			}
		} else if reply, err := client.Get(ctx, next.Key); err == nil {
			next.Answered, next.Revision, next.Cluster = true, reply.Header.Revision, reply.Header.ClusterId
			for _, pair := range reply.Kvs {
				next.Value = string(pair.Value)
			}
		}
		next.Ended = int64(time.Since(began))
		cancel()
		if next.Answered || next.Writes {
			history = append(history, next)
		}
	}
	return history
}
