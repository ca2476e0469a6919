import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** Gives the enclosing `describe` a directory that is empty at the start of each test. */
export function useFiles() {
  const files = {
    path: (name) => join(files.directory, name),

    /** Text and bytes are written as they are, and anything else as JSON. Returns the path. */
    write(name, content) {
      const path = files.path(name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
      return path;
    },
  };
  beforeEach(() => {
    files.directory = mkdtempSync(join(tmpdir(), "drover-test-"));
  });
  afterEach(() => rmSync(files.directory, { recursive: true }));
  return files;
}

export const list = (...items) => ({ apiVersion: "v1", kind: "List", items: items.flat(Infinity) });
