import { once } from "node:events";
import { request } from "node:http";
import { createInterface } from "node:readline";

const PREFIX = "/registry/";
const PAST_PREFIX = "/registry0";

const encode = (text) => Buffer.from(text).toString("base64");
const decode = (base64) => Buffer.from(base64, "base64").toString();

/**
 * Every change to the objects in `folders`, from the first on. A watch on etcd has what watches on the API server
 * lack: one order across kinds, and no gap when the API server restarts. The API server must store JSON.
 */
export async function* changesIn(etcdUrl, folders, signal) {
  const watch = { create_request: { key: encode(PREFIX), range_end: encode(PAST_PREFIX), start_revision: 1 } };
  const sent = request(`${etcdUrl}/v3/watch`, { method: "POST", signal }).on("error", () => {});
  const [response] = await once(sent.end(JSON.stringify(watch)), "response");
  for await (const line of createInterface({ input: response })) {
    const { result, error } = JSON.parse(line);
    if (error || result.canceled) throw new Error(`etcd ended the watch: ${line}`);
    for (const { type, kv } of result.events ?? []) {
      const key = decode(kv.key).slice(PREFIX.length);
      const folder = folders.find((wanted) => key.startsWith(`${wanted}/`));
      if (!folder) continue;
      const object = type === "DELETE" ? undefined : JSON.parse(decode(kv.value));
      yield { folder, name: key.slice(folder.length + 1), object, revision: Number(kv.mod_revision) };
    }
  }
  throw new Error("etcd closed the watch");
}
