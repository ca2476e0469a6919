let calls = 0;

export default function work(how, shouldStop) {
  calls++;
  if (how === "exit") process.exit(3);
  if (how === "stubborn") for (;;);
  if (how === "polite") while (!shouldStop());
  return { how, calls };
}
