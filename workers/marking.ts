import { Counter } from "prom-client";
import { mark } from "../src/marking/mark.js";
import type { Replica } from "./replica.js";

export function start({ settings, queues, kube, metrics }: Replica): void {
  const writes = new Counter({
    name: "drover_marking_writes_total",
    help: "Times that the Consolidatable condition of a NodeClaim was set or removed.",
    labelNames: ["write"],
    registers: [metrics],
  });
  const onWrite = (write: string): void => writes.labels(write).inc();
  queues.marking.serve(
    { concurrency: settings.markingConcurrency, timeoutMs: settings.markingTimeout, logField: "nodeClaim" },
    (name, { signal, log }) => mark(name, { kube: kube.withSignal(signal), log, dryRun: settings.dryRun, onWrite }),
  );
}
