package core

// What the operator may do anywhere.
//
// +kubebuilder:rbac:groups=quorate.dev,resources=noderollouts,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=quorate.dev,resources=noderolloutrevisions,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=quorate.dev,resources=quorums,verbs=get;list;watch
// +kubebuilder:rbac:groups=quorate.dev,resources=noderollouts/status;noderolloutrevisions/status;quorums/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=nodes,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups="",resources=pods/eviction,verbs=create
// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=list
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get
// +kubebuilder:rbac:groups=storage.k8s.io,resources=volumeattachments,verbs=list;watch
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// What it may do in its own namespace only.
//
// +kubebuilder:rbac:namespace=quorate-system,groups="",resources=pods,verbs=create;patch
// +kubebuilder:rbac:namespace=quorate-system,groups="",resources=configmaps,verbs=get;list;watch;create;update;delete
