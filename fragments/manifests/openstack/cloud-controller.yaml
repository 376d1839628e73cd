# Values for controller.yaml: the cloud controller manager, which initialises Nodes and makes load balancers.
name: openstack-cloud-controller-manager
replicas: 2
hostNetwork: true
leases: [cloud-controller-manager]
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [get, list, watch, update, patch, delete] }
  - { apiGroups: [""], resources: [nodes/status], verbs: [patch] }
  - { apiGroups: [""], resources: [events], verbs: [create, patch] }
loadBalancerRules:
  - { apiGroups: [""], resources: [services], verbs: [list, watch, patch] }
  - { apiGroups: [""], resources: [services/status], verbs: [patch] }
volumes: [{ name: config, secret: { secretName: {{secret}}, defaultMode: 0o440 } }]
containers:
  - name: cloud-controller
    image: {{cloudController}}
    command:
      - /bin/openstack-cloud-controller-manager
      - --cloud-provider=openstack
      - {{configFlag}}
      # With no port, replicas can share a master. A leader that cannot renew its lease exits.
      - --secure-port=0
    args: {{args}}
    volumeMounts: [{ name: config, mountPath: {{configFolder}}, readOnly: true }]
    resources: { requests: { cpu: 20m, memory: 48Mi } }
    securityContext: {{securityContext}}
