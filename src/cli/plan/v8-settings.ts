// V8's defaults suit a server. In a process that ends within seconds, they spend a third of its CPU on optimising code
// that will hardly run again, and let garbage grow to four times what is live.
import { setFlagsFromString } from "node:v8";

export function tuneForOneRun(): void {
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=150");
  setFlagsFromString("--heap-growing-percent=100");
  // Later versions optimise less eagerly by themselves, and no longer know the flag.
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=400000");
}
