import { budgetsOf } from "../cluster/hand-over.js";
import { podKey } from "../cluster/pod-roles.js";
import { count, someOf } from "../format/wording.js";
import type { PodInfo } from "../scheduling/model/node-info.js";
import { budgetFault } from "./state/budgets.js";
import type { RoundState } from "./state/round-state.js";

/** What a reader of the plan should know about its input. */
export function notesOn({ input: { cluster, catalogue }, pools, candidates, workloads }: RoundState): string[] {
  const notes: string[] = [];
  if (!catalogue) {
    notes.push(
      "There are no prices, so only deletions are planned. Add --instance-types public to download your cloud's " +
        "list prices, or give that flag the metrics of Karpenter's AWS provider or a KWOK catalogue.",
    );
  }
  const unpriced = catalogue ? candidates.filter(({ isPriced, stateNode }) => !isPriced && stateNode.node) : [];
  if (unpriced.length > 0) {
    const names = someOf(unpriced.map(({ name }) => name));
    notes.push(
      `The catalogue has no price for ${count(unpriced.length, "node")} (${names}). Costs and savings leave out what is unknown.`,
    );
  }
  // The obstacle is remembered for each shape, and rules out most pods without a search for their Deployment.
  const isAssumed = ({ group }: PodInfo): boolean =>
    !workloads.startFirstObstacleOfShape(group) && workloads.hasAssumedStrategy(group.sample);
  const assumed = candidates
    .find(({ reschedulablePods }) => reschedulablePods.some(isAssumed))
    ?.reschedulablePods.find(isAssumed);
  if (assumed) {
    notes.push(
      `The input lacks the Deployments of some pods, such as ${podKey(assumed.pod)}. They are taken to have the default strategy, and so to start first. Admission reads the real ones.`,
    );
  }
  if (catalogue) notes.push(...(catalogue.notes ?? []));
  for (const { name, unknownLabels, doubtful, zonesUnknown } of pools) {
    const keys = [...new Set(doubtful.flatMap((offer) => offer.keys))].join(", ");
    const types = new Set(doubtful.map(({ offer }) => offer.type.name));
    if (zonesUnknown) {
      notes.push(
        `NodePool ${name} launches no replacement, since its node class has no node and its subnets are not known. With a dump, also save ec2nodeclasses.`,
      );
    } else if (unknownLabels.length > 0) {
      notes.push(
        `NodePool ${name} requires ${keys}, which the catalogue cannot supply, so it launches no replacement.`,
      );
    } else if (keys) {
      notes.push(
        `NodePool ${name} requires ${keys}, which the catalogue cannot supply for ${count(types.size, "instance type")} (${someOf([...types])}), so it launches none of them.`,
      );
    }
  }
  for (const pool of cluster.nodePools) {
    const fault = budgetsOf(pool).map(budgetFault).find(Boolean);
    if (fault) notes.push(`NodePool ${pool.metadata.name} allows no disruption, since in one of its budgets ${fault}.`);
  }
  for (const { kind, namespace, name, message } of cluster.malformed.slice(0, 20)) {
    notes.push(`${kind} ${namespace ? `${namespace}/` : ""}${name} cannot be read: ${message}`);
  }
  return notes;
}
