// Objects go straight into etcd, and the API server serves them as it would any other.
// Through its own door, 100,000 pods or updates would take longer than all the measures together.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { json, text } from "node:stream/consumers";

/** etcd refuses a request above 1.5 MiB. */
const BATCH_BYTES = 1_000_000;

const encode = (plain) => Buffer.from(plain).toString("base64");

export class Etcd {
  #url;
  #objects;
  #agent = new Agent({ keepAlive: true, maxSockets: 32 });

  constructor({ controlPlane, objects }) {
    this.#url = controlPlane.etcdUrl;
    this.#objects = objects;
  }

  /** Loads many objects in each revision, so call it before anything watches. */
  async put(manifests) {
    const puts = [];
    for (const manifest of manifests) {
      const metadata = { uid: randomUUID(), ...manifest.metadata, resourceVersion: undefined };
      const key = encode(
        (await this.#prefixOf(manifest)) + [metadata.namespace, metadata.name].filter(Boolean).join("/"),
      );
      puts.push(JSON.stringify({ request_put: { key, value: encode(JSON.stringify({ ...manifest, metadata })) } }));
    }
    await this.#transact(puts);
  }

  /**
   * Edits each object of a custom kind, unless another has written it meanwhile. Resolves with how many it wrote.
   * Each edit is a revision of its own: a watch that resumed within a shared one would miss the rest of it.
   */
  async editAll(type, edit) {
    const prefix = await this.#prefixOf(type);
    const range = { key: encode(prefix), range_end: encode(prefix.replace(/\/$/, "0")) };
    const { kvs } = await this.#ask("range", JSON.stringify(range));
    const swaps = kvs.map(({ key, value, mod_revision }, at) => {
      const object = JSON.parse(Buffer.from(value, "base64"));
      edit(object, at);
      const success = [{ request_put: { key, value: encode(JSON.stringify(object)) } }];
      return this.#ask("txn", JSON.stringify({ compare: [{ key, target: "MOD", mod_revision }], success }));
    });
    return (await Promise.all(swaps)).filter(({ succeeded }) => succeeded).length;
  }

  async #prefixOf(type) {
    const { apiVersion, plural } = await this.#objects.kindOf(type);
    const group = apiVersion.startsWith("karpenter.sh/") ? "karpenter.sh/" : "";
    return `/registry/${group}${plural === "nodes" ? "minions" : plural}/`;
  }

  async #transact(operations) {
    for (let next = 0; next < operations.length;) {
      const batch = [];
      for (let bytes = 0; next < operations.length && bytes < BATCH_BYTES; bytes += batch.at(-1).length) {
        batch.push(operations[next++]);
      }
      await this.#ask("txn", `{"success":[${batch.join()}]}`);
    }
  }

  async #ask(operation, body) {
    const asked = request(`${this.#url}/v3/kv/${operation}`, { method: "POST", agent: this.#agent }).end(body);
    const [response] = await once(asked, "response");
    if (response.statusCode !== 200) throw new Error(`etcd refused a ${operation}: ${await text(response)}`);
    return json(response);
  }
}
