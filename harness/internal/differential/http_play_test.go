package differential_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/quorate-dev/quorate/sim/kube"
)

// route is how a sequence reaches a server: as a backend's calls if media is empty, and else through client-go.
type route struct {
	media string
	// spoil, if set, stands between client-go and the simulator.
	spoil func(http.RoundTripper) http.RoundTripper
}

func (r *rig) realOver(way route, s sequence) []outcome {
	if way.media == "" {
		return r.onReal(s)
	}
	r.played++
	r.playing = nil
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	p := &player{material: r.material, namespace: fmt.Sprintf("seq%05d", r.played), settle: func() { time.Sleep(100 * time.Millisecond) }}
	return p.playOver(newRemote(ctx, r.plane.Config, r.config.Catalog, way.media), s)
}

func (r *rig) simOver(way route, s sequence) (outcomes []outcome) {
	GinkgoHelper()
	if way.media == "" {
		return r.onSim(s, nil)
	}
	Expect(asOperator(r.config, func(config *rest.Config) {
		config = rest.CopyConfig(config)
		config.Wrap(way.spoil)
		p := &player{material: r.material, namespace: "seq00000", settle: func() {}}
		outcomes = p.playOver(newRemote(context.Background(), config, r.config.Catalog, way.media), s)
	})).To(Succeed())
	return outcomes
}

// playOver adds a last outcome, which holds what two watches of each kind showed: of everything, and of one label.
func (p *player) playOver(api *remote, s sequence) []outcome {
	p.api, p.envelope = api, &api.envelope
	var kinds []string
	for i := range s.Steps {
		if kind := s.Steps[i].Kind; kind != namespaceKind && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	selectors := []labels.Selector{labels.Everything(), labels.SelectorFromSet(labels.Set{"app": "a"})}
	watches := map[string][]watch.Interface{}
	for _, name := range kinds {
		list := kube.Request{Verb: kube.List, Kind: p.material.find(name).gvk(), Limit: 1}
		since := strconv.FormatUint(must(api.Do(&list)).Revision, 10)
		for _, selector := range selectors {
			list.Labels, list.Limit = selector, 0
			w := must(api.address(http.MethodGet, &list).Param("watch", "true").Param("resourceVersion", since).Watch(api.ctx))
			defer w.Stop()
			watches[name] = append(watches[name], w)
		}
	}
	outcomes, last := p.play(s), outcome{Events: map[string][]watchEvent{}}
	for _, name := range kinds {
		k := p.material.find(name)
		// Each watch is read up to a marker, so that no wait decides what it showed.
		marker := p.request(&step{Verb: kube.Create, Kind: name, Name: "end-" + k.gvk().Version, Edits: []json.RawMessage{jsonf(`{"metadata":{"labels":{"app":"a"}}}`)}})
		if marker.Name = "end-" + p.namespace + "-" + k.gvk().Version; !k.ClusterScoped {
			marker.Namespace = "default"
		}
		marker.Object.SetName(marker.Name)
		must(api.Do(marker))
		for i, w := range watches[name] {
			last.Events[name+" "+selectors[i].String()] = p.eventsUntil(marker, api, w)
		}
	}
	return append(outcomes, last)
}

func (p *player) eventsUntil(marker *kube.Request, api *remote, w watch.Interface) []watchEvent {
	var events []watch.Event
	for e := range w.ResultChan() {
		if e.Type == watch.Error {
			return []watchEvent{{Type: fmt.Sprint("error ", e.Object)}}
		}
		obj := api.typed(e.Object, marker.Kind)
		if obj.GetName() == marker.Name {
			return p.watched(events)
		}
		if obj.GetNamespace() == p.namespace || strings.HasPrefix(obj.GetName(), p.namespace+"-") {
			events = append(events, watch.Event{Type: e.Type, Object: obj})
		}
	}
	return []watchEvent{{Type: "ended early"}}
}
