// The fields that many kinds share. An object schema drops the keys that it does not name.
import * as v from "valibot";
import {
  DO_NOT_DISRUPT_ANNOTATION,
  KUBELET_ANNOTATION,
  NODE_POOL_HASH_ANNOTATION,
  NODE_POOL_HASH_VERSION_ANNOTATION,
  POD_DELETION_COST_ANNOTATION,
  SAFE_TO_EVICT_ANNOTATION,
} from "./labels.js";
import { isAmount } from "./quantity.js";

type Optional<Schema extends v.GenericSchema> = v.OptionalSchema<
  v.GenericSchema<unknown, v.InferOutput<Schema> | undefined>,
  undefined
>;

const absent = v.pipe(
  v.null(),
  v.transform(() => undefined),
);
/** valibot takes a list for an object that has none of the fields, so a stray dash in YAML would lose them all. */
const strayList = v.custom<never>(() => false, "must be a mapping, not a list");

/** May be absent. As for the API server, null is the same as absent. */
export function maybe<Schema extends v.GenericSchema>(schema: Schema): Optional<Schema> {
  const isMapping = schema.expects === "Object";
  const optional = v.optional(
    v.lazy((input) => (input === null ? absent : isMapping && Array.isArray(input) ? strayList : schema)),
  );
  // For `sharingParser`, which cannot see into a lazy schema.
  return Object.assign(optional, { ifPresent: schema });
}

export const text = v.string();
export const integer = v.pipe(v.number(), v.integer());
export const countOrPercentage = maybe(v.union([integer, text]));

const anyTextMap = v.custom<Record<string, string>>(() => true);
const checkedTextMap = v.record(v.string(), v.string());

/** `v.record` alone drops the keys `prototype` and `constructor`, which are good labels, so it only words faults. */
export const textMap = v.lazy((input) => {
  if (Array.isArray(input)) return strayList;
  const isText = typeof input === "object" && input && Object.values(input).every((each) => typeof each === "string");
  return isText ? anyTextMap : checkedTextMap;
});

/** YAML lets `cpu: 2` and `nodes: 0` be numbers. */
export const textOrNumber = v.pipe(v.union([v.string(), v.number()]), v.transform(String));

const RFC_3339 = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

export function isTime(value: string): boolean {
  if (!RFC_3339.test(value) || Number.isNaN(Date.parse(value))) return false;
  // `Date` reads 30 February as a day in March.
  const day = Number(value.slice(8, 10));
  return day <= 28 || new Date(value.slice(0, 10)).getUTCDate() === day;
}

export const time = v.pipe(
  text,
  v.check(isTime, ({ received }) => `${received} is not an RFC 3339 time`),
  // RFC 3339 allows a space, and Python's YAML writes one.
  v.transform((value) => (value[10] === " " ? value.replace(" ", "T") : value)),
);

const quantity = v.pipe(
  textOrNumber,
  v.check(isAmount, ({ received }) => `${received} is not a quantity of zero or more, such as 500m or 2Gi`),
);
export const resourceList = v.record(v.string(), quantity);

const READ_ANNOTATIONS = new Set([
  DO_NOT_DISRUPT_ANNOTATION,
  KUBELET_ANNOTATION,
  POD_DELETION_COST_ANNOTATION,
  SAFE_TO_EVICT_ANNOTATION,
  NODE_POOL_HASH_ANNOTATION,
  NODE_POOL_HASH_VERSION_ANNOTATION,
]);

/** The others can hold anything, such as the last applied manifest with its secrets. */
const readAnnotations = v.pipe(
  v.record(v.string(), v.unknown()),
  v.transform((all) =>
    Object.fromEntries(
      Object.entries(all).filter(([key]) => READ_ANNOTATIONS.has(key) || key.startsWith("drover.sh/")),
    ),
  ),
  textMap,
);

const metadataEntries = {
  name: v.pipe(text, v.nonEmpty("must not be empty")),
  uid: maybe(text),
  resourceVersion: maybe(text),
  creationTimestamp: maybe(time),
  deletionTimestamp: maybe(time),
  labels: maybe(textMap),
  annotations: maybe(readAnnotations),
  ownerReferences: maybe(
    v.array(
      v.object({ apiVersion: maybe(text), kind: text, name: text, uid: maybe(text), controller: maybe(v.boolean()) }),
    ),
  ),
};

export const clusterMetadata = v.object(metadataEntries);
export const namespacedMetadata = v.object({ ...metadataEntries, namespace: v.nullish(text, "default") });
export const templateMetadata = v.object({ labels: maybe(textMap) });
