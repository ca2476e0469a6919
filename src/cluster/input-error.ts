/** A fault in what the user gave us. The command line prints its message alone and exits with status 2. */
export class InputError extends Error {
  override readonly name = "InputError";
}
