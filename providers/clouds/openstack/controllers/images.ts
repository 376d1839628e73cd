import { compare, minor } from "semver";
// The digests are from the image promoter's manifests in kubernetes/k8s.io and, from 1.35 on, those that KubeOne pins.
import pins from "./images.json";

/** The newest release that is not of a later minor version than the API server, or else the oldest. */
export function releaseFor<Version extends string>(kubernetes: string, known: Version[]): Version {
  return known.toSorted(compare).reduce((chosen, version) => (minor(version) <= minor(kubernetes) ? version : chosen));
}

export function imagesFor(kubernetes: string, registry = "registry.k8s.io") {
  const version = releaseFor(kubernetes, Object.keys(pins.releases) as (keyof typeof pins.releases)[]);
  const digests = pins.releases[version];
  const own = (name: keyof typeof digests) => `${registry}/provider-os/${name}:v${version}@${digests[name]}`;
  const sidecar = (name: keyof typeof pins.sidecars) => `${registry}/sig-storage/${pins.sidecars[name]}`;
  return {
    cloudController: own("openstack-cloud-controller-manager"),
    cinder: own("cinder-csi-plugin"),
    attacher: sidecar("attacher"),
    provisioner: sidecar("provisioner"),
    registrar: sidecar("registrar"),
    resizer: sidecar("resizer"),
  };
}
