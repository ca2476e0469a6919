import type { Demands } from "./demands.js";
import { type Host, largestFirst, type Tenant } from "./host.js";
import type { LaunchPool } from "./launch-options.js";
import type { Model } from "./model.js";
import { moversOf, openDraft, prepare, untilStuck } from "./simulate.js";

export interface Landing {
  tenant: Tenant;
  host: Host;
  demands: Demands;
}

export type Drain = { landings: Landing[] } | { stranded: Tenant };

/** Where kube-scheduler puts an evicted pod; `needs a node` where Karpenter would launch one for it. */
function land(model: Model, pools: LaunchPool[], tenant: Tenant): Landing | "needs a node" | "nowhere" {
  if (tenant.shape.notModelled) return "nowhere";
  const { demands: steps } = tenant.shape;
  for (const demands of steps) {
    prepare(demands, "scheduler");
    const host = model.findHost(tenant, demands, "emptiest");
    if (host) return host.initialized || tenant.displaced ? { tenant, host, demands } : "nowhere";
    if (tenant.home && demands === steps.at(-1)) break;
    if (model.trial(() => openDraft(model, pools, [], tenant, demands))) return "needs a node";
  }
  return "nowhere";
}

/**
 * Each pod was placed while later ones still counted where they came from. This checks that the rules between pods
 * also hold once all have moved and the nodes have gone, by taking the pods out and putting them back.
 */
function firstUnsettled(model: Model, landings: Landing[]): Tenant | undefined {
  const required = (tenant: Tenant): Demands => tenant.shape.demands.at(-1)!;
  const bound = landings.filter(({ tenant }) => !tenant.displaced && required(tenant).rules.length > 0);
  for (const { tenant } of bound) model.move(tenant, undefined);
  const unsettled = untilStuck(bound, ({ tenant, host }) => {
    prepare(required(tenant), "scheduler");
    const holds = required(tenant).rules.every((rule) => rule.admits(host));
    if (holds) model.move(tenant, host);
    return holds;
  });
  return unsettled[0]?.tenant;
}

/**
 * What happens when the hosts are tainted and their pods are evicted one by one, largest first, each going to the
 * emptiest node that takes it. Displaced pods take room meanwhile, and are then put back where they were.
 * It leaves its changes in the model, failure or not.
 */
export function drain(model: Model, leaving: Host[], pools: LaunchPool[]): Drain {
  for (const host of leaving) model.close(host);
  const landings: Landing[] = [];
  for (const tenant of [...moversOf(leaving), ...model.displaced].sort(largestFirst)) {
    model.move(tenant, undefined);
    const landing = land(model, pools, tenant);
    if (typeof landing === "object") {
      model.move(tenant, landing.host);
      landings.push(landing);
    } else if (tenant.home || landing === "needs a node") {
      return { stranded: tenant };
    }
  }
  for (const tenant of model.displaced) model.move(tenant, tenant.home);
  for (const host of leaving) model.remove(host);
  const stranded = firstUnsettled(model, landings);
  return stranded ? { stranded } : { landings };
}
