# Who did what, and never the contents, so that no secret reaches the log.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    resources:
      - group: ""
        resources: [secrets, serviceaccounts/token]
  - level: None
    nonResourceURLs: [/healthz*, /livez*, /readyz*, /version]
  - level: None
    resources:
      - group: ""
        resources: [events]
      - group: events.k8s.io
      - group: coordination.k8s.io
        resources: [leases]
  # The cluster's own parts read all the time.
  - level: None
    verbs: [get, list, watch]
    users: [system:apiserver, system:kube-controller-manager, system:kube-scheduler, system:kube-proxy]
  - level: None
    verbs: [get, list, watch]
    userGroups: [system:nodes, system:serviceaccounts:kube-system]
  - level: Metadata
