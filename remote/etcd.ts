import { type Dial, https, type TlsIdentity } from "./https";

export interface EtcdMember {
  ID: string;
  name?: string;
  peerURLs: string[];
  isLearner?: boolean;
}

export interface EtcdStatus {
  id: string;
  leader: string;
  version: string;
  revision: string;
  bytes: number;
  bytesInUse: number;
  /** Whether the cluster has run out of quota, and takes no writes. */
  full: boolean;
}

interface StatusAnswer extends Record<"leader" | "version" | "dbSize" | "dbSizeInUse", string> {
  header: { member_id: string; revision: string };
  errors?: string[];
}

const encode = (text: string) => Buffer.from(text).toString("base64");
const decode = (base64 = "") => Buffer.from(base64, "base64").toString();

interface Range {
  kvs?: { value?: string }[];
}

/** One etcd member, through its JSON gateway. */
export class Etcd {
  constructor(
    private readonly url: string,
    private readonly tls: TlsIdentity,
    private readonly dial?: Dial,
  ) {}

  private async call<Answer>(path: string, body: object, seconds = 10): Promise<Answer> {
    const { tls, dial } = this;
    return JSON.parse(await https(`${this.url}/v3/${path}`, { tls, dial, method: "POST", body, seconds })) as Answer;
  }

  /** Answers only when this member is in touch with a quorum. */
  async members(): Promise<EtcdMember[]> {
    return (await this.call<{ members: EtcdMember[] }>("cluster/member/list", { linearizable: true }, 3)).members;
  }

  async status(): Promise<EtcdStatus> {
    const answer = await this.call<StatusAnswer>("maintenance/status", {}, 3);
    const { header, leader, version, errors = [] } = answer;
    const sizes = { bytes: Number(answer.dbSize), bytesInUse: Number(answer.dbSizeInUse) };
    return {
      id: header.member_id,
      revision: header.revision,
      leader,
      version,
      ...sizes,
      full: errors.join().includes("NOSPACE"),
    };
  }

  /** Whether this member has lost its connection to another. */
  async hasLost(id: string): Promise<boolean> {
    const { tls, dial } = this;
    const metrics = await https(`${this.url}/metrics`, { tls, dial, seconds: 3 });
    return new RegExp(`^etcd_network_active_peers{.*Remote="${BigInt(id).toString(16)}"} 0$`, "m").test(metrics);
  }

  /** Drops the history before a revision. */
  async compact(revision: string): Promise<void> {
    await this.call("kv/compaction", { revision, physical: true }, 600);
  }

  /** Gives the free space in this member's file back. The member serves nothing meanwhile. */
  async defragment(): Promise<void> {
    await this.call("maintenance/defragment", {}, 600);
  }

  /** An alarm outlives the member that raised it, so they are listed rather than guessed. */
  async clearSpaceAlarms(): Promise<void> {
    const { alarms = [] } = await this.call<{ alarms?: { alarm: string }[] }>("maintenance/alarm", { action: "GET" });
    for (const alarm of alarms.filter(({ alarm }) => alarm === "NOSPACE"))
      await this.call("maintenance/alarm", { ...alarm, action: "DEACTIVATE" });
  }

  async addLearner(peerUrl: string): Promise<void> {
    await this.call("cluster/member/add", { peerURLs: [peerUrl], isLearner: true });
  }

  async promote(ID: string): Promise<void> {
    await this.call("cluster/member/promote", { ID });
  }

  async remove(ID: string): Promise<void> {
    await this.call("cluster/member/remove", { ID });
  }

  /** Only the leader takes this call. */
  async moveLeader(targetID: string): Promise<void> {
    await this.call("maintenance/transfer-leadership", { targetID });
  }

  async get(key: string): Promise<string | undefined> {
    const [found] = (await this.call<Range>("kv/range", { key: encode(key) })).kvs ?? [];
    return found && decode(found.value);
  }

  /** Writes a key unless it exists, in one transaction, and returns the value that it then holds. */
  async putOnce(key: string, value: string): Promise<{ created: boolean; value: string }> {
    const { succeeded, responses } = await this.call<{ succeeded?: boolean; responses: { response_range?: Range }[] }>(
      "kv/txn",
      {
        compare: [{ key: encode(key), target: "CREATE", result: "EQUAL", create_revision: "0" }],
        success: [{ request_put: { key: encode(key), value: encode(value) } }],
        failure: [{ request_range: { key: encode(key) } }],
      },
    );
    return succeeded
      ? { created: true, value }
      : { created: false, value: decode(responses[0]?.response_range?.kvs?.[0]?.value) };
  }
}
