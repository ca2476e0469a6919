import assert from "node:assert/strict";
import { reportOn } from "#src/advice/report.js";
import { planTable } from "#src/cli/plan/table.js";
import { withProgress } from "#src/cli/progress.js";
import { examples } from "../support/cluster.js";
import { drover, droverJson } from "../support/command.js";
import { list, useFiles } from "../support/files.js";
import { DO_NOT_DISRUPT, node, nodePool, NOW, pod } from "../support/objects.js";
import { planInput, removedBy } from "../support/planning.js";

const AT = ["--now", NOW.toISOString()];
const EXAMPLE = [examples.cluster, "--instance-types", examples.instanceTypes, ...AT];
const held = (name) => pod(name, { annotations: { [DO_NOT_DISRUPT]: "true" } });

describe("drover plan", () => {
  const files = useFiles();
  const planned = (objects, ...flags) =>
    droverJson(["plan", "-", ...AT, ...flags], { input: JSON.stringify(list(objects)) });

  it("prints the costs of its JSON by hour and month, the commands, and what holds the other nodes", async () => {
    const [{ stdout }, { cost, commands }] = await Promise.all([
      drover(["plan", ...EXAMPLE]),
      droverJson(["plan", ...EXAMPLE]),
    ]);
    const row = (title) =>
      new RegExp(`${title} +\\d+ +\\$(\\S+) +\\$(\\S+)`)
        .exec(stdout)
        .slice(1)
        .map((cell) => Number(cell.replace(",", "")));
    const money = (hourly) => [Number(hourly.toFixed(4)), Number((hourly * 730).toFixed(2))];
    assert.deepEqual([row("Now"), row("After this round")], [money(cost.before), money(cost.after)]);
    assert.equal(stdout.match(/^ +1 +(empty|multi|single) /gm).length, commands.length);
    assert.match(stdout, /1 +\$[\d.]+ +PodDoNotDisrupt: .*\n +node-5 /);
    assert.ok(!stdout.includes("\x1b"));
  });

  it("stays within a screen or two for a large cluster, unless all is asked for", () => {
    const nodes = Array.from({ length: 300 }, (_, index) => node(`n${index}`, [held(`p${index}`)]));
    const input = planInput([nodePool(), nodes]);
    const report = reportOn(input);
    const lines = (all) => planTable(input, report, { all }).map((line) => line.text ?? line);
    assert.ok(lines(false).length < 25);
    assert.match(lines(false).join("\n"), /300 +\$[\d,.]+ +PodDoNotDisrupt(.*\n){4} +and 297 more/);
    assert.equal(lines(true).filter((line) => /^ +n\d+ /.test(line)).length, 300);
  });

  it("prints a name that holds terminal codes as text", async () => {
    const { stdout } = await drover([
      "plan",
      files.write("dump", list(nodePool(), node("a\x1b[2J", [held("p")]))),
      ...AT,
    ]);
    assert.ok(stdout.includes("a\\u001b[2J") && !stdout.includes("\x1b"));
  });

  it("takes another budget, and one for a single pool over one for all", async () => {
    const pools = ["x", "y"].map((pool) => [
      nodePool(pool, { budgets: [{ nodes: "0" }] }),
      [1, 2].map((n) => node(pool + n, [], { pool })),
    ]);
    const [asIs, changed, only] = await Promise.all([
      planned(pools),
      planned(pools, "--budget", "y=0", "--budget", "100%"),
      planned(pools, "--budget", "2", "--node-pool", "y"),
    ]);
    assert.deepEqual([asIs, changed, only].map(removedBy), [[], ["x1", "x2"], ["y1", "y2"]]);
    assert.ok(changed.notes.includes("What if: NodePool y has the one budget 0."));
  });

  it("takes another policy or consolidateAfter", async () => {
    const objects = [
      nodePool("default", { policy: "WhenEmpty", consolidateAfter: "Never" }),
      node("a", [pod("p")]),
      node("b", [], { pool: null }),
    ];
    const sooner = ["--consolidate-after", "1m"];
    const plans = await Promise.all(
      [[], sooner, [...sooner, "--policy", "WhenEmptyOrUnderutilized"]].map((flags) => planned(objects, ...flags)),
    );
    assert.deepEqual(
      plans.map(({ nodes: [{ reason, verdict }] }) => reason ?? verdict),
      ["ConsolidationDisabled", "NotEmpty", "delete"],
    );
  });

  const misuses = {
    "--budget 120%": /--budget 120%: must be a count or a percentage/,
    "--node-pool nope": /no NodePool named "nope"; the input has general/,
    "--now yesterday": /--now: must be an RFC 3339 time/,
  };
  for (const [flags, message] of Object.entries(misuses)) {
    it(`refuses ${flags} with status 2`, async () => {
      const { status, stdout, stderr } = await drover(["plan", examples.cluster, ...flags.split(" ")]);
      assert.deepEqual([status, stdout], [2, ""]);
      assert.match(stderr, message);
    });
  }

  it("names the file that has no pods, and the budget whose cron line is bad", async () => {
    const budgets = [{ nodes: "1", schedule: "0 25 * * *", duration: "1h" }];
    const { stderr } = await drover([
      "plan",
      files.write("dump.json", list(nodePool("default", { budgets }), node("a"))),
      "-o",
      "json",
    ]);
    assert.match(stderr, /dump\.json: has no pods/);
    assert.match(stderr, /dump\.json: NodePool default: spec\.disruption\.budgets\.0: .*0 25 \* \* \*/);
  });

  it("shows progress only once work is long, and on a terminal clears it away", async () => {
    async function shown(isTTY, times) {
      const written = [];
      let now = 0;
      const work = async (show) => times.forEach((time) => ((now = time), show(() => `at ${time}`)));
      await withProgress(work, { isTTY, write: (text) => written.push(text) }, () => now);
      return written;
    }
    assert.deepEqual(await shown(false, [500, 10_000, 11_000]), ["drover: at 10000\n"]);
    assert.deepEqual(await shown(true, [500]), []);
    if (process.env.TERM !== "dumb") assert.deepEqual(await shown(true, [1000, 1100]), ["\r\x1b[Kat 1000", "\r\x1b[K"]);
  });
});

describe("drover explain", () => {
  it("gives a held node's blocker, budget, pods and remedy, by either of its names", async () => {
    const [byNode, byClaim] = await Promise.all(
      ["node/node-5", "general-5"].map((name) => drover(["explain", name, ...EXAMPLE])),
    );
    assert.equal(byNode.stdout, byClaim.stdout);
    assert.match(byNode.stdout, /^node-5 stays: PodDoNotDisrupt\n/);
    assert.match(byNode.stdout, /Budget\n +general: 50% of 6 nodes allows 3, 0 spent, 3 left/);
    assert.match(byNode.stdout, /GOES TO\n +\S+\/\S+ +cpu .* node-\d\n/);
    assert.match(
      byNode.stdout,
      /What would free it\n +- Remove the annotation karpenter\.sh\/do-not-disrupt from \S+\/\S+\./,
    );
  });

  it("does not open with a deletion where the round keeps the node", async () => {
    const { nodes, commands } = await droverJson(["plan", ...EXAMPLE, "--budget", "1"]);
    const removed = commands.flatMap((command) => command.nodes);
    const { name } = nodes.find((node) => node.verdict === "delete" && !removed.includes(node.name));
    const { stdout } = await drover(["explain", name, ...EXAMPLE, "--budget", "1"]);
    assert.equal(stdout.split("\n")[0], `${name} stays in the next round; alone it can be deleted`);
  });

  it("answers under a what-if", async () => {
    const { node, remedies } = await droverJson(["explain", "node-4", ...EXAMPLE, "--budget", "0"]);
    assert.equal(node.reason, "BudgetExhausted");
    assert.match(remedies[0], /^Raise the budget of NodePool general/);
  });

  it("refuses an unknown node, and a file in its place", async () => {
    const [unknown, file] = await Promise.all([
      drover(["explain", "nope", ...EXAMPLE]),
      drover(["explain", ...EXAMPLE]),
    ]);
    assert.deepEqual([unknown.status, file.status], [2, 2]);
    assert.match(unknown.stderr, /there is no Node or NodeClaim named nope/);
    assert.match(file.stderr, /is a file; the node's name comes first/);
  });
});
