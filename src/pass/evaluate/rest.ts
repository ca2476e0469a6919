// A cluster that keeps changing would be planned without a break. Where that leads to no command, passes take turns with rest.

/** The share of the time that such passes may work. */
const DUTY = 0.03;
/** So much work needs no rest, so that a few changes in a row are each planned at once, also on a thousand nodes. */
const BURST_MS = 6000;
/** However long a pass takes, the plan is never staler than this and one pass. */
const LONGEST_REST_MS = 60_000;

/**
 * Gives the milliseconds of work since this call. A thread that is frozen or waits for a core does none, and has earned
 * no rest. Node 20 has only the whole process's CPU time, which the time that has passed keeps within one thread's.
 */
export function startTiming(): () => number {
  const [began, used] = [performance.now(), process.cpuUsage()];
  return () => {
    const { user, system } = process.cpuUsage(used);
    return Math.min(performance.now() - began, (user + system) / 1000);
  };
}

const latestRestedAt = (now: number): number => now + BURST_MS / DUTY + LONGEST_REST_MS;

/** A time further off than any pass gives was set by a clock that was ahead, and would stop plans for that long. */
const credible = (restedAt: number, now: number): number => (restedAt > latestRestedAt(now) ? 0 : restedAt);

/** When the work so far will have been made up for, given when the work before this pass would have been. */
export function restedAfter(restedAt: number, workMs: number, now: number): number {
  return Math.min(Math.max(credible(restedAt, now), now) + workMs / DUTY, latestRestedAt(now));
}

/** When the next pass may begin. */
export function restEnd(restedAt: number, now: number): number {
  return credible(restedAt, now) - BURST_MS / DUTY;
}
