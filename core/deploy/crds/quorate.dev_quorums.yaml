---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: quorums.quorate.dev
spec:
  group: quorate.dev
  names:
    categories:
    - quorate
    kind: Quorum
    listKind: QuorumList
    plural: quorums
    singular: quorum
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.members
      name: Members
      type: integer
    - jsonPath: .status.members
      name: Seen
      type: integer
    - jsonPath: .status.availableMembers
      name: Available
      type: integer
    - jsonPath: .status.requiredMembers
      name: Required
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Quorum declares a set of pods, or of nodes, of which enough must
          stay available. Every rollout honours it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: QuorumSpec says who the members are, and how many must stay.
              It sets one of selector, statefulSetName and nodeSelector.
            properties:
              maxUnavailable:
                description: MaxUnavailable is how many members may be down at once.
                  By default a majority must stay.
                format: int32
                minimum: 0
                type: integer
              members:
                description: Members is the size that the quorum should have.
                format: int32
                minimum: 1
                type: integer
              nodeSelector:
                description: NodeSelector picks nodes that each run a member outside
                  any pod, as k3s's servers run etcd.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              selector:
                description: Selector picks the members among the pods of this namespace.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              statefulSetName:
                description: StatefulSetName names a StatefulSet in this namespace.
                  Its pods are the members, and its spec.replicas is the number of
                  members.
                maxLength: 253
                pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                type: string
            type: object
            x-kubernetes-validations:
            - message: one of selector, statefulSetName and nodeSelector is required
              rule: has(self.selector) || has(self.statefulSetName) || has(self.nodeSelector)
            - message: only one of selector, statefulSetName and nodeSelector is allowed
              rule: '[has(self.selector) && (has(self.selector.matchLabels) || has(self.selector.matchExpressions)),
                has(self.statefulSetName), has(self.nodeSelector)].filter(x, x).size()
                <= 1'
            - message: members is required, unless statefulSetName is set; with statefulSetName
                it is not allowed
              rule: has(self.members) != has(self.statefulSetName)
          status:
            description: QuorumStatus is what the operator last saw. Safety checks
              read the pods themselves.
            properties:
              availableMembers:
                default: 0
                description: AvailableMembers is how many of them are ready and not
                  terminating.
                format: int32
                type: integer
              conditions:
                description: Conditions holds MembersFound.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              degradedNodes:
                description: DegradedNodes are up to 100 nodes whose member is down.
                  Rollouts go to them first.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              members:
                default: 0
                description: Members is how many nodes, or pods that have not succeeded
                  or failed, the Quorum selects.
                format: int32
                type: integer
              observedGeneration:
                format: int64
                type: integer
              requiredMembers:
                default: 0
                description: RequiredMembers is how many must stay available.
                format: int32
                type: integer
              staticMembers:
                description: |-
                  StaticMembers records the nodes on which members run as static pods, so that a
                  rollout can still repair a node whose member has gone missing.
                items:
                  description: StaticMember is a member that can run on one node only.
                  properties:
                    node:
                      type: string
                    pod:
                      type: string
                  required:
                  - node
                  - pod
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
