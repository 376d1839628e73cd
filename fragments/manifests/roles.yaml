apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: "flotilla:admins" }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: Group, name: "flotilla:admins" }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: "flotilla:kube-apiserver" }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kubelet-api-admin" }
subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: User, name: "flotilla:kube-apiserver" }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: "flotilla:flannel" }
rules: [{ apiGroups: [""], resources: [nodes], verbs: [get, list, watch] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: "flotilla:flannel" }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "flotilla:flannel" }
subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: Group, name: "flotilla:flannel" }]
