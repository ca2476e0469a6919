export interface PlannerSettings {
  spotToSpot: boolean;
  /** `Ignore` drops preferred affinities and `ScheduleAnyway` spreads from the start. */
  preferencePolicy: "Respect" | "Ignore";
  singleNodeTimeoutMs: number;
  multiNodeTimeoutMs: number;
  /** Dollars an hour that a command which moves pods must save. */
  minSavings: number;
  /** The same, as a percentage of the price of the nodes that it removes. */
  minSavingsPercent: number;
  minNodeAgeMs: number;
  spareOnlyReplicas: boolean;
}

/** With these, verdicts match Karpenter's. */
export const DEFAULT_PLANNER_SETTINGS: PlannerSettings = {
  spotToSpot: false,
  preferencePolicy: "Respect",
  singleNodeTimeoutMs: 180_000,
  multiNodeTimeoutMs: 60_000,
  minSavings: 0,
  minSavingsPercent: 0,
  minNodeAgeMs: 0,
  spareOnlyReplicas: false,
};
