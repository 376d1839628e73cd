# Values for controller.yaml: the half of Cinder's driver that makes, attaches and grows volumes.
name: cinder-csi-controller
replicas: 1
hostNetwork: false
leases:
  - cinder-csi-openstack-org
  - external-attacher-leader-cinder-csi-openstack-org
  - external-resizer-cinder-csi-openstack-org
rules:
  - { apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, update] }
  - { apiGroups: [""], resources: [persistentvolumeclaims/status], verbs: [patch] }
  - { apiGroups: [""], resources: [nodes], verbs: [get, list, watch] }
  - { apiGroups: [""], resources: [events], verbs: [create, patch] }
  - { apiGroups: [storage.k8s.io], resources: [csinodes, storageclasses], verbs: [get, list, watch] }
  - { apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [get, list, watch, patch] }
  - { apiGroups: [storage.k8s.io], resources: [volumeattachments/status], verbs: [patch] }
volumes:
  - { name: config, secret: { secretName: {{secret}}, defaultMode: 0o440 } }
  - { name: socket, emptyDir: {} }
containers:
  - name: plugin
    image: {{cinder}}
    command: [/bin/cinder-csi-plugin, "--endpoint=unix:///run/csi/socket", --provide-node-service=false, {{configFlag}}]
    args: {{args}}
    volumeMounts: [&socket { name: socket, mountPath: /run/csi }, { name: config, mountPath: {{configFolder}}, readOnly: true }]
    resources: &resources { requests: { cpu: 10m, memory: 24Mi } }
    securityContext: {{securityContext}}
  - name: provisioner
    image: {{provisioner}}
    # Kubernetes applies a pod's fsGroup only to volumes that name their file system.
    args: [--csi-address=/run/csi/socket, --leader-election, --timeout=3m, --default-fstype=ext4, --extra-create-metadata]
    volumeMounts: [*socket]
    resources: *resources
    securityContext: {{securityContext}}
  - name: attacher
    image: {{attacher}}
    args: [--csi-address=/run/csi/socket, --leader-election, --timeout=3m, --default-fstype=ext4]
    volumeMounts: [*socket]
    resources: *resources
    securityContext: {{securityContext}}
  - name: resizer
    image: {{resizer}}
    # Cinder grows volumes that are in use, so this need not watch every pod.
    args: [--csi-address=/run/csi/socket, --leader-election, --timeout=3m, --handle-volume-inuse-error=false]
    volumeMounts: [*socket]
    resources: *resources
    securityContext: {{securityContext}}
