package builtin

import (
	"math"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/internal/crontab"
)

func jobHooks() hooks[batchv1.Job] {
	return hooks[batchv1.Job]{
		defaults: defaultJob, prepare: prepareJob, validate: validateJob,
		prepareStatus: func(job, old *batchv1.Job, cluster rules.Cluster) {
			if len(job.Labels) == 0 && len(old.Spec.Template.Labels) > 0 {
				job.Labels = old.Spec.Template.Labels
				cluster.DefaultedOnRead()
			}
		},
		fields: func(job *batchv1.Job) fields.Set {
			return fields.Set{"status.successful": strconv.Itoa(int(job.Status.Succeeded))}
		},
	}
}

func defaultJob(job *batchv1.Job) {
	spec := &job.Spec
	if spec.Parallelism == nil {
		setIfNil(&spec.Completions, 1)
	}
	setIfNil(&spec.Parallelism, 1)
	if spec.BackoffLimitPerIndex != nil {
		setIfNil(&spec.BackoffLimit, math.MaxInt32)
	}
	setIfNil(&spec.BackoffLimit, 6)
	setIfNil(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	setIfNil(&spec.Suspend, false)
	setIfNil(&spec.ManualSelector, false)
	if spec.PodFailurePolicy != nil {
		setIfNil(&spec.PodReplacementPolicy, batchv1.Failed)
		for _, rule := range spec.PodFailurePolicy.Rules {
			for i := range rule.OnPodConditions {
				setIfZero(&rule.OnPodConditions[i].Status, corev1.ConditionTrue)
			}
		}
	}
	setIfNil(&spec.PodReplacementPolicy, batchv1.TerminatingOrFailed)
	if len(job.Labels) == 0 {
		job.Labels = spec.Template.Labels
	}
	defaultPodSpec(&spec.Template.Spec)
}

// prepareJob gives a new job a selector that no other job's pods match.
func prepareJob(job, old *batchv1.Job, cluster rules.Cluster) error {
	if old != nil || *job.Spec.ManualSelector {
		return nil
	}
	template, uid := &job.Spec.Template, string(job.UID)
	// A real server shares one map between a job without labels and its template,
	// until it copies the job to generate a name.
	inherits := len(job.Labels) == 0 || shape.SameMap(job.Labels, template.Labels) && job.GenerateName == ""
	if len(job.Labels) == 0 {
		cluster.DefaultedOnRead()
	}
	for key, value := range generatedLabels(job) {
		if _, ok := template.Labels[key]; !ok {
			template.Labels = withEntry(template.Labels, key, value)
		}
	}
	if inherits {
		job.Labels = template.Labels
	}
	selector := metav1.LabelSelector{}
	if job.Spec.Selector != nil {
		selector = *job.Spec.Selector
	}
	if _, ok := selector.MatchLabels[batchv1.ControllerUidLabel]; !ok {
		selector.MatchLabels = withEntry(selector.MatchLabels, batchv1.ControllerUidLabel, uid)
	}
	job.Spec.Selector = &selector
	return nil
}

func validateJob(job, old *batchv1.Job) field.ErrorList {
	var c check
	spec, path := &job.Spec, specPath()
	c.jobSpec(path, spec)
	c.selectorMatchesTemplate(spec.Selector, &spec.Template)
	c.generatedSelector(job)
	if old == nil {
		return c.errs
	}
	indexed := *spec.CompletionMode == batchv1.IndexedCompletion
	if !indexed || spec.Completions == nil || *spec.Completions != *spec.Parallelism {
		immutable(&c, path.Child("completions"), &spec.Completions, &old.Spec.Completions)
	}
	immutable(&c, path.Child("selector"), &spec.Selector, &old.Spec.Selector)
	immutable(&c, path.Child("completionMode"), &spec.CompletionMode, &old.Spec.CompletionMode)
	template, before := spec.Template, &old.Spec.Template
	// The scheduling fields of a suspended job may change until the job first starts.
	if *old.Spec.Suspend && old.Status.StartTime == nil {
		template.Labels, template.Annotations = before.Labels, before.Annotations
		template.Spec.NodeSelector, template.Spec.Affinity = before.Spec.NodeSelector, before.Spec.Affinity
		template.Spec.Tolerations, template.Spec.SchedulingGates = before.Spec.Tolerations, before.Spec.SchedulingGates
	}
	immutable(&c, path.Child("template"), &template, before)
	return c.errs
}

func generatedLabels(job *batchv1.Job) map[string]string {
	uid := string(job.UID)
	return map[string]string{"job-name": job.Name, batchv1.JobNameLabel: job.Name, "controller-uid": uid, batchv1.ControllerUidLabel: uid}
}

func (c *check) generatedSelector(job *batchv1.Job) {
	if *job.Spec.ManualSelector || job.Spec.Selector == nil {
		return
	}
	generated, path := generatedLabels(job), specPath().Child("template", "metadata", "labels")
	for key, want := range generated {
		if value, ok := job.Spec.Template.Labels[key]; c.required(path.Key(key), ok) && value != want {
			c.invalid(path.Key(key), job.Spec.Template.Labels, "must be '"+want+"'")
		}
	}
	if selector, err := metav1.LabelSelectorAsSelector(job.Spec.Selector); err == nil && !selector.Matches(labels.Set(generated)) {
		c.invalid(specPath().Child("selector"), job.Spec.Selector, "`selector` not auto-generated")
	}
}

func (c *check) jobSpec(path *field.Path, spec *batchv1.JobSpec) {
	notNegative(c, path.Child("parallelism"), spec.Parallelism)
	notNegative(c, path.Child("completions"), spec.Completions)
	notNegative(c, path.Child("backoffLimit"), spec.BackoffLimit)
	notNegative(c, path.Child("activeDeadlineSeconds"), spec.ActiveDeadlineSeconds)
	notNegative(c, path.Child("ttlSecondsAfterFinished"), spec.TTLSecondsAfterFinished)
	if spec.CompletionMode != nil && *spec.CompletionMode == batchv1.IndexedCompletion {
		c.required(path.Child("completions"), spec.Completions != nil)
	}
	c.podTemplate(path.Child("template"), &spec.Template)
	if spec.Template.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		c.add(field.Required(path.Child("template", "spec", "restartPolicy"), `valid values: "OnFailure", "Never"`))
	}
}

func defaultCronJob(job *batchv1.CronJob) {
	spec := &job.Spec
	setIfZero(&spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
	setIfNil(&spec.Suspend, false)
	setIfNil(&spec.SuccessfulJobsHistoryLimit, 3)
	setIfNil(&spec.FailedJobsHistoryLimit, 1)
	defaultPodSpec(&spec.JobTemplate.Spec.Template.Spec)
}

func validateCronJob(job, old *batchv1.CronJob) field.ErrorList {
	var c check
	if path, text := specPath().Child("schedule"), job.Spec.Schedule; c.required(path, text != "") {
		if _, err := crontab.Parse(text, time.UTC); err != nil {
			c.invalid(path, text, err.Error())
		} else if strings.Contains(text, "TZ") && (old == nil || !strings.Contains(old.Spec.Schedule, "TZ")) {
			c.invalid(path, text, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead")
		}
	}
	if _, err := crontab.Zone(job.Spec.TimeZone); err != nil {
		c.invalid(specPath().Child("timeZone"), *job.Spec.TimeZone, err.Error())
	}
	oneOf(&c, specPath().Child("concurrencyPolicy"), job.Spec.ConcurrencyPolicy, batchv1.AllowConcurrent, batchv1.ForbidConcurrent, batchv1.ReplaceConcurrent)
	notNegative(&c, specPath().Child("startingDeadlineSeconds"), job.Spec.StartingDeadlineSeconds)
	notNegative(&c, specPath().Child("successfulJobsHistoryLimit"), job.Spec.SuccessfulJobsHistoryLimit)
	notNegative(&c, specPath().Child("failedJobsHistoryLimit"), job.Spec.FailedJobsHistoryLimit)
	c.jobSpec(specPath().Child("jobTemplate", "spec"), &job.Spec.JobTemplate.Spec)
	if len(job.Name) > 52 {
		c.invalid(field.NewPath("metadata", "name"), job.Name, "must be no more than 52 characters")
	}
	return c.errs
}
