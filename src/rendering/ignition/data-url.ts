// The grammar is that of the Go package which Ignition uses. It is stricter than a browser's, and than `fetch`.
const TOKEN = "[!#-'*+.0-9A-Z^-~-]";
const MEDIA_TYPE = new RegExp(
  `data:(?:(?:[xX]-|text|image|audio|video|application|message|multipart)${TOKEN}*/${TOKEN}*)?(?=[;,])`,
  "y",
);
const PARAMETER = new RegExp(`;${TOKEN}+=(?:(${TOKEN}+)|"(?:[ !#-[\\]-~]|\\\\[abfnrtv\\\\"]){0,4096}")`, "y");
const BASE64_MARK = ";base64,";
export const BAD_ESCAPE = /%(?![0-9A-Fa-f]{2})/;
const NEEDS_ESCAPE = /[^!$-;=?-Z_a-z~]/;

export type DataUrl = { base64: boolean; data: string } | { fault: string };

/** Checks a `data:` URL without decoding it. A fault gives a position, never the text, which may be secret. */
export function parseDataUrl(url: string): DataUrl {
  if (!url.includes(",")) return { fault: "has no comma before its data" };
  MEDIA_TYPE.lastIndex = 0;
  if (!MEDIA_TYPE.test(url)) return { fault: "has an unknown media type" };
  let position = MEDIA_TYPE.lastIndex;
  while (url[position] !== "," && !url.startsWith(BASE64_MARK, position)) {
    PARAMETER.lastIndex = position;
    const parameter = PARAMETER.exec(url);
    if (!parameter || BAD_ESCAPE.test(parameter[1] ?? "")) return { fault: "has a malformed media type parameter" };
    position = PARAMETER.lastIndex;
  }
  const base64 = url[position] !== ",";
  const start = position + (base64 ? BASE64_MARK.length : 1);
  const data = url.slice(start);
  const fault = base64 ? base64Fault(data, start) : percentFault(data, start);
  return fault ? { fault } : { base64, data };
}

function base64Fault(data: string, start: number): string | undefined {
  const end = data.search(/[^A-Za-z0-9+/]/);
  if (end >= 0 && !/^==?$/.test(data.slice(end))) return `is not base64 at character ${start + end + 1}`;
  return data.length % 4 === 0 ? undefined : "has base64 that is cut short or lacks its padding";
}

function percentFault(data: string, start: number): string | undefined {
  const raw = data.search(NEEDS_ESCAPE);
  if (raw >= 0)
    return `needs percent-encoding at character ${start + raw + 1}, which is a space or a reserved character`;
  const escape = data.search(BAD_ESCAPE);
  return escape >= 0 ? `has a % without two hex digits at character ${start + escape + 1}` : undefined;
}
