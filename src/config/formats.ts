import { parseDuration } from "../cluster/duration.js";

/**
 * How a setting is written. convict's own formats guess (`no` is true, `5s` is 5), so none of them is used.
 * `parse` throws a message that never repeats the text, which may be a secret.
 */
export interface Format<Value> {
  /** Stands for the value in `--help`; empty for a switch. */
  placeholder: string;
  parse(text: string): Value;
  /** The text with any secret inside it hidden. */
  mask?(text: string): string;
}

const MASK = "********";

function refuse(expected: string): never {
  throw new Error(`must be ${expected}`);
}

export const text = (placeholder: string): Format<string> => ({ placeholder, parse: (value) => value });

export const file = text("<file>");

/** A file or a URL, whose credentials and query are hidden. */
export const location: Format<string> = {
  ...text("<location>"),
  mask: (value) => value.replace(/\/\/.*@/, `//${MASK}@`).replace(/^(https?:[^?]*\?).*/i, `$1${MASK}`),
};

export const secret: Format<string> = { ...text("<secret>"), mask: () => MASK };

export function matching(placeholder: string, pattern: RegExp, expected: string): Format<string> {
  return { placeholder, parse: (value) => (pattern.test(value) ? value : refuse(expected)) };
}

export const boolean: Format<boolean> = {
  placeholder: "",
  parse: (value) => (/^(true|false)$/i.test(value) ? value.toLowerCase() === "true" : refuse("true or false")),
};

export function integer(min: number, max: number): Format<number> {
  return numeric(/^\d+$/, min, max, `a whole number from ${min} to ${max}`);
}

export function decimal(min: number, max: number): Format<number> {
  return numeric(/^(\d+(\.\d+)?|\.\d+)$/, min, max, `a number from ${min} to ${max}, such as 0.5`);
}

function numeric(pattern: RegExp, min: number, max: number, expected: string): Format<number> {
  return {
    placeholder: "<number>",
    parse: (value) => (pattern.test(value) && +value >= min && +value <= max ? +value : refuse(expected)),
  };
}

/** A Go duration, as milliseconds. The usual limit stays well inside what a timer of Node's can hold. */
export function duration(min = "0s", max = "168h"): Format<number> {
  return {
    placeholder: "<duration>",
    parse(value) {
      const [ms = NaN, minMs = NaN, maxMs = NaN] = [value, min, max].map(parseDuration);
      return ms >= minMs && ms <= maxMs
        ? Math.round(ms)
        : refuse(`a duration with a unit, such as 500ms, 30s or 1h30m, from ${min} to ${max}`);
    },
  };
}

export const timeout = duration("1ms");

export function oneOf<const Choice extends string>(...choices: Choice[]): Format<Choice> {
  return {
    placeholder: "<name>",
    parse: (value) =>
      choices.find((choice) => choice.toLowerCase() === value.toLowerCase()) ?? refuse(`one of ${choices.join(", ")}`),
  };
}

export function listOf<Item>(item: Format<Item>): Format<Item[]> {
  return {
    placeholder: "<list>",
    parse: (value) => [...new Set(value.split(",").map((part) => part.trim()))].map((part) => item.parse(part)),
  };
}

export const hostAndPort: Format<{ host: string; port: number }> = {
  placeholder: "<host:port>",
  parse(value) {
    const [, bracketed, plain, port = ""] = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(value) ?? [];
    const host = bracketed ?? plain;
    return host && +port >= 1 && +port <= 65535 ? { host, port: +port } : refuse("written as host:port");
  },
};

export interface RedisAddress {
  host: string;
  port: number;
  db: number;
  tls: boolean;
  username?: string;
  password?: string;
}

const REDIS_URL = "redis://[user:password@]host[:port][/db], or rediss:// for TLS, with the password percent-encoded";

export const redisUrl: Format<RedisAddress> = {
  placeholder: "<url>",
  parse(value) {
    try {
      const url = new URL(value);
      if (!/^rediss?:$/.test(url.protocol) || !url.hostname || !/^(\/\d*)?$/.test(url.pathname)) refuse(REDIS_URL);
      if (url.search || url.hash) refuse(REDIS_URL);
      return {
        host: url.hostname.replace(/^\[|\]$/g, ""),
        port: Number(url.port || 6379),
        db: Number(url.pathname.slice(1)),
        tls: url.protocol === "rediss:",
        username: decodeURIComponent(url.username) || undefined,
        password: decodeURIComponent(url.password) || undefined,
      };
    } catch {
      return refuse(REDIS_URL);
    }
  },
  // A lone word before the @ is a password to redis-cli, so the whole of that part is hidden.
  mask: (value) => value.replace(/\/\/.*@/, `//${MASK}@`),
};

/** Karpenter's other gates are accepted and have no effect, so that its FEATURE_GATES can be passed on as it is. */
const gateName = oneOf(
  "SpotToSpotConsolidation",
  "NodeOverlay",
  "NodeRepair",
  "ReservedCapacity",
  "StaticCapacity",
  "CapacityBuffer",
);

export const featureGates: Format<{ spotToSpotConsolidation: boolean }> = {
  placeholder: "<gates>",
  parse(value) {
    const gates = new Map(
      value.split(",").map((pair) => {
        const [, name, state] = /^\s*(\w+)\s*=\s*(\w+)\s*$/.exec(pair) ?? [];
        if (!name || !state) refuse("written as Gate=true,Gate=false");
        return [gateName.parse(name), boolean.parse(state)];
      }),
    );
    return { spotToSpotConsolidation: gates.get("SpotToSpotConsolidation") ?? false };
  },
};
