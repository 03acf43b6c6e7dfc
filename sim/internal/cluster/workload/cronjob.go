package workload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/internal/crontab"
	"github.com/quorate-dev/quorate/sim/kube"
)

// tickDelay is how long after a tick the real controller wakes.
const tickDelay = 100 * time.Millisecond

type cronJobs struct {
	model.Actor
	queue *model.Queue[model.Name]
}

func startCronJobs(env *model.Env) {
	c := &cronJobs{Actor: env.As("cronjob-controller")}
	c.queue = model.NewQueue(c.Actor, c.sync)
	env.WatchKind(model.CronJob, func(change *kube.Change) {
		if change.Actor != c.Name {
			c.queue.Add(model.Name{Namespace: change.Key.Namespace, Name: change.Key.Name})
		}
	})
	model.Watch(env, model.Job, func(before, job *batchv1.Job) {
		if job != nil && endOf(job) == nil {
			return
		}
		job = cmp.Or(job, before)
		if ref := metav1.GetControllerOfNoCopy(job); ref != nil && ref.Kind == model.CronJob.Kind {
			c.queue.Add(model.Name{Namespace: job.Namespace, Name: ref.Name})
		}
	})
}

func (c *cronJobs) sync(name model.Name) error {
	stored := model.Get[*batchv1.CronJob](c.Env, model.CronJob, name.Namespace, name.Name)
	if stored == nil {
		return nil
	}
	cron, jobs := *stored, model.Controlled[*batchv1.Job](c.Env, stored)
	cron.Status = *stored.Status.DeepCopy()
	noteEnded(&cron.Status, jobs)
	err := errors.Join(
		c.trim(jobs, batchv1.JobComplete, cron.Spec.SuccessfulJobsHistoryLimit),
		c.trim(jobs, batchv1.JobFailed, cron.Spec.FailedJobsHistoryLimit),
		c.tick(&cron, jobs))
	if equality.Semantic.DeepEqual(&cron.Status, &stored.Status) {
		return err
	}
	return errors.Join(err, c.UpdateStatus(&cron))
}

func noteEnded(status *batchv1.CronJobStatus, jobs []*batchv1.Job) {
	status.Active = slices.DeleteFunc(status.Active, func(ref corev1.ObjectReference) bool {
		return !slices.ContainsFunc(jobs, func(job *batchv1.Job) bool { return job.UID == ref.UID && endOf(job) == nil })
	})
	for _, job := range jobs {
		if at := job.Status.CompletionTime; at != nil && (status.LastSuccessfulTime == nil || status.LastSuccessfulTime.Before(at)) {
			status.LastSuccessfulTime = at.DeepCopy()
		}
	}
}

// trim keeps the newest of the Jobs that ended in one way.
func (c *cronJobs) trim(jobs []*batchv1.Job, end batchv1.JobConditionType, limit *int32) (err error) {
	ended := slices.DeleteFunc(slices.Clone(jobs), func(job *batchv1.Job) bool { return jobCondition(job, end) == nil })
	if limit == nil || len(ended) <= int(*limit) {
		return nil
	}
	slices.SortFunc(ended, func(a, b *batchv1.Job) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	for _, job := range ended[:len(ended)-int(max(0, *limit))] {
		err = errors.Join(err, c.remove(job))
	}
	return err
}

// remove sets the propagation policy, since by default a deleted Job leaves its pods behind.
func (c *cronJobs) remove(job *batchv1.Job) error {
	return c.DeleteWith(job, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
}

// tick starts a Job if one is due, and edits the status to say so.
func (c *cronJobs) tick(cron *batchv1.CronJob, jobs []*batchv1.Job) error {
	spec, status, now := &cron.Spec, &cron.Status, c.Now()
	if cron.DeletionTimestamp != nil || ptr.Deref(spec.Suspend, false) || spec.ConcurrencyPolicy == batchv1.ForbidConcurrent && len(status.Active) > 0 {
		return nil
	}
	schedule, err := scheduleOf(spec)
	if err != nil {
		return kube.NotModelled("the schedule of CronJob %s: %v", model.NameOf(cron), err)
	}
	since := cmp.Or(status.LastScheduleTime, &cron.CreationTimestamp).Time
	next := schedule.Next(since)
	if !next.After(now) {
		next = schedule.Next(now)
	}
	if !next.IsZero() {
		c.queue.At(model.NameOf(cron), next.Add(tickDelay))
	}
	due := schedule.Latest(since, now)
	if deadline := spec.StartingDeadlineSeconds; due.IsZero() || deadline != nil && now.Sub(due).Seconds() > float64(*deadline) {
		return nil
	}
	if spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent {
		for _, job := range jobs {
			if !slices.ContainsFunc(status.Active, func(ref corev1.ObjectReference) bool { return ref.UID == job.UID }) {
				continue
			}
			if err := c.remove(job); err != nil {
				return err
			}
		}
		status.Active = nil
	}
	return client.IgnoreAlreadyExists(model.IgnoreTerminating(c.start(cron, due)))
}

func scheduleOf(spec *batchv1.CronJobSpec) (crontab.Schedule, error) {
	zone, err := crontab.Zone(spec.TimeZone)
	if err != nil {
		return crontab.Schedule{}, err
	}
	return crontab.Parse(spec.Schedule, zone)
}

func (c *cronJobs) start(cron *batchv1.CronJob, due time.Time) error {
	template := cron.Spec.JobTemplate.DeepCopy()
	job := &batchv1.Job{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: cron.Namespace, Name: fmt.Sprint(cron.Name, "-", due.Unix()/60), Labels: template.Labels, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(cron, model.CronJob)},
	}}
	metav1.SetMetaDataAnnotation(&job.ObjectMeta, batchv1.CronJobScheduledTimestampAnnotation, due.Format(time.RFC3339))
	made, err := c.Create(model.Job, job)
	if err != nil {
		return err
	}
	cron.Status.Active, cron.Status.LastScheduleTime = append(cron.Status.Active, referenceTo(made)), new(metav1.NewTime(due.UTC()))
	return nil
}
