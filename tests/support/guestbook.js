// Two tiers: web front ends behind a NodePort, and a store that they reach by its Service's name.
const cgi = (body) =>
  `mkdir -p /tmp/cgi-bin; printf '%s\\n' '#!/bin/sh' 'echo; ${body}' >/tmp/cgi-bin/book; chmod +x /tmp/cgi-bin/book; exec httpd -f -p 8080 -h /tmp`;

const tiers = {
  store: {
    replicas: 1,
    script: cgi('[ -z "$QUERY_STRING" ] || echo "$QUERY_STRING" >>/tmp/entries; cat /tmp/entries'),
  },
  front: {
    replicas: 2,
    script: cgi('timeout 3 wget -qO- "http://store:8080/cgi-bin/book?$QUERY_STRING"'),
    nodePort: 30080,
  },
};

/** Returns a function that signs the book, if given a name, and reads it. */
async function deployGuestbook(cluster) {
  const image = await cluster.busybox();
  for (const [name, { replicas, script, nodePort }] of Object.entries(tiers)) {
    const labels = { tier: name };
    const metadata = { name, namespace: "default" };
    const spec = { terminationGracePeriodSeconds: 0, containers: [{ name, image, command: ["sh", "-c", script] }] };
    const deployment = { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } };
    const service = { type: nodePort ? "NodePort" : "ClusterIP", selector: labels, ports: [{ port: 8080, nodePort }] };
    await cluster.api.apply({ apiVersion: "apps/v1", kind: "Deployment", metadata, spec: deployment });
    await cluster.api.apply({ apiVersion: "v1", kind: "Service", metadata, spec: service });
  }
  await cluster.kubectl("wait", "--for=condition=Available", "--timeout=90s", "deployment", "--all");
  return async ({ minions }, entry = "") => {
    const url = `http://${minions[0].address}:30080/cgi-bin/book?${entry}`;
    return (await (await fetch(url, { signal: AbortSignal.timeout(5000) })).text()).trim();
  };
}

module.exports = { deployGuestbook };
