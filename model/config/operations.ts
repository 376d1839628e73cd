// The part of the schema that is about running a cluster: who has access, and backups.
import { z } from "zod";
import * as field from "./fields";

const subject = () => field.matching(/^\P{Cc}+$/u, "use a name on one line");

export const oidc = z.strictObject({
  issuerUrl: field
    .matching(/^https:\/\/[^\s?#@]+$/, "use the issuer's https URL")
    .describe("Exactly as its tokens give it."),
  clientId: subject().describe("The audience that tokens must have."),
  usernameClaim: subject().default("email").describe("The claim that names the user, who is then `oidc:NAME`."),
  groupsClaim: subject().default("groups").describe("The claim that lists groups, each of which is then `oidc:NAME`."),
  certificateAuthority: field
    .certificates()
    .optional()
    .describe("The issuer's authority, in PEM form. Unset: those that the masters trust."),
});

const binding = z.strictObject({
  role: field.matching(/^[a-z0-9][-a-z0-9:.]*$/, "use a ClusterRole's name, such as view"),
  namespace: field.matching(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, "use a namespace's name").optional(),
  users: field.list(subject()).default([]),
  groups: field.list(subject()).default([]),
});

const allowList = () => field.list(field.allowedRange()).default([]);

export const access = z.strictObject({
  apiCidrs: allowList().describe("The ranges that may reach the API, on a cloud with a firewall. Required there."),
  sshCidrs: allowList().describe("The ranges that may reach SSH, on a cloud with a firewall. Required there."),
  nodePortCidrs: allowList().describe("The ranges that may reach NodePorts, on a cloud with a firewall."),
  bindings: field
    .list(binding)
    .default([])
    .describe("Who has which ClusterRole: a list of `{ role, users, groups }`, each with an optional `namespace`."),
  sshKeys: field
    .list(field.matching(/^(sk-)?(ssh|ecdsa)-\S+ AAAA[\w+/]+=*( \P{Cc}*)?$/u, "use a public key, as in id_ed25519.pub"))
    .default([])
    .describe("Operators' public keys, which can log in to every machine, to the account that Flotilla uses."),
});

const s3 = z.strictObject({
  url: field
    .url("use the bucket's URL, with an optional path")
    .describe("Such as `https://s3.example.org/bucket/prod`."),
  region: field.placeName().default("us-east-1").describe("The region that requests are signed for."),
  accessKeyId: field.matching(/^[\w+/=.-]+$/, "use the key's id").describe("A key that may write objects there."),
  secretAccessKey: field.secret("use the key's secret, as text").describe("Set it as a secret."),
});

export const backups = z.strictObject({
  enabled: field.flag().default(true).describe("Whether each master takes timed snapshots of etcd."),
  everyMinutes: field.integer(1, 10080).default(60).describe("The time between snapshots."),
  keep: field.integer(1, 1000).default(24).describe("How many snapshots each master keeps."),
  s3: s3.optional(),
});
