/** Amounts by resource name, as integers: millicores for `cpu`, whole units (bytes, counts) for the rest. */
export type Resources = Record<string, number>;
