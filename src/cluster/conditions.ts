import * as v from "valibot";
import { maybe, text, time } from "./fields.js";

const identity = { type: text, status: text, reason: maybe(text) };

export const conditionSchema = v.object({ ...identity, message: maybe(text), lastTransitionTime: maybe(time) });
export type Condition = v.InferOutput<typeof conditionSchema>;

/** For kinds whose conditions we never write: only the types that we read, without what changes for no reason. */
export function briefConditions(...types: string[]): v.GenericSchema<unknown, Condition[]> {
  return v.pipe(
    v.array(v.object(identity)),
    v.filterItems(({ type }) => types.includes(type)),
  );
}

export function findCondition(object: { status?: { conditions?: Condition[] } }, type: string): Condition | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type);
}
