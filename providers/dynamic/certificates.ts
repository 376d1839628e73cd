import "reflect-metadata";
import { createPrivateKey, KeyObject, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";
import type { Credential, Pki } from "../../model/cluster";
import { trustedBy } from "../../model/rotation";
import type { CertificateRequest } from "../../model/service";
import type { TlsIdentity } from "../../remote/https";

const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const hour = 3_600_000;
const year = 365 * 24 * hour;

export const leafLife = year;

/** A certificate is renewed once a third of its life is left. */
export function leafTimes(): { renewAt: string; expiresAt: string } {
  const after = (share: number) => new Date(Date.now() + leafLife * share).toISOString();
  return { renewAt: after(2 / 3), expiresAt: after(1) };
}

// Valid from an hour ago, for machines whose clocks are behind.
const validity = (life: number) => ({ notBefore: new Date(Date.now() - hour), notAfter: new Date(Date.now() + life) });

const newKeys = () => webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);

function credentialOf(certificate: x509.X509Certificate, key: webcrypto.CryptoKey): Credential {
  const privateKey = KeyObject.from(key).export({ type: "pkcs8", format: "pem" }).toString();
  return { certificate: `${certificate.toString("pem")}\n`, privateKey };
}

export async function createAuthority(commonName: string): Promise<Credential> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: [{ CN: [commonName] }],
    keys,
    signingAlgorithm: algorithm,
    ...validity(10 * year),
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return credentialOf(certificate, keys.privateKey);
}

async function loadSigner({ certificate, privateKey }: Credential) {
  const { subjectName, publicKey } = new x509.X509Certificate(certificate);
  const pkcs8 = createPrivateKey(privateKey).export({ type: "pkcs8", format: "der" });
  return {
    issuer: subjectName,
    signingKey: await webcrypto.subtle.importKey("pkcs8", pkcs8, algorithm, false, ["sign"]),
    keyId: await x509.AuthorityKeyIdentifierExtension.create(publicKey),
  };
}

/** An authority's certificate once more, signed by another. */
export async function crossSign({ certificate }: Credential, by: Credential): Promise<string> {
  const { subjectName: subject, publicKey, notBefore, notAfter, extensions } = new x509.X509Certificate(certificate);
  const { keyId, ...signer } = await loadSigner(by);
  const fields = {
    subject,
    publicKey,
    notBefore,
    notAfter,
    extensions: [...extensions, keyId],
    signingAlgorithm: algorithm,
  };
  return `${(await x509.X509CertificateGenerator.create({ ...fields, ...signer })).toString("pem")}\n`;
}

const signers = new Map<string, ReturnType<typeof loadSigner>>();

export async function issue(
  { authorities }: Pick<Pki, "authorities">,
  request: CertificateRequest,
  life = leafLife,
): Promise<Credential> {
  const { commonName, groups = [], names = [], client } = request;
  const authority = authorities[request.authority];
  const signer = signers.get(authority.certificate) ?? loadSigner(authority);
  signers.set(authority.certificate, signer);
  const [{ issuer, signingKey, keyId }, keys] = await Promise.all([signer, newKeys()]);

  const serves = names.length > 0;
  const uses = [
    ...(serves ? [x509.ExtendedKeyUsage.serverAuth] : []),
    ...(client ? [x509.ExtendedKeyUsage.clientAuth] : []),
  ];
  const alternatives = names.map((value) => ({ type: isIP(value) ? ("ip" as const) : ("dns" as const), value }));
  const certificate = await x509.X509CertificateGenerator.create({
    subject: new x509.Name([
      ...groups.map((group) => ({ O: [{ utf8String: group }] })),
      { CN: [{ utf8String: commonName }] },
    ]),
    issuer,
    publicKey: keys.publicKey,
    signingKey,
    signingAlgorithm: algorithm,
    ...validity(life),
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension(uses),
      keyId,
      ...(serves ? [new x509.SubjectAlternativeNameExtension(alternatives)] : []),
    ],
  });
  return credentialOf(certificate, keys.privateKey);
}

/** A client's identity for one run, which is kept nowhere. */
export async function clientIdentity(pki: Pki, request: Omit<CertificateRequest, "client">): Promise<TlsIdentity> {
  const { certificate, privateKey } = await issue(pki, { ...request, client: true }, 48 * hour);
  return { ca: trustedBy(pki, request.authority), cert: certificate, key: privateKey };
}
