// The keys of the consolidation mailbox.
export const PASS_KEY = "cluster";
export const EVENTS_KEY = "events";
