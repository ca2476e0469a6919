import assert from "node:assert/strict";
import { hasPodsToDelete } from "#src/disruption/execution/moves/stateful-set.js";
import { NOW, pod } from "../support/objects.js";

/** `revisions` are those of the pods, by ordinal. */
function given(spec, revisions, metadata) {
  const pods = Object.entries(revisions).map(([ordinal, revision]) =>
    pod(`db-7-${ordinal}`, { labels: { "controller-revision-hash": revision }, metadata }),
  );
  return hasPodsToDelete({ spec: { replicas: 2, ...spec }, status: { updateRevision: "new" } }, pods);
}

describe("whether a StatefulSet has pods to delete", () => {
  it("goes by its range of ordinals", () => {
    assert.equal(given({}, ["new", "new"]), false);
    assert.equal(given({}, ["new", "new", "new"]), true);
    assert.equal(given({ ordinals: { start: 1 } }, ["new", "new"]), true);
    assert.equal(given({ ordinals: { start: 1 } }, { 1: "new", 2: "new" }), false);
  });

  it("counts an outdated pod only where a rolling update will reach it", () => {
    const updateStrategy = { type: "RollingUpdate", rollingUpdate: { partition: 1 } };
    assert.equal(given({}, ["old", "new"]), true);
    assert.equal(given({ updateStrategy }, ["old", "old"]), true);
    assert.equal(given({ updateStrategy }, ["old", "new"]), false);
    assert.equal(given({ updateStrategy, ordinals: { start: 5 } }, { 5: "old", 6: "new" }), false);
    assert.equal(given({ updateStrategy: { type: "OnDelete" } }, ["old", "old"]), false);
  });

  it("leaves out those that it has deleted", () => {
    assert.equal(given({}, { 2: "old" }, { deletionTimestamp: NOW.toISOString() }), false);
  });
});
