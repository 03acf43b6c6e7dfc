package main

import (
	"cmp"
	"context"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// member is a connection to one member. It uses etcd's gRPC API directly, since its client library would hide failures by retrying.
type member struct {
	address string
	local   bool
	conn    *grpc.ClientConn
	// name is the member's, and leader that of the leader in term.
	name, leader string
	term         uint64
}

func (m *member) put(key, value string) (record, error) {
	err := m.call(func(ctx context.Context) error {
		response, err := etcdserverpb.NewKVClient(m.conn).Put(ctx, &etcdserverpb.PutRequest{Key: []byte(key), Value: []byte(value)})
		if err == nil && response.Header.RaftTerm != m.term {
			m.learn(ctx)
		}
		return err
	})
	return record{Server: cmp.Or(m.name, m.address), Leader: m.leader}, err
}

func (m *member) get(key string) (result record, err error) {
	err = m.call(func(ctx context.Context) error {
		response, err := etcdserverpb.NewKVClient(m.conn).Range(ctx, &etcdserverpb.RangeRequest{Key: []byte(key), Serializable: m.local})
		if err == nil && len(response.Kvs) > 0 {
			result.Value = new(string(response.Kvs[0].Value))
		}
		if err == nil && m.name == "" {
			m.learn(ctx)
		}
		return err
	})
	result.Server = cmp.Or(m.name, m.address)
	return result, err
}

// call connects anew after a failure, so that gRPC's back-off does not lengthen an outage.
func (m *member) call(f func(context.Context) error) (err error) {
	if m.conn == nil {
		m.conn, err = grpc.NewClient("passthrough:///"+m.address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithInitialWindowSize(1<<20))
		if err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if err = f(ctx); err != nil {
		_ = m.conn.Close()
		m.conn = nil
	}
	return err
}

// learn asks for the names. If that fails, the next write asks again.
func (m *member) learn(ctx context.Context) {
	m.leader = ""
	status, err := etcdserverpb.NewMaintenanceClient(m.conn).Status(ctx, &etcdserverpb.StatusRequest{})
	if err != nil {
		return
	}
	list, err := etcdserverpb.NewClusterClient(m.conn).MemberList(ctx, &etcdserverpb.MemberListRequest{})
	if err != nil {
		return
	}
	for _, peer := range list.Members {
		if peer.ID == status.Header.MemberId {
			m.name = peer.Name
		}
		if peer.ID == status.Leader {
			m.leader, m.term = peer.Name, status.RaftTerm
		}
	}
}
