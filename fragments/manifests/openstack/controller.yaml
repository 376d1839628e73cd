# A controller that holds the cloud's credentials, and so runs only on masters.
apiVersion: v1
kind: ServiceAccount
metadata: { name: {{name}}, namespace: kube-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: {{role}} }
rules: {{rules}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: {{role}} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{role}} }
subjects: [{ kind: ServiceAccount, name: {{name}}, namespace: kube-system }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: {{role}}, namespace: kube-system }
rules:
  # RBAC cannot limit creation by name.
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, update], resourceNames: {{leases}} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: {{role}}, namespace: kube-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{role}} }
subjects: [{ kind: ServiceAccount, name: {{name}}, namespace: kube-system }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: {{name}}, namespace: kube-system, labels: { k8s-app: {{name}} } }
spec:
  replicas: {{replicas}}
  strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }
  selector: { matchLabels: { k8s-app: {{name}} } }
  template:
    metadata:
      labels: { k8s-app: {{name}} }
      # The programs read their config only as they start.
      annotations: { checksum/config: {{configDigest}} }
    spec:
      serviceAccountName: {{name}}
      priorityClassName: system-cluster-critical
      hostNetwork: {{hostNetwork}}
      # The machine's own resolver: cluster DNS waits for the taint that the cloud controller lifts.
      dnsPolicy: Default
      nodeSelector: { node-role.kubernetes.io/control-plane: "" }
      tolerations:
        - { key: node-role.kubernetes.io/control-plane, operator: Exists }
        - { key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists }
        - { key: node.kubernetes.io/network-unavailable, operator: Exists }
        - { key: node.kubernetes.io/not-ready, operator: Exists, effect: NoSchedule }
        # They leave a lost master sooner than the default five minutes.
        - { key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 120 }
        - { key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30 }
      # Only preferred, so that a lone master runs every replica.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm: { topologyKey: kubernetes.io/hostname, labelSelector: { matchLabels: { k8s-app: {{name}} } } }
      securityContext: { runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532, seccompProfile: { type: RuntimeDefault } }
      volumes: {{volumes}}
      containers: {{containers}}
