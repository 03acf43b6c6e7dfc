package kubelet

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// environment resolves a container's variables as it starts.
func (w *worker) environment(spec *corev1.Container) (map[string]string, error) {
	if len(spec.Env) == 0 && len(spec.EnvFrom) == 0 {
		return nil, nil
	}
	env := make(map[string]string, len(spec.Env))
	for _, from := range spec.EnvFrom {
		var data map[string]string
		var err error
		if ref := from.ConfigMapRef; ref != nil {
			data, err = w.read(source{kube.ConfigMapKind, ref.Name, ref.Optional})
		} else if ref := from.SecretRef; ref != nil {
			data, err = w.read(source{kube.SecretKind, ref.Name, ref.Optional})
		}
		if err != nil {
			return nil, err
		}
		for name, value := range data {
			env[from.Prefix+name] = value
		}
	}
	for _, v := range spec.Env {
		var data map[string]string
		var err error
		switch from := v.ValueFrom; {
		case from == nil:
			env[v.Name] = expand(v.Value, env)
		case from.FieldRef != nil:
			env[v.Name] = w.field(w.pod, from.FieldRef.FieldPath)
		case from.ResourceFieldRef != nil:
			env[v.Name] = w.amount(from.ResourceFieldRef, spec.Name)
		case from.ConfigMapKeyRef != nil:
			ref := from.ConfigMapKeyRef
			data, err = w.read(source{kube.ConfigMapKind, ref.Name, ref.Optional}, corev1.KeyToPath{Key: ref.Key, Path: v.Name})
		case from.SecretKeyRef != nil:
			ref := from.SecretKeyRef
			data, err = w.read(source{kube.SecretKind, ref.Name, ref.Optional}, corev1.KeyToPath{Key: ref.Key, Path: v.Name})
		}
		if err != nil {
			return nil, err
		}
		if value, ok := data[v.Name]; ok {
			env[v.Name] = value
		}
	}
	return env, nil
}

func (w *worker) field(pod *corev1.Pod, path string) string {
	name, key, _ := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	switch name {
	case "metadata.name":
		return pod.Name
	case "metadata.namespace":
		return pod.Namespace
	case "metadata.uid":
		return string(pod.UID)
	case "metadata.labels":
		return pod.Labels[key]
	case "metadata.annotations":
		return pod.Annotations[key]
	case "spec.nodeName":
		return w.name
	case "spec.serviceAccountName":
		return pod.Spec.ServiceAccountName
	case "status.hostIP", "status.hostIPs":
		return w.address
	case "status.podIP", "status.podIPs":
		return w.ip
	}
	w.Fail(kube.NotModelled("the field %q in the environment or a volume of pod %s/%s", path, pod.Namespace, pod.Name))
	return ""
}

// expand replaces $(NAME) where NAME is known, and $$ with $.
func expand(s string, env map[string]string) string {
	if !strings.Contains(s, "$") {
		return s
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(s, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		end := strings.IndexByte(rest, ')')
		if !strings.HasPrefix(rest, "(") || end < 0 {
			out.WriteByte('$')
			s = strings.TrimPrefix(rest, "$")
			continue
		}
		value, known := env[rest[1:end]]
		if !known {
			value = "$" + rest[:end+1]
		}
		out.WriteString(value)
		s = rest[end+1:]
	}
}

// withServices adds the variables that name the API server and, unless the pod declines them, its namespace's Services.
func (w *worker) withServices(own map[string]string) map[string]string {
	env := map[string]string{}
	for _, obj := range w.List(model.Service.GroupKind(), "", nil) {
		s := obj.(*corev1.Service)
		linked := s.Namespace == w.pod.Namespace && ptr.Deref(w.pod.Spec.EnableServiceLinks, true) || s.Namespace == corev1.NamespaceDefault && s.Name == "kubernetes"
		if !linked || len(s.Spec.Ports) == 0 || s.Spec.ClusterIP == "" || s.Spec.ClusterIP == corev1.ClusterIPNone {
			continue
		}
		name, port := strings.ToUpper(strings.ReplaceAll(s.Name, "-", "_")), s.Spec.Ports[0]
		env[name+"_SERVICE_HOST"], env[name+"_SERVICE_PORT"] = s.Spec.ClusterIP, fmt.Sprint(port.Port)
		env[name+"_PORT"] = fmt.Sprintf("%s://%s:%d", strings.ToLower(string(port.Protocol)), s.Spec.ClusterIP, port.Port)
	}
	maps.Copy(env, own)
	return env
}

// amount is a resourceFieldRef's value. A limit that is not set is what the node can allocate.
func (w *worker) amount(ref *corev1.ResourceFieldSelector, own string) string {
	all := slices.Concat(w.pod.Spec.InitContainers, w.pod.Spec.Containers)
	i := slices.IndexFunc(all, func(c corev1.Container) bool { return c.Name == cmp.Or(ref.ContainerName, own) })
	if i < 0 {
		return ""
	}
	bound, name, _ := strings.Cut(ref.Resource, ".")
	quantity := all[i].Resources.Requests[corev1.ResourceName(name)]
	if bound == "limits" {
		quantity = all[i].Resources.Limits[corev1.ResourceName(name)]
		if node := model.Get[*corev1.Node](w.Env, model.Node, "", w.name); quantity.IsZero() && node != nil {
			quantity = node.Status.Allocatable[corev1.ResourceName(name)]
		}
	}
	return fmt.Sprint(int64(math.Ceil(float64(quantity.MilliValue()) / float64(cmp.Or(ref.Divisor.MilliValue(), 1000)))))
}
