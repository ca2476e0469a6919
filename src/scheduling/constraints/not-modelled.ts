import { type Constraint, NO_FILTERS } from "./constraint.js";

/** Pods whose placement is decided by something that drover cannot see. */
export const notModelled: Constraint =
  () =>
  ({ template: { spec, ownerSpec } }) => {
    const { resourceClaims, schedulerName } = spec;
    if (resourceClaims?.length) return { notModelled: { because: "ResourceClaims" } };
    if (schedulerName && schedulerName !== "default-scheduler")
      return { notModelled: { because: "OtherScheduler", scheduler: schedulerName } };
    if (ownerSpec?.nodeName) return { notModelled: { because: "BoundByTemplate" } };
    return NO_FILTERS;
  };
