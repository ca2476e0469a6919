import type { Catalogue } from "../catalogue/catalogue.js";
import { CAPACITY_TYPE_LABEL, INSTANCE_TYPE_LABEL, ZONE_LABEL } from "../cluster/labels.js";
import { KINDS } from "../kube/kinds.js";
import type { Manifest } from "./manifest.js";
import type { Objects } from "./objects.js";

/** What the cloud charges for the NodeClaims that it has launched. */
export interface Bill {
  machines: number;
  dollarsPerHour: number;
}

export function billFor(claims: Iterable<Manifest>, catalogue: Catalogue): Bill {
  const bill = { machines: 0, dollarsPerHour: 0 };
  for (const { metadata } of claims) {
    const { labels = {} } = metadata;
    if (!labels[INSTANCE_TYPE_LABEL]) continue;
    const { offerings = [] } = catalogue.types.find(({ name }) => name === labels[INSTANCE_TYPE_LABEL]) ?? {};
    const offering = offerings.find(
      ({ zone, capacityType }) => zone === labels[ZONE_LABEL] && capacityType === labels[CAPACITY_TYPE_LABEL],
    );
    bill.machines++;
    bill.dollarsPerHour += offering?.price ?? 0;
  }
  return bill;
}

/** Resolves once it has told the bill as it stands. Tells it again whenever a machine comes or goes, until the signal aborts. */
export async function followBill(
  objects: Objects,
  catalogue: Catalogue,
  signal: AbortSignal,
  tell: (bill: Bill, first: Bill) => void,
): Promise<void> {
  const claims = new Map((await objects.list(KINDS.NodeClaim)).map((claim) => [claim.metadata.name, claim]));
  const first = billFor(claims.values(), catalogue);
  let last = first;
  tell(first, first);
  void objects.follow(KINDS.NodeClaim, signal, (claim, gone) => {
    if (gone) claims.delete(claim.metadata.name);
    else claims.set(claim.metadata.name, claim);
    const bill = billFor(claims.values(), catalogue);
    if (bill.machines !== last.machines) tell(bill, first);
    last = bill;
  });
}
