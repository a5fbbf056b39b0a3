/** The kinds that Kubernetes serves, by API version. A `*` marks a cluster-scoped one. */
export const BUILT_IN_KINDS: Readonly<Record<string, string>> = {
  v1: `Binding *ComponentStatus ConfigMap Endpoints Event LimitRange *Namespace *Node *PersistentVolume
    PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount`,
  'admissionregistration.k8s.io/v1': `*MutatingAdmissionPolicy *MutatingAdmissionPolicyBinding
    *MutatingWebhookConfiguration *ValidatingAdmissionPolicy *ValidatingAdmissionPolicyBinding
    *ValidatingWebhookConfiguration`,
  'apiextensions.k8s.io/v1': '*CustomResourceDefinition',
  'apiregistration.k8s.io/v1': '*APIService',
  'apps/v1': 'ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet',
  'authentication.k8s.io/v1': '*SelfSubjectReview *TokenReview',
  'authorization.k8s.io/v1':
    'LocalSubjectAccessReview *SelfSubjectAccessReview *SelfSubjectRulesReview *SubjectAccessReview',
  'autoscaling/v2': 'HorizontalPodAutoscaler',
  'autoscaling/v1': 'HorizontalPodAutoscaler',
  'batch/v1': 'CronJob Job',
  'certificates.k8s.io/v1': '*CertificateSigningRequest',
  'coordination.k8s.io/v1': 'Lease',
  'discovery.k8s.io/v1': 'EndpointSlice',
  'events.k8s.io/v1': 'Event',
  'flowcontrol.apiserver.k8s.io/v1': '*FlowSchema *PriorityLevelConfiguration',
  'networking.k8s.io/v1': '*IPAddress Ingress *IngressClass NetworkPolicy *ServiceCIDR',
  'node.k8s.io/v1': '*RuntimeClass',
  'policy/v1': 'PodDisruptionBudget',
  'rbac.authorization.k8s.io/v1': '*ClusterRole *ClusterRoleBinding Role RoleBinding',
  'resource.k8s.io/v1': '*DeviceClass ResourceClaim ResourceClaimTemplate *ResourceSlice',
  'scheduling.k8s.io/v1': '*PriorityClass',
  'storage.k8s.io/v1': '*CSIDriver *CSINode CSIStorageCapacity *StorageClass *VolumeAttachment *VolumeAttributesClass',
};
