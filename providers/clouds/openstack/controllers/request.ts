export interface ControllerRequest {
  /** Unique to the cluster: it is in the names of the load balancers, and in the volumes' metadata. */
  clusterName: string;
  /** Such as `1.34.3`. It chooses the controllers' release. */
  kubernetes: string;
  /** Stands in for `registry.k8s.io` in every image, as in `r.example.org/k8s`. */
  registry?: string;
  authUrl: string;
  region?: string;
  applicationCredentialId: string;
  applicationCredentialSecret: string;
  /** A PEM bundle, and then all that is trusted of OpenStack's APIs. Unset, the images' public authorities are. */
  certificateAuthority?: string;
  /** Where load balancers get their addresses, and find the machines. */
  subnetId: string;
  /** Where load balancers get floating addresses. Unset, all of them are internal. */
  externalNetworkId?: string;
  /** Whether the cloud has a load balancer service. */
  octavia: boolean;
  /** Whether Cinder's zones differ from Nova's. */
  ignoreVolumeZones: boolean;
}
