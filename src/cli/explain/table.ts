import { describeRecoverable, type RecoverableNode } from "../../advice/staying.js";
import { disruptionOf } from "../../advice/totals.js";
import type { Command } from "../../consolidation/command.js";
import type { Explanation, NearestReplacement, PodPlacement } from "../../consolidation/explain/explanation.js";
import type { NodeVerdict } from "../../consolidation/plan.js";
import { hourly, monthly } from "../../format/money.js";
import { describeDisruption, MOVE_WORDS } from "../../format/moves.js";
import { count, percent } from "../../format/wording.js";
import { describeCommand } from "../plan/commands.js";
import { withDetails } from "../plan/details.js";
import { noteLines } from "../plan/table.js";
import { type Line, section, styled, table } from "../terminal.js";

const indented = (lines: (string | false | null | undefined)[]): Line[] =>
  lines.flatMap((line) => (line ? `  ${line}` : []));

function summaryLines(node: NodeVerdict, command: Command | null): Line[] {
  const { name, nodeClaim, nodePool, instanceType, zone, capacityType, price, pods, requested } = node;
  const alone = {
    keep: `stays: ${node.reason}`,
    delete: "can be deleted",
    replace: "can be replaced by a cheaper node",
  };
  const [ifItGoes, ifItStays] =
    node.verdict === "keep"
      ? [`goes with other nodes; alone it ${alone.keep}`, alone.keep]
      : [alone[node.verdict], `stays in the next round; alone it ${alone[node.verdict]}`];
  const facts = [
    instanceType,
    zone,
    capacityType,
    price === null ? "price unknown" : `${hourly(price)} an hour, ${monthly(price)} a month`,
  ];
  return [
    styled(command ? "green" : "yellow", `${name ?? nodeClaim} ${command ? ifItGoes : ifItStays}`),
    ...indented([node.message, node.detail]),
    ...section(
      "Node",
      indented([
        `NodeClaim ${nodeClaim}${nodePool ? ` of NodePool ${nodePool}` : ""}`,
        facts.filter(Boolean).join(", "),
        `${count(pods, "pod")} to move; ${percent(requested.cpu)} of cpu and ${percent(requested.memory)} of memory requested`,
      ]),
    ),
  ];
}

function podLines(pods: PodPlacement[]): Line[] {
  if (pods.length === 0) return [];
  const rank = ({ goes }: PodPlacement): number => ["lost", "nowhere", "new", "existing"].indexOf(goes);
  const sorted = pods.toSorted((a, b) => rank(a) - rank(b));
  const destination = ({ goes, to }: PodPlacement): string =>
    ({ existing: to ?? "", new: `a new node of ${to}`, nowhere: "nowhere", lost: "nowhere" })[goes];
  const lines = table(
    ["POD", "REQUESTS", "HOW", "GOES TO"],
    sorted.map((each) => [each.pod, each.requests, MOVE_WORDS[each.how ?? "lost"], destination(each)]),
  );
  const causesOf = ({ refusals, poolRefusals }: PodPlacement): string[] => [
    ...refusals.map(({ constraint, nodes }) => `${count(nodes, "node")}: ${constraint}`),
    ...poolRefusals.map(({ nodePool, why }) => `a new node of ${nodePool}: ${why}`),
  ];
  return withDetails(
    lines,
    sorted.map((each) => causesOf(each).map((cause) => styled("dim", `      ${cause}`))),
  );
}

function offerLines(title: string, offer: NearestReplacement | null): string[] {
  if (!offer) return [];
  const { instanceType, zone, capacityType, nodePool, price, margin } = offer;
  return [
    `${title}: ${instanceType} (${zone}, ${capacityType}, NodePool ${nodePool}) at ${hourly(price)} an hour`,
    `  ${margin}`,
  ];
}

function commandLines(command: Command): string[] {
  const { method, savings } = command;
  const saving = savings === null ? "" : `, which saves ${monthly(savings)} a month`;
  return [`${method}: ${describeCommand(command, 5)}${saving}.`, `${describeDisruption(disruptionOf([command]))}.`];
}

export function explanationTable(
  explanation: Explanation,
  recoverable: RecoverableNode | null,
  notes: string[],
): Line[] {
  const { node, marking, blockers, budget, pods, replacement, nearestCheaper, multi, command, remedies } = explanation;
  return [
    ...summaryLines(node, command),
    ...section("Marking", indented([marking])),
    ...section("Blockers", indented(blockers.map(({ reason, message }) => `${reason}: ${message}`))),
    ...section("Budget", indented([budget && `${budget.arithmetic} (${budget.reason})`])),
    ...section(
      blockers.length > 0 ? "Pods, if nothing blocked the node" : "Pods, if the node went alone",
      podLines(pods),
    ),
    ...section(
      "Replacement",
      indented([...offerLines("Cheapest that serves", replacement), ...offerLines("Nearest cheaper", nearestCheaper)]),
    ),
    ...section("Multi-node and the next round", indented([multi, ...(command ? commandLines(command) : [])])),
    ...section("What would free it", indented(remedies.map((remedy) => `- ${remedy}`))),
    ...section("What that is worth", indented(recoverable ? describeRecoverable(recoverable) : [])),
    ...noteLines(notes),
  ];
}
