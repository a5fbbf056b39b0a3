/** A file or flag that cannot be used. The message names it, and says why. */
export class InputError extends Error {
  override name = 'InputError';
}
