import { useEffect, useState } from "preact/hooks";

const POLL_MS = 2000;
const PATIENCE_MS = 60_000;

export async function request(path: string, signal: AbortSignal): Promise<Response> {
  // A page opened as user:password@host would pass that on to a relative address, which fetch refuses.
  const url = new URL(path, location.origin + location.pathname);
  const reply = await fetch(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]) });
  if (reply.ok) return reply;
  const body = (await reply.json().catch(() => ({}))) as { message?: string };
  throw new Error(body.message ?? `HTTP ${reply.status}`);
}

interface Polled<Value> {
  /** The last answer, kept through failures. */
  value?: Value;
  error?: string;
}

/** An unchanged answer keeps its identity, so that nothing is drawn again. A hidden tab asks nothing. */
export function usePolled<Value>(path: string): Polled<Value> {
  const [polled, setPolled] = useState<Polled<Value>>({});
  useEffect(() => {
    const leaving = new AbortController();
    let last: { text: string; value: Value } | undefined;
    const poll = async (): Promise<void> => {
      try {
        const text = await (await request(path, leaving.signal)).text();
        if (text !== last?.text) last = { text, value: JSON.parse(text) as Value };
        setPolled({ value: last.value });
      } catch (error) {
        setPolled({ value: last?.value, error: (error as Error).message });
      }
      if (!leaving.signal.aborted) setTimeout(() => requestAnimationFrame(() => void poll()), POLL_MS);
    };
    void poll();
    return () => leaving.abort();
  }, [path]);
  return polled;
}
