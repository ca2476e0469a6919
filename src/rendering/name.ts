import { createHash } from "node:crypto";

// The operator's salt. The hash names a config and protects nothing.
const SALT = Buffer.from(
  "107ccee48b38afaf4fe586769d9ad36e195d2ffdac6a2507ae0da0b96e115734db830cceda8d7487" +
    "bcb5c097e93e7ea54053b3770fa8d0c5926b3ae385bcee1a211aebca20ad1fea2990944f06ce1716",
  "hex",
);

/** The name that the operator gives a pool's rendered config, from its spec as `writeGoYaml` writes it. */
export function renderedName(pool: string, specYaml: string): string {
  return `rendered-${pool}-${createHash("md5").update(SALT).update(specYaml).digest("hex")}`;
}
