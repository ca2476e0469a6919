// Each fault resolves when it has ended: when all that it took away is there again, whether or not drover has noticed.
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/eventually.js";
import { command } from "./redis-pair.js";

/** The default lock of 10 s, the 2.5 s between checks for stalled jobs, twice, and time for another replica to write. */
const PAST_LOCK_MS = 17_000;

async function killAndRestart({ server }) {
  await server.stop("SIGKILL");
  await sleep(1000);
  await server.start();
}

async function freeze({ server }) {
  server.freeze();
  await sleep(PAST_LOCK_MS);
  server.thaw();
}

/** The worst moment to freeze: the replica has read and decided, and its write arrives only when it thaws. */
function freezeAtWrite(pattern, provoke) {
  return async (stage, random) => {
    const { proxy, replicas } = stage;
    let frozen;
    proxy.beforeWrite = async ({ sender, path }) => {
      if (!frozen && pattern.test(path)) await (frozen = freeze(replicas.find(({ name }) => name === sender)));
    };
    await provoke?.(stage);
    await eventually(() => frozen !== undefined, { timeout: 10_000 }).catch(() => {});
    if (!frozen) stage.say("  no such write came, so any replica is frozen");
    await (frozen ??= freeze(random.pick(replicas)));
  };
}

function refuse(status) {
  return async ({ proxy }, random) => {
    const share = random.pick([0.5, 1]);
    proxy.refusal = () => (random.fraction() < share ? status : undefined);
    await sleep(random.between(3000, 8000));
    proxy.refusal = () => undefined;
  };
}

const replicaFaults = {
  "kill a replica": ({ replicas }, random) => killAndRestart(random.pick(replicas)),
  "kill the watcher": ({ watcher }) => killAndRestart(watcher),
  "freeze the watcher": ({ watcher }) => freeze(watcher),
  "freeze a replica as it marks": freezeAtWrite(/nodeclaims\/.*\/status$/, ({ probes }) => probes.flipMark()),
  "freeze a replica as it renders": freezeAtWrite(/machineconfigpools/, ({ probes }) => probes.nextEdition()),
  "freeze a replica as it disrupts": freezeAtWrite(/\/nodes\/|\/nodeclaims(\/[^/]+)?$|\/eviction$/),
  "freeze a replica at the ledger": freezeAtWrite(/configmaps/),

  async "put a replica's clock off"({ replicas }, random) {
    const replica = random.pick(replicas);
    replica.shiftClock(random.pick([-3_600_000, -60_000, 60_000, 3_600_000]));
    await sleep(random.between(4000, 10_000));
    replica.shiftClock(0);
    await sleep(1000);
    replica.clockWasOff = false;
  },

  async "restart the replicas in turn"({ replicas, observer }) {
    for (const { name, server } of replicas) {
      const status = await server.stop("SIGTERM");
      if (status !== 0) observer.report("clean stop", `${name} ended with status ${status} on SIGTERM`);
      await server.start();
    }
  },
};

const redisFaults = {
  async "restart Redis"({ redis }) {
    await (await redis.master()).server.restart("SIGKILL");
    await redis.master();
  },

  "flush Redis": async ({ redis }) => command(await redis.master(), "FLUSHALL"),

  async "fill Redis"({ redis }, random) {
    const limit = (bytes) =>
      Promise.all(redis.servers.map((server) => command(server, "CONFIG", "SET", "maxmemory", bytes)));
    await limit(1);
    await sleep(random.between(3000, 10_000));
    await limit(0);
  },

  async "fail Redis over"({ redis }) {
    await redis.paired();
    const old = await redis.master();
    await old.server.stop("SIGKILL");
    await redis.master();
    await old.server.start();
    await redis.paired();
  },
};

const longRedisFaults = {
  async "stop Redis for a minute"({ redis }) {
    await Promise.all(redis.servers.map(({ server }) => server.stop("SIGKILL")));
    await sleep(60_000);
    await Promise.all(redis.servers.map(({ server }) => server.start()));
    await redis.master();
  },
};

const apiFaults = {
  "restart the API server": ({ controlPlane }) => controlPlane.apiServer.restart("SIGKILL"),
  "answer 429": refuse(429),
  "answer 500": refuse(500),
  "silence the watches": async ({ proxy }) => proxy.silenceWatches(),

  async "answer 500 to writes that were taken"({ proxy }, random) {
    proxy.lostAnswer = () => 500;
    await sleep(random.between(3000, 8000));
    proxy.lostAnswer = () => undefined;
  },
};

export const FAULTS = { ...replicaFaults, ...redisFaults, ...longRedisFaults, ...apiFaults };

const times = (count, faults) => Array.from({ length: count }, () => Object.keys(faults)).flat();

/** Rounds for ever. A round has at most one fault each of the replicas, of Redis and of the API server. */
export function* roundsOf(random) {
  const decks = [
    [...times(1, replicaFaults), undefined],
    [...times(5, redisFaults), ...times(1, longRedisFaults), undefined, undefined],
    [...times(2, apiFaults), undefined],
  ].map((deck) => random.fork().deal(deck));
  for (;;) {
    const round = decks.map((deck) => deck.next().value).filter(Boolean);
    if (round.length > 0) yield round;
  }
}
