const LINE_LIMIT = 2048;
const BUFFER_SIZE = 4096;

// A unit is scanned as one character a byte, so Unicode's white space appears here in UTF-8.
const SPACE =
  "[\\t-\\r ]|\\xc2[\\x85\\xa0]|\\xe1\\x9a\\x80|\\xe2\\x80[\\x80-\\x8a\\xa8\\xa9\\xaf]|\\xe2\\x81\\x9f|\\xe3\\x80\\x80";
const ONE_SPACE = new RegExp(SPACE, "y");
const EVERY_SPACE = new RegExp(SPACE, "g");

class UnitSyntaxError extends Error {}

/**
 * Ignition's parser reads through a buffer, and notices a long line only when the limit's worth of it is buffered. So
 * it accepts some long lines, and a pool that renders under the operator must render here: the buffer's end is tracked.
 */
class Scanner {
  position = 0;
  private bufferEnd = 0;
  private nextBreak = -1;

  constructor(readonly text: string) {}

  fail(message: string, position = this.position): never {
    throw new UnitSyntaxError(`line ${this.text.slice(0, position).split("\n").length} ${message}`);
  }

  checkLineLength(): void {
    if (Math.min(this.bufferEnd, this.text.length) - this.position < LINE_LIMIT) return;
    if (this.nextBreak < this.position) this.nextBreak = this.find(/[\r\n]/g);
    if (this.nextBreak - this.position >= LINE_LIMIT) this.fail(`is ${LINE_LIMIT} bytes or longer`);
  }

  /** The position of the next match, or the end. */
  find(pattern: RegExp): number {
    pattern.lastIndex = this.position;
    return pattern.exec(this.text)?.index ?? this.text.length;
  }

  /** Reading by characters refills the buffer only once it is empty. */
  stepTo(position: number): void {
    while (this.bufferEnd < position) this.bufferEnd += BUFFER_SIZE;
    this.position = position;
  }

  /** Reads past `delimiter` and returns what stood before it. A search refills the buffer from where it began. */
  readThrough(delimiter: string): string {
    const start = this.position;
    const found = this.text.indexOf(delimiter, start);
    const end = found < 0 ? this.text.length : found;
    if (end >= this.bufferEnd) this.bufferEnd = start + BUFFER_SIZE;
    this.stepTo(end + 1);
    return this.text.slice(start, end);
  }

  get ended(): boolean {
    return this.position >= this.text.length;
  }
}

/** Why Ignition could not parse this unit or drop-in. The answer gives a line's number, never its text. */
export function unitSyntaxFault(contents: string): string | undefined {
  try {
    scanUnit(new Scanner(Buffer.from(contents).toString("latin1")));
    return undefined;
  } catch (error) {
    if (error instanceof UnitSyntaxError) return error.message;
    throw error;
  }
}

function scanUnit(scanner: Scanner): void {
  let inSection = false;
  while (!scanner.ended) {
    scanner.checkLineLength();
    const start = scanner.position;
    const character = scanner.text[start];
    scanner.stepTo(start + 1);
    if (character === "[") {
      scanSectionName(scanner);
      inSection = true;
    } else if (character === "#" || character === ";") {
      scanner.checkLineLength();
      while (/\\ ?$/.test(scanner.readThrough("\n").slice(-2)));
    } else if (inSection) {
      ONE_SPACE.lastIndex = scanner.position = start;
      if (ONE_SPACE.test(scanner.text)) scanner.stepTo(ONE_SPACE.lastIndex);
      else scanOption(scanner);
    }
  }
}

function scanSectionName(scanner: Scanner): void {
  scanner.checkLineLength();
  if (!scanner.text.includes("]", scanner.position)) scanner.fail("opens a section name that no ] closes");
  scanner.readThrough("]");
  scanner.checkLineLength();
  const start = scanner.position;
  if (scanner.readThrough("\n").replace(EVERY_SPACE, "")) scanner.fail("has text after the section name", start);
}

function scanOption(scanner: Scanner): void {
  scanner.checkLineLength();
  const nameEnd = scanner.find(/[=\r\n]/g);
  if (scanner.text[nameEnd] !== "=") scanner.fail("has no =, and is neither a comment nor a continuation");
  scanner.stepTo(nameEnd + 1);
  do scanner.checkLineLength();
  while (scanner.readThrough("\n").endsWith("\\"));
}
