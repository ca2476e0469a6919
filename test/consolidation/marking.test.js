import assert from "node:assert/strict";
import { decideMarking } from "#src/marking/decide.js";
import { DO_NOT_DISRUPT, minutesAgo, NOW, node, nodePool, pod } from "../support/objects.js";
import { verdictOn } from "../support/planning.js";

const lastPodEvent = (minutes) => ({ claim: { status: { lastPodEventTime: minutesAgo(minutes) } } });

function marking(poolOptions, nodeOptions) {
  const [, claim] = node("a", [], nodeOptions);
  const decision = decideMarking(claim, poolOptions && nodePool("default", poolOptions), NOW);
  return decision.until?.toISOString() ?? decision.because ?? decision.consolidatable;
}

describe("the marking that a plan rests on", () => {
  const never = { consolidateAfter: "Never" };
  const afterTen = { consolidateAfter: "10m" };

  it("exempts a deleting NodeClaim, and one whose pool is gone or static, before all else", () => {
    assert.equal(marking(never, { claim: { metadata: { deletionTimestamp: minutesAgo(1) } } }), "Exempt");
    assert.equal(marking(undefined, { initialized: false }), "Exempt");
    assert.equal(marking({ ...never, replicas: 0 }), "Exempt");
  });

  it("puts Never before Initialized", () => {
    assert.deepEqual(
      [never, {}].map((pool) => marking(pool, { initialized: false })),
      ["Disabled", "NotInitialized"],
    );
  });

  it("waits from the last pod event, equality included", () => {
    assert.deepEqual(
      [9, 10].map((minutes) => marking(afterTen, lastPodEvent(minutes))),
      [minutesAgo(-1), true],
    );
    assert.equal(marking({ consolidateAfter: "1h30m60s" }, lastPodEvent(90)), minutesAgo(-1));
  });

  it("waits from initialization only where there is no pod event, however old", () => {
    assert.equal(marking(afterTen, { ageMinutes: 4 }), minutesAgo(-6));
    assert.equal(marking(afterTen, { ageMinutes: 4, ...lastPodEvent(20) }), true);
  });

  it("does not wait at all for 0s, the default, even for an event in the future", () => {
    for (const consolidateAfter of ["0s", null]) assert.equal(marking({ consolidateAfter }, lastPodEvent(-5)), true);
  });

  it("is blind to policy and pods", () => {
    const objects = [
      nodePool("default", { policy: "WhenEmpty" }),
      node("a", [pod("web", { annotations: { [DO_NOT_DISRUPT]: "true" } })]),
    ];
    assert.equal(verdictOn("a", objects).consolidatable, true);
  });

  it("is decided anew, whatever condition the NodeClaim carries", () => {
    const conditions = ["Consolidatable", "drover.sh/Consolidatable"].map((type) => ({ type, status: "True" }));
    const { consolidatable, reason } = verdictOn("a", [
      nodePool("default", afterTen),
      node("a", [], { ageMinutes: 1, claim: { conditions } }),
    ]);
    assert.deepEqual([consolidatable, reason], [false, "NotConsolidatable"]);
  });
});
