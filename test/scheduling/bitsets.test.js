import assert from "node:assert/strict";
import { bitsetOf, hasAllBetween } from "#src/scheduling/model/bitset.js";
import { Partition } from "#src/scheduling/model/partition.js";
import { Dice, forSeeds } from "../support/random-cluster.js";

/** Runs that end before, on and after the end of a word. */
const randomClasses = ({ some, pick, between }) =>
  some(0, 8, () => Array(pick(1, 2, 30, 31, 32, 33, 64, 100)).fill(between(-1, 2))).flat();

describe("sets of label sets", () => {
  it("hold exactly the members of the included classes", () => {
    forSeeds(300, (seed) => {
      const dice = new Dice(seed);
      const classes = randomClasses(dice);
      const [unclassed, ...included] = dice.some(4, 4, () => dice.pick(true, false));
      assert.deepEqual(
        new Partition(Int32Array.from(classes)).membersOf(included, unclassed),
        bitsetOf(classes.length, (member) => included[classes[member]] ?? unclassed),
      );
    });
  });

  it("tell whether they hold a whole range", () => {
    forSeeds(1000, (seed) => {
      const dice = new Dice(seed);
      const members = randomClasses(dice).map((found) => found >= 0);
      const from = dice.between(0, members.length);
      const to = dice.between(from, members.length);
      const set = bitsetOf(members.length, (member) => members[member]);
      assert.equal(hasAllBetween(set, from, to), members.slice(from, to).every(Boolean));
    });
  });
});
