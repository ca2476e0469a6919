// One part of the cluster as a bin packing: which nodes stay, which are launched, and where each pod ends.
// The search changes it some million times a second, so it keeps amounts in typed arrays and undoes from a flat log.
import type { Relaxation } from "../../../scheduling/constraints/relaxation.js";
import { addAmounts, type Amounts } from "../../../scheduling/model/dimensions.js";
import type { EquivalenceGroup, NodeInfo, PodInfo } from "../../../scheduling/model/node-info.js";
import type { Target } from "../../../scheduling/model/target.js";
import type { MoveKind } from "../../command.js";
import type { Candidate } from "../../state/candidates.js";
import type { Offer } from "./offers.js";

/** Above the id of any node. */
const FIRST_LAUNCH_ID = 1 << 28;

/** A node that exists, or one to launch. */
export interface Bin extends Target {
  readonly pods: { readonly group: EquivalenceGroup }[];
  readonly zone: string | undefined;
  readonly nodeInfo: NodeInfo | undefined;
  readonly offer: Offer | undefined;
  /** What the objective gains if it is not open at the end. */
  readonly cost: number;
  /** What it holds of the part's pods. */
  readonly room: Amounts;
  readonly free: Amounts;
  /** The pods that move here. They are also the tail of `pods`, in the same order. */
  readonly guests: Mover[];
  open: boolean;
  /** A launch is made when the node of this rank leaves, so it takes no pod from an earlier one. */
  from: number;
}

/** A node that may leave. Those that do, leave in the order of their ranks. */
export interface Source {
  readonly rank: number;
  readonly candidate: Candidate;
  readonly bin: Bin;
  readonly movers: Mover[];
  /** Its price, less what a command must save by it. This is what it can pay towards launches. */
  readonly spare: number;
}

/** A pod that must move if its node leaves. Until it has a place it counts at home, as it does in the cluster. */
export interface Mover {
  readonly podInfo: PodInfo;
  readonly group: EquivalenceGroup;
  readonly relaxation: Relaxation;
  readonly how: MoveKind;
  readonly source: Source;
  /** Its position among all the part's pods, in the order in which they move. */
  readonly order: number;
  /** Its share of the part's load. */
  readonly size: number;
  /** Pods with one number may use the same launch options. */
  readonly kind: number;
  /** Under a rule across zones, where it may go depends on where these went before it. It is among them. */
  readonly siblings: Mover[] | undefined;
  /** For each key of those rules, the domain of each label set. */
  readonly domains: Int32Array[];
  at: Bin;
  /** Its index among that bin's guests. */
  slot: number;
  /** The place to try first. */
  wanted: Bin | undefined;
  /** While it has no place: the bin whose zone it must keep, since later siblings have been placed on that footing. */
  zoneOf: Bin | undefined;
}

export function binOf(nodeInfo: NodeInfo, zone: string | undefined, free: Amounts, cost: number, load?: Amounts): Bin {
  const { id, labelSet, pods } = nodeInfo;
  return {
    id,
    labelSet,
    pods: [...pods],
    zone,
    nodeInfo,
    offer: undefined,
    cost,
    room: load ? addAmounts(free.slice(), load) : free.slice(),
    free,
    guests: [],
    open: true,
    from: 0,
  };
}

export interface Snapshot {
  open: Bin[];
  froms: number[];
  places: Bin[];
}

export class Packing {
  /** The bins that take pods. */
  readonly open: Bin[];
  /** The objective, above that of leaving the part as it is. */
  cost = 0;
  /** Pod placements so far. */
  effort = 0;
  private launches = 0;
  private readonly sourcesByBin: Map<Bin, Source>;
  private readonly movedPods: Mover[] = [];
  private readonly movedFrom: Bin[] = [];
  private readonly changes: { bin: Bin; open: boolean; from: number }[] = [];

  constructor(
    readonly sources: Source[],
    receivers: Bin[],
    readonly movers: Mover[],
  ) {
    this.open = [...sources.map(({ bin }) => bin), ...receivers];
    this.sourcesByBin = new Map(sources.map((source) => [source.bin, source]));
  }

  sourceOf(bin: Bin): Source | undefined {
    return this.sourcesByBin.get(bin);
  }

  /** Of all open bins together. */
  freeRoom(): Amounts {
    const total = new Float64Array(this.sources[0]?.bin.free.length ?? 0);
    for (const { free } of this.open) addAmounts(total, free);
    return total;
  }

  move(mover: Mover, to: Bin): void {
    this.movedPods.push(mover);
    this.movedFrom.push(mover.at);
    this.bind(mover, to);
  }

  /** Takes the pod off its bin. Its siblings stay where they are, so it keeps its zone. */
  eject(mover: Mover): void {
    mover.wanted = undefined;
    mover.zoneOf = mover.siblings && mover.at;
    this.move(mover, mover.source.bin);
  }

  set(bin: Bin, open: boolean, from = bin.from): void {
    this.changes.push({ bin, open: bin.open, from: bin.from });
    this.apply(bin, open, from);
  }

  launch(offer: Offer, from: number): Bin {
    const { labelSet, poolType, offering } = offer.option;
    const id = FIRST_LAUNCH_ID + this.launches++;
    const free = poolType.room.slice();
    const { zone } = offering;
    const bin: Bin = {
      id,
      labelSet,
      pods: [],
      zone,
      nodeInfo: undefined,
      offer,
      cost: offer.price,
      room: poolType.room,
      free,
      guests: [],
      open: false,
      from,
    };
    this.set(bin, true);
    return bin;
  }

  /** The bins that have lost or gained a pod since the last commit. */
  changed(): Set<Bin> {
    const bins = new Set(this.movedFrom);
    for (const { bin } of this.changes) bins.add(bin);
    return bins;
  }

  /** Gives a function that undoes all that follows. It is void after `commit`. */
  mark(): () => void {
    const [moves, changes] = [this.movedPods.length, this.changes.length];
    return () => this.undoTo(moves, changes);
  }

  commit(): void {
    this.movedPods.length = this.movedFrom.length = this.changes.length = 0;
  }

  /** Back to the last commit. */
  undo(): void {
    this.undoTo(0, 0);
  }

  snapshot(): Snapshot {
    return { open: [...this.open], froms: this.open.map(({ from }) => from), places: this.movers.map(({ at }) => at) };
  }

  restore({ open, froms, places }: Snapshot): void {
    for (const bin of [...this.open]) this.apply(bin, false, bin.from);
    open.forEach((bin, at) => this.apply(bin, true, froms[at] ?? 0));
    this.movers.forEach((mover, at) => this.bind(mover, places[at] ?? mover.at));
    this.commit();
  }

  private undoTo(moves: number, changes: number): void {
    const { movedPods, movedFrom } = this;
    while (movedPods.length > moves) this.bind(movedPods.pop()!, movedFrom.pop()!);
    for (const { bin, open, from } of this.changes.splice(changes).reverse()) this.apply(bin, open, from);
  }

  private apply(bin: Bin, open: boolean, from: number): void {
    bin.from = from;
    if (bin.open === open) return;
    bin.open = open;
    this.cost += open ? bin.cost : -bin.cost;
    if (open) this.open.push(bin);
    else this.open.splice(this.open.lastIndexOf(bin), 1);
  }

  /** A pod's home keeps room for it all along: a node that leaves takes no pods, and one that stays has them back. */
  private bind(mover: Mover, to: Bin): void {
    const { at: from, group, source } = mover;
    if (from === to) return;
    const { requests, topologies } = group;
    if (from !== source.bin) {
      const { guests, pods, free } = from;
      const last = guests[guests.length - 1]!;
      last.slot = mover.slot;
      pods[pods.length - guests.length + last.slot] = guests[last.slot] = last;
      guests.pop();
      pods.pop();
      for (let at = 0; at < free.length; at++) free[at]! += requests[at]!;
    }
    if (to !== source.bin) {
      const { guests, pods, free } = to;
      mover.slot = guests.push(mover) - 1;
      pods.push(mover);
      for (let at = 0; at < free.length; at++) free[at]! -= requests[at]!;
    }
    for (const topology of topologies) {
      topology.record(from, -1);
      topology.record(to, 1);
    }
    mover.at = to;
  }
}
