# The half of Cinder's driver that mounts volumes. It learns its server and zone from the config drive, and so needs
# no credentials, for OpenStack or for Kubernetes.
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: cinder-csi-node, namespace: kube-system, labels: { k8s-app: cinder-csi-node } }
spec:
  updateStrategy: { rollingUpdate: { maxUnavailable: 25% } }
  selector: { matchLabels: { k8s-app: cinder-csi-node } }
  template:
    metadata: { labels: { k8s-app: cinder-csi-node } }
    spec:
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      # It asks the metadata service about a disk that it cannot find by serial number.
      hostNetwork: true
      dnsPolicy: Default
      tolerations: [{ operator: Exists }]
      volumes:
        - { name: socket, hostPath: { path: /var/lib/kubelet/plugins/cinder.csi.openstack.org, type: DirectoryOrCreate } }
        - { name: registration, hostPath: { path: /var/lib/kubelet/plugins_registry, type: Directory } }
        - { name: kubelet, hostPath: { path: /var/lib/kubelet, type: Directory } }
        - { name: devices, hostPath: { path: /dev, type: Directory } }
      containers:
        - name: plugin
          image: {{cinder}}
          command: [/bin/cinder-csi-plugin, "--endpoint=unix:///run/csi/socket", --provide-controller-service=false]
          volumeMounts:
            - { name: socket, mountPath: /run/csi }
            - { name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional }
            - { name: devices, mountPath: /dev, mountPropagation: HostToContainer }
          resources: { requests: { cpu: 10m, memory: 24Mi } }
          securityContext: { privileged: true }
        - name: registrar
          image: {{registrar}}
          args:
            - --csi-address=/run/csi/socket
            - --kubelet-registration-path=/var/lib/kubelet/plugins/cinder.csi.openstack.org/socket
          volumeMounts: [{ name: socket, mountPath: /run/csi }, { name: registration, mountPath: /registration }]
          resources: { requests: { cpu: 5m, memory: 16Mi } }
          securityContext: {{securityContext}}
