// The measures of marking. Writes and watches are counted by the API server, and not by the replicas.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { KINDS } from "#src/kube/kinds.js";
import { linesSaying } from "../../test/support/replicas.js";
import { markedClaims, scraped } from "../../test/support/running.js";
import { progress, until } from "./rig.js";

const CLAIMS = 1000;
const ADDED_MS = 20;
const CLAIMS_TO_TIME = 300;

/** NodeClaims that are not initialized, in pools that have consented: initializing one is a real change. */
async function loadClaims(rig, count) {
  const objects = await rig.generate(count);
  const pools = objects.filter(({ kind }) => kind === "NodePool");
  for (const pool of pools) {
    pool.metadata.annotations = { "drover.sh/consolidation": "observe" };
    pool.spec.disruption.consolidateAfter = "30s";
  }
  const claims = objects.filter(({ kind }) => kind === "NodeClaim");
  for (const claim of claims) reset(claim);
  await rig.etcd.put([...pools, ...claims]);
  return claims.length;
}

const longAgo = (second) => new Date(Date.UTC(2020, 0, 1, 0, 0, second)).toISOString().replace(".000", "");

function reset({ status }) {
  status.lastPodEventTime = longAgo(0);
  status.conditions = [{ type: "Initialized", status: "False" }];
}

function initialize({ status }) {
  status.conditions.find(({ type }) => type === "Initialized").status = "True";
}

export async function storm(rig, report, { stormEvents }) {
  const claims = await loadClaims(rig, CLAIMS);
  const rounds = Math.ceil(stormEvents / claims);
  const patches = (code) => rig.serverMetric("apiserver_request_total", '"nodeclaims"', '"PATCH"', `code="${code}"`);
  const watches = () => rig.serverMetric("apiserver_longrunning_requests", '"WATCH"');
  const sent = () => rig.serverMetric("apiserver_watch_events_total", '"nodeclaims"');
  const ownWatches = await watches();
  const replicas = [await rig.start("watcher,marking")];
  const heard = () => scraped(replicas, "drover_watcher_events_total", '"NodeClaim"');
  await until(async () => (await heard()) >= claims);

  let [round, events] = [0, 0];
  /** Each event changes a field that marking reads. Each NodeClaim's one real change comes in a round of its own. */
  async function blow(untilEvents) {
    const [sentBefore, changesBefore] = [await sent(), events + (await patches(200))];
    const open = [];
    for (; events < untilEvents; round++) {
      events += await rig.etcd.editAll(KINDS.NodeClaim, (claim, at) => {
        claim.status.lastPodEventTime = longAgo(round + 1);
        if (at % rounds <= round) initialize(claim);
      });
      // A watcher that fell far behind would list again, and so be spared the events.
      await until(async () => (await heard()) >= events, 100);
      if (round % 10 > 0) continue;
      open.push((await watches()) - ownWatches);
      progress(`${events} events`);
    }
    const due = Array.from({ length: claims }, (_, at) => at % rounds < round).filter(Boolean).length;
    await until(async () => (await markedClaims(rig.kube)).length === due);
    await sleep(2000);
    const perChange = ((await sent()) - sentBefore) / (events + (await patches(200)) - changesBefore);
    return { watches: Math.max(...open), perChange };
  }

  const one = await blow(stormEvents / 2);
  replicas.push(...(await Promise.all([1, 2, 3].map(() => rig.start("watcher,marking")))));
  const four = await blow(stormEvents);

  const [writes, lines] = [await patches(200), linesSaying(replicas, "marking consolidatable").length];
  report(
    `${events} events on ${claims} NodeClaims, ${claims} real changes`,
    `${writes} writes, ${lines} log lines, ${await patches(409)} writes refused as stale`,
    { target: "one write each", met: writes === claims && lines === claims },
  );
  const describe = ({ watches, perChange }) => `${watches} watches, ${perChange.toFixed(2)} events sent for a change`;
  const met = four.watches <= one.watches && Math.abs(four.perChange - one.perChange) < 0.05;
  report("Watch load, 1 and 4 replicas", `${describe(one)}; ${describe(four)}`, { target: "the same", met });
}

/** Holds back what clients send. It passes TLS through, so it costs the shared cores almost nothing. */
async function startDelayLine(url) {
  const { hostname, port } = new URL(url);
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: hostname, port, noDelay: true });
    const close = () => [client, upstream].forEach((socket) => socket.destroy());
    for (const socket of [client, upstream]) socket.on("error", close).on("close", close);
    client.on("data", (bytes) => setTimeout(() => upstream.write(bytes), ADDED_MS));
    upstream.pipe(client);
  });
  await once(server.listen(0, hostname).unref(), "listening");
  return `https://${hostname}:${server.address().port}`;
}

export async function pace(rig, report) {
  const claims = await loadClaims(rig, CLAIMS_TO_TIME);
  const url = await startDelayLine(rig.controlPlane.url);
  const kubeconfig = await rig.controlPlane.writeKubeconfig("delayed", { url });
  const start = () => rig.start("watcher,marking", ["--marking-concurrency=1", "--marking-cool-down=0s"], kubeconfig);
  const replicas = [];

  async function claimsPerSecond(count) {
    replicas.push(...(await Promise.all(Array.from({ length: count - replicas.length }, start))));
    await rig.etcd.editAll(KINDS.NodeClaim, reset);
    await until(async () => (await scraped(replicas, "drover_snapshot_objects")) > claims);
    await sleep(2000);
    const marked = () => linesSaying(replicas, "marking consolidatable").length;
    const [before, began] = [marked(), performance.now()];
    await rig.etcd.editAll(KINDS.NodeClaim, initialize);
    await until(() => marked() - before >= claims, 10);
    return (claims * 1000) / (performance.now() - began);
  }

  const [one, four] = [await claimsPerSecond(1), await claimsPerSecond(4)];
  report(
    `Marking by 1 and 4 replicas, ${ADDED_MS} ms added to each request`,
    `${one.toFixed(1)} and ${four.toFixed(1)} NodeClaims a second: ${(four / one).toFixed(2)} times`,
    { target: "3 times", met: four / one >= 3 },
  );
}
