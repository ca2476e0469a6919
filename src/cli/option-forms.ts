import { Option } from "commander";

/** Parses an option that may be given more than once. */
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const tableOrJsonOption = (): Option =>
  new Option("-o, --output <format>", "output format").choices(["table", "json"]).default("table");
