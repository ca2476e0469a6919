// Reads what running replicas have done.
import { CONSOLIDATABLE_CONDITION } from "#src/cluster/labels.js";
import { KINDS } from "#src/kube/kinds.js";

export async function markedClaims(kube) {
  const claims = await kube.list({ kind: KINDS.NodeClaim });
  const isMarked = ({ status }) => status?.conditions?.some(({ type }) => type === CONSOLIDATABLE_CONDITION);
  return claims.filter(isMarked).map(({ metadata }) => metadata.name);
}

/** drover's events, each as `{ on: "Kind/name", reason, message }`. */
export async function droverEvents(kube) {
  const events = await kube.list({ kind: KINDS.Event }, { fieldSelector: "source=drover" });
  return events.map(({ involvedObject: { kind, name }, reason, message }) => ({
    on: `${kind}/${name}`,
    reason,
    message,
  }));
}

export async function planAt({ httpUrl }) {
  const response = await fetch(`${httpUrl}/api/plan`);
  if (!response.ok) throw new Error(`/api/plan: ${response.status} ${await response.text()}`);
  return response.json();
}

/** The sum, over the replicas, of the series whose name and labels hold each of the texts. */
export async function scraped(replicas, name, ...labels) {
  const pages = await Promise.all(replicas.map(async ({ httpUrl }) => (await fetch(`${httpUrl}/metrics`)).text()));
  return pages
    .flatMap((page) => page.split("\n"))
    .filter((line) => line.split(/[ {]/, 1)[0] === name && labels.every((label) => line.includes(label)))
    .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}
