apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: { name: cinder.csi.openstack.org }
spec: { attachRequired: true, volumeLifecycleModes: [Persistent] }
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: cinder, annotations: { storageclass.kubernetes.io/is-default-class: "true" } }
provisioner: cinder.csi.openstack.org
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
