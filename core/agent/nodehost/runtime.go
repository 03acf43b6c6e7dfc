package nodehost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// callTimeout keeps a runtime that hangs from hiding the one that works.
const callTimeout = 2 * time.Second

// runtime is a connection to the container runtime that runs this pod.
type runtime struct {
	cri.RuntimeServiceClient
	conn *grpc.ClientConn
	// own holds the pod's containers as they were on connecting.
	own []*cri.Container
}

func (r *runtime) close() { _ = r.conn.Close() }

// sockets lists those that exist of the kubelet's own setting and the usual places.
func (h *host) sockets() []string {
	usual := []string{"/run/containerd/containerd.sock", "/run/k3s/containerd/containerd.sock", "/run/k0s/containerd.sock", "/run/crio/crio.sock", "/run/cri-dockerd.sock"}
	if path := strings.TrimPrefix(h.kubelet().ContainerRuntimeEndpoint, "unix://"); path != "" {
		// /var/run is an absolute link, which would lead out of the node's root.
		if path = strings.Replace(path, "/var/run/", "/run/", 1); !slices.Contains(usual, path) {
			usual = slices.Insert(usual, 0, path)
		}
	}
	return slices.DeleteFunc(usual, func(path string) bool {
		_, err := os.Lstat(h.path(path))
		return err != nil
	})
}

// connect finds the kubelet's runtime by asking each for this very pod. A node may have
// another, such as Docker's containerd, to which every pod would seem to have stopped.
func (h *host) connect(ctx context.Context, timeout time.Duration) (*runtime, error) {
	for giveUp := h.Uptime() + timeout; ; time.Sleep(h.pollEvery) {
		errs := []error{errors.New("found no container runtime that runs this pod")}
		for _, socket := range h.sockets() {
			r, err := h.dial(ctx, socket)
			if err == nil {
				return r, nil
			}
			errs = append(errs, fmt.Errorf("%s: %w", socket, err))
		}
		if ctx.Err() != nil || h.Uptime() >= giveUp {
			return nil, errors.Join(errs...)
		}
	}
}

func (h *host) dial(ctx context.Context, socket string) (*runtime, error) {
	conn, err := grpc.NewClient("unix://"+h.path(socket), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	r := &runtime{RuntimeServiceClient: cri.NewRuntimeServiceClient(conn), conn: conn}
	filter := &cri.ContainerFilter{}
	// The pod of a version 1 order is not told its UID, and makes do with a runtime that has any container.
	if _, pod := h.Permit(); pod != "" {
		filter.LabelSelector = map[string]string{labelPodUID: string(pod)}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	list, err := r.ListContainers(ctx, &cri.ListContainersRequest{Filter: filter})
	if r.own = list.GetContainers(); err == nil && len(r.own) == 0 {
		err = errors.New("it lists none of the pod's containers")
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

const (
	labelPodUID    = "io.kubernetes.pod.uid"
	labelContainer = "io.kubernetes.container.name"
)

// containerID returns the ID of this pod's container of that name, or nothing if it has not been made.
func (h *host) containerID(ctx context.Context, name string, timeout time.Duration) (string, error) {
	_, pod := h.Permit()
	if pod == "" {
		return "", errors.New("the pod was not told its UID")
	}
	r, err := h.connect(ctx, timeout)
	if err != nil {
		return "", err
	}
	defer r.close()
	var newest *cri.Container
	for _, c := range r.own {
		if labels := c.GetLabels(); labels[labelPodUID] == string(pod) && labels[labelContainer] == name && c.GetCreatedAt() >= newest.GetCreatedAt() {
			newest = c
		}
	}
	return newest.GetId(), nil
}
