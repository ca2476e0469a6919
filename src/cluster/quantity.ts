const QUANTITY = /^([+-]?)(?:(\d+)(?:\.(\d*))?|\.(\d+))(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
const MAX_LENGTH = 64;
const DECIMAL_EXPONENTS = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 } as Record<string, number>;
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const POWERS_OF_TEN = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];

/** A Kubernetes quantity times `10 ** scale`, rounded away from zero to an integer as the API server rounds it. */
export function parseQuantity(text: string, scale = 0): number | undefined {
  const match = text.length <= MAX_LENGTH ? QUANTITY.exec(text) : null;
  if (!match) return undefined;
  const [, sign, whole = "", afterWhole, alone, binary = "", decimal = "", exponent = "0"] = match;
  const fraction = afterWhole ?? alone ?? "";
  const binaryPower = BINARY_SUFFIXES.indexOf(binary);
  const power = scale + (DECIMAL_EXPONENTS[decimal] ?? Number(exponent)) - fraction.length;
  // Floating point is exact for nearly every quantity, and much faster.
  const dividend = Number(whole + fraction) * 1024 ** binaryPower * (POWERS_OF_TEN[Math.max(power, 0)] ?? NaN);
  const divisor = POWERS_OF_TEN[Math.max(-power, 0)];
  if (sign !== "-" && divisor && Number.isSafeInteger(dividend)) return Math.ceil(dividend / divisor);

  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binaryPower);
  const unit = 10n ** BigInt(Math.abs(power));
  const magnitude = power >= 0 ? digits * unit : (digits + unit - 1n) / unit;
  return Number(sign === "-" ? -magnitude : magnitude);
}

/** Whether it is a quantity of zero or more. Only one with a minus sign needs working out. */
export function isAmount(text: string): boolean {
  return text.startsWith("-") ? parseQuantity(text) === 0 : text.length <= MAX_LENGTH && QUANTITY.test(text);
}

/** With the largest binary suffix that loses nothing. */
export function formatQuantity(amount: number): string {
  const power = BINARY_SUFFIXES.findLastIndex(
    (_, index) => index === 0 || (amount !== 0 && amount % 1024 ** index === 0),
  );
  return `${BigInt(amount / 1024 ** power)}${BINARY_SUFFIXES[power]}`;
}
