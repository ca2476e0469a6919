// Nothing in this folder imports the product.
import { changesIn } from "./etcd-watch.js";
import { safetyRules } from "./safety-rules.js";
import { commandsIn, FOLDERS, isEvicted, isMarked, launcherOf, LEDGER, removes, targetOf } from "./view.js";
import { WriteAudit } from "./write-audit.js";

/** Follows a cluster change by change, and judges each. */
export class Observer {
  /** For each kind, its objects by name. */
  cluster = Object.fromEntries(Object.keys(FOLDERS).map((kind) => [kind, new Map()]));
  violations = [];
  /** How much there was to judge. */
  seen = { marks: 0, renders: 0, commands: 0, aborts: 0, launches: 0, evictions: 0, nodesRemoved: 0, staleWrites: 0 };

  #rules = safetyRules();
  #audit = new WriteAudit();
  #revision = 0;
  #onViolation;

  constructor(onViolation = () => {}) {
    this.#onViolation = onViolation;
  }

  /** A watch that breaks is a violation, since a blind observer finds no others. */
  async follow(etcdUrl, signal) {
    try {
      for await (const { folder, ...change } of changesIn(etcdUrl, Object.values(FOLDERS), signal)) {
        this.sawChange({ ...change, kind: Object.keys(FOLDERS).find((kind) => FOLDERS[kind] === folder) });
      }
    } catch (error) {
      if (!signal.aborted) this.report("observer", error.stack);
    }
  }

  /** `object` is undefined where it has gone. */
  sawChange({ kind, name, object, revision }) {
    const change = { kind, name, revision, before: this.cluster[kind].get(name), after: object };
    if (object) this.cluster[kind].set(name, object);
    else this.cluster[kind].delete(name);
    this.#revision = revision;
    this.#count(change);
    this.#audit.sawChange(change, this.cluster);
    for (const [rule, judge] of Object.entries(this.#rules)) {
      for (const message of judge(change, this.cluster)) this.report(rule, `${message} (revision ${revision})`);
    }
    this.#judgeWrites();
  }

  sawWrite(write) {
    if (write.status === 409 && write.method !== "POST") this.seen.staleWrites++;
    this.#audit.sawWrite(write);
    this.#judgeWrites();
  }

  report(rule, message) {
    this.violations.push({ rule, message });
    this.#onViolation({ rule, message });
  }

  #judgeWrites() {
    for (const message of this.#audit.violations(this.#revision)) this.report("one write for each change", message);
  }

  #count(change) {
    const { kind, name, before, after } = change;
    const { seen } = this;
    if (kind === "configPools" && targetOf(before) !== targetOf(after)) seen.renders++;
    if (kind === "pods" && removes(change) && isEvicted(before)) seen.evictions++;
    if (kind === "claims") {
      if (after && isMarked(before) !== isMarked(after)) seen.marks++;
      if (!before && launcherOf(after)) seen.launches++;
      if (removes(change)) seen.nodesRemoved++;
    }
    if (kind !== "configMaps" || name !== LEDGER) return;
    const steps = new Map(commandsIn(before).map(({ id, step }) => [id, step]));
    for (const { id, step } of commandsIn(after)) {
      if (!steps.has(id)) seen.commands++;
      if (step === "Aborting" && steps.get(id) !== step) seen.aborts++;
    }
  }
}
