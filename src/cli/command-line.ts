const shellWord = (word: string): string =>
  /^[\w./:=@,+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** Quoted so that it can be pasted into a POSIX shell. */
export const commandLine = (...words: string[]): string => words.map(shellWord).join(" ");
