const LONGEST_SHOWN = 200;

/** A line of a user's text that cannot move a terminal's cursor or hide a part of itself. Tabs stay. */
export function printable(line: string): string {
  return line.replace(/(?!\t)[\p{C}\p{Zl}\p{Zp}]/gu, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);
}

/** A user's name or path as it may stand in a message: on one line, of bounded length, and with no control character. */
export function quoteIfNeeded(text: string): string {
  if (text.length <= LONGEST_SHOWN && /^[!-~]+$/.test(text)) return text;
  return printable(JSON.stringify(text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text));
}
