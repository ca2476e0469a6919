import { CONTROLLER_VERSION_ANNOTATION } from "../objects.js";
import { selects } from "../select.js";
import type { Stored, StoredGenerator, StoredPool } from "./stored.js";

export interface Surroundings {
  controllerConfig?: Stored;
  generators: StoredGenerator[];
  configs: Stored[];
}

/** Why a pool's configs may be half written, so that a render now could send its nodes through two updates. */
export function reasonToWait(
  pool: StoredPool,
  { controllerConfig, generators, configs }: Surroundings,
): string | undefined {
  const busy = [
    ...(controllerConfig && !hasWrittenTemplates(controllerConfig) ? [controllerConfig] : []),
    ...generators.filter(
      (generator) =>
        selects(generator.spec?.machineConfigPoolSelector, pool.metadata.labels) && !hasSucceeded(generator),
    ),
  ];
  if (busy.length > 0)
    return `${busy.map(({ kind, metadata }) => `${kind} ${metadata.name}`).join(", ")} has not completed`;

  const builds = configs
    .filter(({ metadata }) => selects(pool.spec?.machineConfigSelector, metadata.labels))
    .flatMap(({ metadata }) => metadata.annotations?.[CONTROLLER_VERSION_ANNOTATION] || []);
  return new Set(builds).size > 1 ? "its generated configs come from different builds of the operator" : undefined;
}

function isObserved({ metadata, status }: Stored): boolean {
  return metadata.generation === status?.observedGeneration;
}

function hasWrittenTemplates(config: Stored): boolean {
  const is = (state: string): boolean =>
    config.status?.conditions?.some(({ type, status }) => type === `TemplateController${state}` && status === "True") ??
    false;
  return isObserved(config) && is("Completed") && !is("Running") && !is("Failing");
}

/** These conditions are a history, of which only the last counts. */
function hasSucceeded(generator: StoredGenerator): boolean {
  const { type, status } = generator.status?.conditions?.at(-1) ?? {};
  const accepted = generator.kind === "KubeletConfig" && type === "Accepted" && status === "True";
  return isObserved(generator) && (type === "Success" || accepted);
}
