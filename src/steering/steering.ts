import type { Logger } from "pino";
import { Counter, Gauge, type Registry } from "prom-client";
import type { Store } from "../actors/store.js";
import { settlesWithin } from "../actors/waiting.js";
import type { KubeClient } from "../kube/client.js";
import { type Availability, describeObstacle, obstacleToStartFirst, obstacleToSteering } from "./availability.js";
import { addExpectation, type Expectation, removeExpectation } from "./expectations.js";
import { type Outcome, OUTCOMES, recordOutcome } from "./outcomes.js";

interface SteeringParts {
  kube: KubeClient;
  store: Store;
  log: Logger;
  metrics: Registry;
  settings: Availability & { dryRun: boolean };
  now?: () => number;
}

const RECHECK_AFTER_MS = 10_000;
const SCRAPE_PATIENCE_MS = 1000;

/** What the pass and the executor ask of steering. Redis holds only hints, so none of its faults is passed on. */
export class Steering {
  readonly #parts: Required<SteeringParts>;
  readonly #outcomes: Counter<"outcome">;
  readonly #available: Gauge<"feature">;
  readonly #lastLogged = new Map<string, string | undefined>();
  #wasSteering = false;
  #cached: { at: number; answer: Promise<Availability> } | undefined;

  constructor(parts: SteeringParts) {
    this.#parts = { now: () => performance.now(), ...parts };
    const registers = [parts.metrics];
    this.#outcomes = new Counter({
      name: "drover_steering_successors_total",
      help: "Successors that were meant for a node, by whether they landed on it.",
      labelNames: ["outcome"],
      registers,
    });
    for (const outcome of OUTCOMES) this.#outcomes.inc({ outcome }, 0);
    this.#available = new Gauge({
      name: "drover_feature_available",
      help: "Whether start-first and steering can be used. Absent where turned off, and in a dry run.",
      labelNames: ["feature"],
      registers,
      // A quiet cluster is not planned again, so nothing else might ask.
      collect: async () => void (await settlesWithin(this.availability(), SCRAPE_PATIENCE_MS)),
    });
  }

  /** Call it just before the predecessor is detached. False where the successor will not be gated. */
  announce(expectation: Expectation): Promise<boolean> {
    return this.#hint(addExpectation(this.#parts.store, expectation));
  }

  /** Call it where no successor will come after all, or where one came without a gate. */
  async withdraw(expectation: Expectation): Promise<void> {
    await this.#hint(removeExpectation(this.#parts.store, expectation));
  }

  async record(outcome: Outcome): Promise<void> {
    this.#outcomes.inc({ outcome });
    await this.#hint(recordOutcome(this.#parts.store, outcome));
  }

  /**
   * What the settings ask for and the cluster allows. It throws where the API server is away. A dry run has no right
   * to write and serves no webhook, so it is taken at its settings, and plans as a real run would.
   */
  availability(): Promise<Availability> {
    const { settings, now } = this.#parts;
    const { startFirst, steering, dryRun } = settings;
    if (dryRun) return Promise.resolve({ startFirst, steering: startFirst && steering });
    if (this.#cached && now() - this.#cached.at < RECHECK_AFTER_MS) return this.#cached.answer;

    const answer = this.#check();
    this.#cached = { at: now(), answer };
    answer.catch(() => {
      if (this.#cached?.answer === answer) this.#cached = undefined;
    });
    return answer;
  }

  async #check(): Promise<Availability> {
    const { kube, store, settings } = this.#parts;
    const toStartFirst = await obstacleToStartFirst(kube, settings);
    let toSteering = toStartFirst ?? (await obstacleToSteering(kube, store, settings));
    // One probe may have gone to a replica that was busy or had just died. Unsteered, pods would move twice.
    if (this.#wasSteering && toSteering?.code === "WebhookSilent")
      toSteering = await obstacleToSteering(kube, store, settings);
    this.#wasSteering = !toSteering;
    if (settings.startFirst) this.#report("start-first", toStartFirst && describeObstacle(toStartFirst));
    if (settings.startFirst && settings.steering) this.#report("steering", toSteering && describeObstacle(toSteering));
    return { startFirst: !toStartFirst, steering: !toSteering };
  }

  #report(feature: string, cause: string | undefined): void {
    this.#available.set({ feature }, cause ? 0 : 1);
    if (this.#lastLogged.has(feature) && this.#lastLogged.get(feature) === cause) return;
    this.#lastLogged.set(feature, cause);
    this.#parts.log.info({ cause }, `${feature} is ${cause ? "off" : "on"}`);
  }

  async #hint(write: Promise<void>): Promise<boolean> {
    try {
      await write;
      return true;
    } catch (error) {
      this.#parts.log.debug({ error: (error as Error).message }, "a hint for steering was lost");
      return false;
    }
  }
}
