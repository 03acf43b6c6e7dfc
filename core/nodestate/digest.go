package nodestate

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
)

// The types in this file name what an installer's digest covers, and are frozen.
// A digest that differed after an upgrade would have every node interrupted again.
// A new field must therefore come last, and be left out while it is empty.
type program struct {
	Image   string     `json:"image"`
	Command []string   `json:"command,omitempty"`
	Args    []string   `json:"args,omitempty"`
	Env     []variable `json:"env,omitempty"`
}

type variable struct {
	Name      string  `json:"name"`
	Value     string  `json:"value,omitempty"`
	ValueFrom *source `json:"valueFrom,omitempty"`
}

type source struct {
	Field     *fieldSource    `json:"fieldRef,omitempty"`
	Resource  *resourceSource `json:"resourceFieldRef,omitempty"`
	ConfigMap *keySource      `json:"configMapKeyRef,omitempty"`
	Secret    *keySource      `json:"secretKeyRef,omitempty"`
	File      *fileSource     `json:"fileKeyRef,omitempty"`
}

type fieldSource struct {
	APIVersion string `json:"apiVersion,omitempty"`
	FieldPath  string `json:"fieldPath"`
}

type resourceSource struct {
	ContainerName string `json:"containerName,omitempty"`
	Resource      string `json:"resource"`
	Divisor       string `json:"divisor"`
}

type keySource struct {
	Name     string `json:"name,omitempty"`
	Key      string `json:"key"`
	Optional *bool  `json:"optional,omitempty"`
}

type fileSource struct {
	VolumeName string `json:"volumeName"`
	Path       string `json:"path"`
	Key        string `json:"key"`
	Optional   *bool  `json:"optional,omitempty"`
}

func digestProgram(in v1alpha1.Program) string {
	p := program{Image: in.Image, Command: in.Command, Args: in.Args}
	for _, env := range in.Env {
		p.Env = append(p.Env, variable{Name: env.Name, Value: env.Value, ValueFrom: sourceOf(env.ValueFrom)})
	}
	// Strings and booleans always encode.
	data, _ := json.Marshal(p)
	return digest(data)
}

func sourceOf(in *corev1.EnvVarSource) *source {
	if in == nil {
		return nil
	}
	var s source
	if r := in.FieldRef; r != nil {
		s.Field = &fieldSource{r.APIVersion, r.FieldPath}
	}
	if r := in.ResourceFieldRef; r != nil {
		divisor := r.Divisor.DeepCopy()
		s.Resource = &resourceSource{r.ContainerName, r.Resource, divisor.String()}
	}
	if r := in.ConfigMapKeyRef; r != nil {
		s.ConfigMap = &keySource{r.Name, r.Key, r.Optional}
	}
	if r := in.SecretKeyRef; r != nil {
		s.Secret = &keySource{r.Name, r.Key, r.Optional}
	}
	if r := in.FileKeyRef; r != nil {
		s.File = &fileSource{r.VolumeName, r.Path, r.Key, r.Optional}
	}
	return &s
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
