import type { Resources } from "../cluster/resources.js";

/** One way to launch a type. A type that has several values of a label, such as two systems, has an offering for each. */
export interface Offering {
  zone: string;
  capacityType: string;
  /** Dollars an hour. */
  price: number;
  /** An unavailable offering still prices the nodes that run on it, but is never launched. */
  available: boolean;
  /** What the offering adds to its type's labels, the zone and capacity type included. */
  labels: Record<string, string>;
}

export interface InstanceType {
  name: string;
  labels: Record<string, string>;
  /** Counts against a NodePool's limits. */
  capacity: Resources;
  allocatable: Resources;
  offerings: Offering[];
}

/** Plain JSON, so that it can cross threads and be stored beside a snapshot. */
export interface Catalogue {
  /** Where it came from, for people. Holds no credentials. */
  source: string;
  types: InstanceType[];
  /** The label keys that this source can answer for: a type or offering without one of these really lacks it. */
  labelKeys: string[];
}
