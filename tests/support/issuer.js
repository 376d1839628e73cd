const { generateKeyPairSync, sign } = require("node:crypto");
const { once } = require("node:events");
const { createServer } = require("node:https");
const { labAddress } = require("../../dist/lab/paths");
const { createAuthority, issue } = require("../../dist/providers/dynamic/certificates");

const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** The least of an OIDC issuer: discovery, keys, and tokens for whomever a test names. */
async function startIssuer() {
  const authority = await createAuthority("issuer");
  const tls = await issue(
    { authorities: { kubernetes: authority } },
    { authority: "kubernetes", commonName: "issuer", names: [labAddress] },
  );
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const server = createServer({ cert: tls.certificate, key: tls.privateKey }, (_, response) => {
    const keys = [{ ...publicKey.export({ format: "jwk" }), alg: "RS256", use: "sig" }];
    response
      .setHeader("content-type", "application/json")
      .end(JSON.stringify({ issuer: url, jwks_uri: `${url}/keys`, keys }));
  });
  await once(server.listen(0, labAddress).unref(), "listening");
  const url = `https://${labAddress}:${server.address().port}`;
  return {
    config: { issuerUrl: url, clientId: "kubernetes", certificateAuthority: authority.certificate },
    token(claims) {
      const body = `${encode({ alg: "RS256" })}.${encode({ iss: url, aud: "kubernetes", exp: Math.round(Date.now() / 1000) + 600, ...claims })}`;
      return `${body}.${sign("sha256", Buffer.from(body), privateKey).toString("base64url")}`;
    },
  };
}

module.exports = { startIssuer };
