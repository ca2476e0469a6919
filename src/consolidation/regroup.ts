// The last step of a multi-node search, where the budget lets a small set of nodes reach its end in one round.
// There the greedy steps pack tightly and then need many evictions to undo their first choices. This walks at random
// among whole outcomes, that is, among sets of nodes to remove and to launch, and replays those that would do better.
import { ZONE_LABEL } from "../cluster/labels.js";
import { addAmounts, type Amounts } from "../scheduling/dimensions.js";
import { Access } from "../scheduling/host.js";
import type { LaunchOption } from "../scheduling/launch-options.js";
import { pick } from "../scheduling/random.js";
import type { Candidate } from "./candidates.js";
import { MAX_NODES_A_COMMAND } from "./deletions.js";
import { type Motion, savingsOf } from "./docket.js";
import { preferZone } from "./menu.js";
import type { MergeSearch } from "./merges.js";
import { type Outlook, SMALL_POOL } from "./outlook.js";

const MAX_LAUNCHES = 4;
/** Types whose room costs this much more than the ideal are not tried. */
const MAX_PREMIUM = 1.25;
/** The walk may go downhill as far as this many evictions below the best outcome. */
const DETOUR = 3;
const STEPS_A_REPLAY = 20;

export function canRegroup({ docket }: MergeSearch, { survivors }: Outlook, candidates: Candidate[]): boolean {
  const { length } = candidates;
  return length <= SMALL_POOL && docket.allowance(candidates[0]!) >= Math.max(2, length - survivors);
}

/** What a motion is worth, in dollars an hour, less its evictions. */
function meritOf({ evictionPrice }: Outlook, motion: Motion): number {
  return savingsOf(motion) - evictionPrice * motion.leaving.reduce((sum, { movers }) => sum + movers.length, 0);
}

/** The best single motion found that has more merit than `found`, which are several. It changes nothing. */
export function regroup(
  search: MergeSearch,
  outlook: Outlook,
  candidates: Candidate[],
  found: Motion[],
): Motion | undefined {
  const { docket, menus, random, shouldStop } = search;
  const { model } = docket.scene;
  const zones = candidates.map(({ machine }) => machine.labels[ZONE_LABEL]);
  const covers = outlook.launching ? menus.of(outlook.launching, model.sites.all).singles : [];
  const bargains = covers.filter(({ price, room }) => price / outlook.shareOf(room) < MAX_PREMIUM * outlook.idealCost);
  const anyOption = (): LaunchOption =>
    preferZone(pick(random, bargains).options[0]!, model.sites.all, pick(random, zones));

  const free = model.hosts
    .filter(({ access }) => access === Access.All)
    .reduce((sum, host) => addAmounts(sum, model.freeOn(host)), model.dimensions.amounts());
  const hasRoom = ({ leaving, options }: Motion): boolean => {
    const left: Amounts = free.slice();
    for (const { host, load } of leaving) addAmounts(addAmounts(left, load, -1), model.freeOn(host), -1);
    for (const { size } of options) addAmounts(left, size.room);
    return left.every((amount) => amount >= 0);
  };
  const without = <Item>(items: Item[]): Item[] => items.toSpliced(Math.floor(random() * items.length), 1);
  const neighbour = ({ leaving, options }: Motion): Motion => {
    const next = {
      leaving: random() < 0.7 ? without(leaving) : leaving,
      options: random() < 0.3 ? without(options) : options,
    };
    const added = pick(random, candidates);
    if (random() < 0.8 && !next.leaving.includes(added)) next.leaving = [...next.leaving, added];
    if (random() < 0.2 && bargains.length > 0) next.options = [...next.options, anyOption()];
    return next;
  };

  const most = Math.min(MAX_NODES_A_COMMAND, docket.allowance(candidates[0]!));
  const tried = new Set<string>();
  let best: Motion | undefined;
  let toBeat = found.reduce((sum, motion) => sum + meritOf(outlook, motion), 0);
  let current: Motion = found[0] ?? { leaving: [], options: [] };
  const replays = candidates.length ** 2;
  for (let steps = replays * STEPS_A_REPLAY; steps > 0 && tried.size < replays; steps--) {
    const next = neighbour(current);
    const merit = meritOf(outlook, next);
    const isAllowed = next.leaving.length <= most && next.options.length <= MAX_LAUNCHES && hasRoom(next);
    if (!isAllowed || merit < Math.min(meritOf(outlook, current), toBeat - DETOUR * outlook.evictionPrice)) continue;
    current = next;
    if (merit <= toBeat + 1e-9 || next.leaving.length < 2) continue;
    const key = `${next.leaving
      .map(({ host }) => host.id)
      .sort()
      .join()} ${next.options
      .map(({ site }) => site)
      .sort()
      .join()}`;
    if (tried.has(key)) continue;
    tried.add(key);
    if (shouldStop()) break;
    if (model.trial(() => !("reason" in docket.add(next)))) [best, toBeat] = [next, merit];
  }
  return best;
}
