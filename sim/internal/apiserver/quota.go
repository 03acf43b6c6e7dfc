package apiserver

import (
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/quota"
	"github.com/quorate-dev/quorate/sim/kube"
)

// chargeQuotas models the admission plugin ResourceQuota. It reads each quota's status, so a quota is enforced only
// once its controller has filled that in.
func (c *call) chargeQuotas(obj, old rules.Object) error {
	resource := c.kind.traits.Resource()
	if c.key.Namespace == "" || old != nil && !quota.Grows(obj) {
		return nil
	}
	var charged []*corev1.ResourceQuota
	for _, stored := range c.store.List(quota.Kind.GroupKind(), c.key.Namespace, nil) {
		q := stored.(*corev1.ResourceQuota)
		names := quota.Tracked(q.Status.Hard, resource)
		if len(names) == 0 || !quota.Covers(q, obj) {
			continue
		}
		asked := quota.Usage(obj, resource, c.Now())
		if old != nil && quota.Covers(q, old) {
			for name, had := range quota.Usage(old, resource, c.Now()) {
				had.Neg()
				quota.Add(asked, name, had)
			}
		}
		after, err := charge(q, names, obj, asked)
		if err != nil {
			return apierrors.NewForbidden(resource, c.key.Name, err)
		}
		charged = append(charged, after)
	}
	// A full quota refuses even a create whose object already exists, but such a create is not charged.
	if c.dryRun || old == nil && c.stored() != nil {
		return nil
	}
	for _, q := range charged {
		req := &kube.Request{Origin: kube.Origin{Actor: serverActor}, Verb: kube.Update, Kind: quota.Kind, Subresource: rules.Status, Object: q}
		req.Namespace, req.Name = q.Namespace, q.Name
		if _, err := c.Do(req); err != nil {
			return err
		}
	}
	return nil
}

// charge returns a quota with more used, or says why it has no room.
func charge(q *corev1.ResourceQuota, names []corev1.ResourceName, obj rules.Object, asked corev1.ResourceList) (*corev1.ResourceQuota, error) {
	if missing := quota.Unspecified(obj, names); len(missing) > 0 {
		return nil, fmt.Errorf("failed quota: %s: must specify %s", q.Name, strings.Join(missing, "; "))
	}
	after := *q
	after.Status.Used = maps.Clone(q.Status.Used)
	var exceeded []corev1.ResourceName
	for _, name := range names {
		if _, counted := q.Status.Used[name]; !counted {
			return nil, fmt.Errorf("status unknown for quota: %s, resources: %s", q.Name, name)
		}
		if more := asked[name]; more.Sign() > 0 {
			quota.Add(after.Status.Used, name, more)
			if used := after.Status.Used[name]; used.Cmp(q.Status.Hard[name]) > 0 {
				exceeded = append(exceeded, name)
			}
		}
	}
	if len(exceeded) == 0 {
		return &after, nil
	}
	amounts := func(list corev1.ResourceList) string {
		var parts []string
		for _, name := range exceeded {
			parts = append(parts, string(name)+"="+new(list[name]).String())
		}
		return strings.Join(parts, ",")
	}
	return nil, fmt.Errorf("exceeded quota: %s, requested: %s, used: %s, limited: %s", q.Name, amounts(asked), amounts(q.Status.Used), amounts(q.Status.Hard))
}
