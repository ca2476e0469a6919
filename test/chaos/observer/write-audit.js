import { isDeepStrictEqual } from "node:util";
import { conditionOf, isMarked, markDueAt, poolOf } from "./view.js";

const AUDITED = /\/(nodeclaims\/[^/]+\/status|machineconfigpools\/[^/]+(\/status)?)$/;

function outcomeOf(configPool) {
  const { status, message } = conditionOf(configPool, "RenderDegraded") ?? {};
  return [configPool?.spec.configuration, status, message];
}

/** Matches the writes that the API server took from replicas with the changes that etcd shows: one for each. */
export class WriteAudit {
  #changes = new Map();
  #writes = [];

  sawChange({ kind, before, after, revision }, cluster) {
    if (!before || !after) return;
    if (kind === "configPools" && !isDeepStrictEqual(outcomeOf(before), outcomeOf(after))) {
      this.#changes.set(revision, { earlyMs: 0 });
    }
    if (kind === "claims" && isMarked(before) !== isMarked(after)) {
      // A pool may turn to `Never` between a replica's read of it and the write, so only a time can be early.
      const dueAt = isMarked(after) ? markDueAt(after, cluster.nodePools.get(poolOf(after))) : 0;
      this.#changes.set(revision, { earlyMs: Number.isFinite(dueAt) ? dueAt - Date.now() : 0 });
    }
  }

  sawWrite(write) {
    if (write.status < 300 && AUDITED.test(write.path)) this.#writes.push(write);
  }

  /** Of the writes up to `revision` that have not been judged yet. */
  *violations(revision) {
    const due = this.#writes.filter(({ version }) => Number(version) <= revision);
    this.#writes = this.#writes.filter((write) => !due.includes(write));
    for (const { sender, path, version, clockWasOff } of due) {
      const change = this.#changes.get(Number(version));
      this.#changes.delete(Number(version));
      if (!change) yield `${sender} wrote ${path}, giving version ${version}, where nothing was to be changed`;
      else if (change.earlyMs > 0 && !clockWasOff) yield `${sender} wrote ${path} ${change.earlyMs} ms early`;
    }
  }
}
