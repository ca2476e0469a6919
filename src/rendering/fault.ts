import { quoteIfNeeded } from "./quote.js";

/** A reason to refuse a pool, or to warn about it. It holds no file's contents and no other value that may be secret. */
export interface Fault {
  /** The MachineConfigs that bring it about. None, if the field is the pool's or a config has gone. */
  configs: string[];
  field: string;
  message: string;
}

const SHOWN_FOR_EACH_CONFIG = 10;

export function describeFault({ configs, field, message }: Fault): string {
  const culprits = `MachineConfig${configs.length > 1 ? "s" : ""} ${configs.map(quoteIfNeeded).join(", ")}: `;
  return `${configs.length > 0 ? culprits : ""}${field}: ${message}`;
}

/** One line a fault. A config with very many is cut short, so that it cannot bury the others. */
export function describeFaults(faults: Fault[]): string[] {
  const counts = new Map<string, number>();
  return faults.flatMap((fault) => {
    const count = (counts.get(fault.configs.join()) ?? 0) + 1;
    counts.set(fault.configs.join(), count);
    if (count > SHOWN_FOR_EACH_CONFIG + 1) return [];
    return describeFault(
      count > SHOWN_FOR_EACH_CONFIG ? { ...fault, field: "spec", message: "has more faults" } : fault,
    );
  });
}
