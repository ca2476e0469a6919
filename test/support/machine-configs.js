import assert from "node:assert/strict";
import { describeFaults } from "#src/rendering/fault.js";
import { toRenderInput } from "#src/rendering/input.js";
import { renderPool } from "#src/rendering/render.js";

export const GROUP = "machineconfiguration.openshift.io";
export const ROLE = `${GROUP}/role`;
export const GENERATED = { annotations: { [`${GROUP}/generated-by-controller-version`]: "build-1" } };

export function object(kind, name, fields = {}, metadata = {}) {
  return { apiVersion: `${GROUP}/v1`, kind, metadata: { name, ...metadata }, ...fields };
}

export function pool(name = "worker", spec = {}, metadata = {}) {
  const machineConfigSelector = { matchLabels: { [ROLE]: name } };
  return object("MachineConfigPool", name, { spec: { machineConfigSelector, ...spec } }, metadata);
}

export function config(name, spec = {}, metadata = {}) {
  return object("MachineConfig", name, { spec }, { labels: { [ROLE]: "worker" }, ...metadata });
}

/** A MachineConfig's spec with these sections of Ignition. */
export function ignition(sections = {}, version = "3.5.0") {
  return { config: { ...sections, ignition: { version, ...sections.ignition } } };
}

export function file(path, text = "x", fields = {}) {
  return { path, contents: { source: `data:,${encodeURIComponent(text)}` }, ...fields };
}

export const withFiles = (...files) => ignition({ storage: { files } });
export const withUnits = (...units) => ignition({ systemd: { units } });
export const withUsers = (...users) => ignition({ passwd: { users } });

/** Configs named a, b, c and so on, which merge in that order. */
export const lettered = (...specs) => specs.map((spec, index) => config(String.fromCharCode(97 + index), spec));

/** Renders the first pool among the objects, or else a pool `worker`. */
export function attempt(...objects) {
  const all = objects.flat();
  const first = all.find(({ kind }) => kind === "MachineConfigPool");
  const input = toRenderInput((first ? all : [pool(), ...all]).map((object) => ({ object, source: "test" })));
  const name = first?.metadata.name ?? "worker";
  return renderPool(
    input.pools.find(({ metadata }) => metadata.name === name),
    input,
  );
}

export function rendered(...objects) {
  const rendering = attempt(...objects);
  assert.deepEqual(describeFaults(rendering.faults ?? []), []);
  return rendering;
}

/** Why the pool is refused, a line for each fault. */
export function refusal(...objects) {
  const { faults } = attempt(...objects);
  assert.ok(faults, "the pool rendered");
  return describeFaults(faults).join("\n");
}

export const merged = (...specs) => rendered(lettered(...specs)).config.spec;
