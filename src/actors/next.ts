/** What a mailbox's handler wants to happen next. `summary` is the job's result in Bull Board. */
export interface Next {
  summary: string;
  /** Replaces the key's timer. Any wake-up still runs the key sooner. */
  wakeAt?: Date;
}

export const idle = (summary: string): Next => ({ summary });

export const wakeAt = (time: Date, summary: string): Next => ({ summary, wakeAt: time });

export const wakeIn = (ms: number, summary: string): Next => wakeAt(new Date(Date.now() + ms), summary);
