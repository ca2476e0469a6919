import { InputError } from "../../cluster/input-error.js";
import { countLines, type DocumentReader, type DocumentSink, MAX_DEPTH, MAX_OBJECT_LENGTH } from "./document-reader.js";
import { parseJson } from "./json-syntax.js";
import { tooLarge } from "./text-file.js";

export { parseJson };

const [NEWLINE, SPACE, QUOTE, BACKSLASH, COMMA, HASH] = [...'\n "\\,#'].map((char) => char.charCodeAt(0));
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = [..."{}[]"].map((char) => char.charCodeAt(0));
const ITEMS_KEY = /(?<!\\)"items"\s*:\s*$/;
/** How far back that key is looked for. */
const KEY_LENGTH = 100;
const BETWEEN_DOCUMENTS = /^\s*(---|\.\.\.)?\s*(#.*\s*)?$/;

const SKIPPED_DEPTH = 12;
/** A pattern's stack grows with the text that it matches. */
const SKIPPED_LENGTH = 1 << 17;
const STRING = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"`;
const UNQUOTED = String.raw`[^"{}[\]]*`;
/** Each character can match in one way only, so a failure takes linear time. */
const bracketed = (depth: number): string =>
  String.raw`[{[]${UNQUOTED}(?:(?:${STRING}${depth > 1 ? `|${bracketed(depth - 1)}` : ""})${UNQUOTED})*[}\]]`;
/** An object or array that holds no fault of those looked for here. A pattern passes over it faster than a loop. */
const BRACKETED = new RegExp(`^${bracketed(SKIPPED_DEPTH)}`);

/**
 * Finds where each item of a List ends, and leaves the parsing to `JSON.parse`. The dump of a large cluster is
 * longer than a string can be, and its objects, held together, are many times the size of what we keep of them.
 * A streaming parser such as stream-json takes four times as long.
 */
export class JsonDocuments implements DocumentReader {
  private depth = 0;
  private inString = false;
  private escaped = false;
  /** Between documents, where YAML's comments are allowed. */
  private inComment = false;
  private line = 1;
  /** The depth of the array whose members are handed over one by one, while inside it. */
  private itemsDepth = -1;
  private itemCount = 0;
  /** The document up to the start of that array. */
  private envelope = "";
  private documentLine = 1;
  /** What was read since the last cut, and the line on which it starts. */
  private held = "";
  private heldLine = 1;

  constructor(
    private readonly name: string,
    private readonly sink: DocumentSink,
  ) {}

  write(text: string): void {
    let from = 0;
    const cut = (at: number): string => {
      const piece = this.held + text.slice(from, at);
      [this.held, from] = ["", at];
      return piece;
    };

    for (let at = this.inString ? this.skipString(text, 0) + 1 : 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === SPACE) continue;
      if (code === NEWLINE) {
        if (this.depth === 0) this.checkGap(cut(at));
        this.inComment = false;
        this.line++;
      } else if (this.depth === 0) {
        this.inComment ||= code === HASH;
        if (this.inComment || (code !== OPEN_OBJECT && code !== OPEN_ARRAY)) continue;
        this.checkGap(cut(at));
        [this.depth, this.documentLine] = [1, this.line];
        if (code === OPEN_ARRAY) this.startItems(cut(at + 1));
      } else if (code === QUOTE) {
        at = this.skipString(text, at + 1);
      } else if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
        if (++this.depth > MAX_DEPTH) this.refuse(`nested deeper than the limit of ${MAX_DEPTH} levels`);
        if (this.depth !== 2 || code !== OPEN_ARRAY || this.itemsDepth >= 0) {
          at = this.skipBracketed(text, at);
          continue;
        }
        const before = this.held.slice(-KEY_LENGTH) + text.slice(Math.max(from, at - KEY_LENGTH), at);
        if (ITEMS_KEY.test(before)) this.startItems(cut(at + 1));
      } else if (code === COMMA && this.depth === this.itemsDepth) {
        this.handItem(cut(at));
        from++;
      } else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) {
        if (this.depth-- === this.itemsDepth) this.endItems(cut(at));
        if (this.depth === 0) this.sink.document(parseJson(cut(at + 1), this.name, this.documentLine));
      }
    }
    this.held = cut(text.length);
    if (this.held.length > MAX_OBJECT_LENGTH) throw tooLarge(`${this.name}:${this.line}: an object`, MAX_OBJECT_LENGTH);
  }

  end(): void {
    if (this.depth > 0) this.refuse("not valid JSON: it ends in mid-object, so it was cut short or lacks a bracket");
    this.checkGap(this.held);
  }

  /** Where the object or array ends. Its start if it goes on in the next piece, is deep or long, or has a fault. */
  private skipBracketed(text: string, start: number): number {
    if (this.depth + SKIPPED_DEPTH > MAX_DEPTH) return start;
    const skipped = BRACKETED.exec(text.slice(start, start + SKIPPED_LENGTH))?.[0];
    if (!skipped) return start;
    this.line += countLines(skipped);
    this.depth--;
    return start + skipped.length - 1;
  }

  /** Where the string ends, or the text's length if it goes on. */
  private skipString(text: string, start: number): number {
    let at = start + Number(this.escaped);
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === QUOTE) break;
      if (code === BACKSLASH) at++;
      else if (code === NEWLINE) this.refuse("not valid JSON: a string is not closed on its line");
    }
    this.inString = at >= text.length;
    this.escaped = at > text.length;
    return at;
  }

  private startItems(envelope: string): void {
    this.envelope = envelope;
    this.itemsDepth = this.depth;
    this.itemCount = 0;
    this.heldLine = this.line;
  }

  private handItem(text: string): void {
    this.sink.item(parseJson(text, this.name, this.heldLine));
    this.itemCount++;
    this.heldLine = this.line;
  }

  private endItems(last: string): void {
    if (last.trim() !== "") this.handItem(last);
    else if (this.itemCount > 0) this.refuse("not valid JSON: a comma follows the last item");
    this.held = this.envelope;
    // So that a fault after the items is reported on its own line.
    this.documentLine = this.line - countLines(this.envelope);
    this.itemsDepth = -1;
  }

  private checkGap(text: string): void {
    if (!BETWEEN_DOCUMENTS.test(text.trim().replace(/\s+/g, " ")))
      this.refuse("not valid JSON: text follows a document");
  }

  private refuse(cause: string): never {
    throw new InputError(`${this.name}:${this.line}: ${cause}`);
  }
}
