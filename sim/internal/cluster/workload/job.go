package workload

import (
	"errors"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

type jobs struct {
	*controller[*batchv1.Job, *corev1.Pod]
	backoffs map[types.UID]jobBackoff
}

// jobBackoff counts the failures since the last success, which delay the next pod.
type jobBackoff struct {
	failures int
	until    time.Time
}

func startJobs(env *model.Env) {
	j := &jobs{backoffs: map[types.UID]jobBackoff{}}
	j.controller = newController[*corev1.Pod](env.As("job-controller"), model.Job, model.Pod,
		func(job *batchv1.Job) *metav1.LabelSelector { return job.Spec.Selector }, j.sync)
	// A Job counts restarts too, and how terminating pods end.
	j.ignores = func(*kube.Change) bool { return false }
	strays := model.NewQueue(j.Actor, j.releaseStray)
	model.Watch(env, model.Pod, func(_, pod *corev1.Pod) {
		if pod != nil && isTracked(pod) && j.isStray(pod) {
			strays.Add(model.NameOf(pod))
		}
	})
}

// isTracked reports whether a pod has the finalizer that keeps it until its Job has counted it.
func isTracked(pod *corev1.Pod) bool {
	return slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
}

func (j *jobs) isStray(pod *corev1.Pod) bool {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil {
		return true
	}
	job := model.Get[*batchv1.Job](j.Env, model.Job, pod.Namespace, ref.Name)
	return job == nil || job.UID != ref.UID || job.DeletionTimestamp != nil || endOf(job) != nil
}

func (j *jobs) releaseStray(name model.Name) error {
	if pod := model.Get[*corev1.Pod](j.Env, model.Pod, name.Namespace, name.Name); pod != nil && j.isStray(pod) {
		return j.RemoveFinalizer(pod, batchv1.JobTrackingFinalizer)
	}
	return nil
}

func jobCondition(job *batchv1.Job, types ...batchv1.JobConditionType) *batchv1.JobCondition {
	for i := range job.Status.Conditions {
		if c := &job.Status.Conditions[i]; c.Status == corev1.ConditionTrue && slices.Contains(types, c.Type) {
			return c
		}
	}
	return nil
}

func endOf(job *batchv1.Job) *batchv1.JobCondition {
	return jobCondition(job, batchv1.JobComplete, batchv1.JobFailed)
}

// jobPass is one sync of one Job. Its job is a copy, whose status it edits.
type jobPass struct {
	*jobs
	job    *batchv1.Job
	active []*corev1.Pod
	// done holds an indexed Job's completed indexes, and terminating holds the indexes of its terminating pods.
	done, terminating map[int]bool
}

func (j *jobs) sync(stored *batchv1.Job) error {
	pods := j.children(stored)
	spec := &stored.Spec
	switch end := endOf(stored); {
	case stored.DeletionTimestamp != nil || ptr.Deref(spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName:
		return nil
	case end != nil:
		delete(j.backoffs, stored.UID)
		return j.expire(stored, end)
	case spec.SuccessPolicy != nil:
		return kube.NotModelled("the successPolicy of Job %s", model.NameOf(stored))
	}
	job := *stored
	job.Status = *stored.Status.DeepCopy()
	p := &jobPass{jobs: j, job: &job, done: parseIndexes(job.Status.CompletedIndexes), terminating: map[int]bool{}}
	// What has been counted must be written, whatever fails later.
	err := p.countPods(pods)
	if err == nil {
		p.updateConditions()
		err = p.act()
	}
	if equality.Semantic.DeepEqual(&job.Status, &stored.Status) {
		return err
	}
	return errors.Join(err, j.UpdateStatus(&job))
}

func (j *jobs) expire(job *batchv1.Job, end *batchv1.JobCondition) error {
	if job.Spec.TTLSecondsAfterFinished == nil {
		return nil
	}
	if at := end.LastTransitionTime.Add(model.Seconds(*job.Spec.TTLSecondsAfterFinished)); at.After(j.Now()) {
		j.queue.At(model.NameOf(job), at)
		return nil
	}
	return j.DeleteWith(job, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
}

// updateConditions tracks the start time and suspension, and decides whether the Job has succeeded or failed.
func (p *jobPass) updateConditions() {
	job, status := p.job, &p.job.Status
	if jobCondition(job, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet) != nil {
		return
	}
	suspended, wasSuspended := ptr.Deref(job.Spec.Suspend, false), jobCondition(job, batchv1.JobSuspended) != nil
	if !suspended && (wasSuspended || status.StartTime == nil) {
		status.StartTime = new(p.Timestamp())
	}
	if suspended && !wasSuspended {
		p.setCondition(batchv1.JobSuspended, true, "JobSuspended", "Job suspended")
	} else if !suspended && wasSuspended {
		p.setCondition(batchv1.JobSuspended, false, "JobResumed", "Job resumed")
	}
	var deadline time.Time
	if job.Spec.ActiveDeadlineSeconds != nil && !suspended {
		deadline = status.StartTime.Add(model.Seconds(*job.Spec.ActiveDeadlineSeconds))
	}
	switch limit, restarts := ptr.Deref(job.Spec.BackoffLimit, 6), p.restarts(); {
	case status.Failed > limit || restarts >= max(limit, 1):
		p.setCondition(batchv1.JobFailureTarget, true, batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit")
	case !deadline.IsZero() && !deadline.After(p.Now()):
		p.setCondition(batchv1.JobFailureTarget, true, batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline")
	case len(p.active) == 0 && status.Succeeded >= ptr.Deref(job.Spec.Completions, 1):
		p.setCondition(batchv1.JobSuccessCriteriaMet, true, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods")
	default:
		p.queue.At(model.NameOf(job), deadline)
	}
}

func (p *jobPass) restarts() (n int32) {
	for _, pod := range p.active {
		for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			n += c.RestartCount * count(pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure)
		}
	}
	return n
}

func (p *jobPass) setCondition(t batchv1.JobConditionType, holds bool, reason, message string) {
	now := p.Timestamp()
	p.job.Status.Conditions = append(
		slices.DeleteFunc(p.job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == t }),
		batchv1.JobCondition{Type: t, Status: model.Status(holds), Reason: reason, Message: message, LastProbeTime: now, LastTransitionTime: now})
}

func (p *jobPass) act() error {
	job, status := p.job, &p.job.Status
	outcome := jobCondition(job, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet)
	if outcome == nil {
		return p.resize()
	}
	// Pods that are deleted because the Job failed count as failed. The Job ends once they have gone.
	for _, pod := range p.active {
		if err := p.Delete(pod); err != nil {
			return err
		}
	}
	switch {
	case len(p.active) > 0 || *status.Terminating > 0:
	case outcome.Type == batchv1.JobFailureTarget:
		p.setCondition(batchv1.JobFailed, true, outcome.Reason, outcome.Message)
	default:
		p.setCondition(batchv1.JobComplete, true, outcome.Reason, outcome.Message)
		status.CompletionTime = new(p.Timestamp())
	}
	return nil
}
