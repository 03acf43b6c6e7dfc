package kubelet

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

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
