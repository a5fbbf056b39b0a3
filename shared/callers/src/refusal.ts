/** A request that is turned down. The message is shown to the user. */
export class Refusal extends Error {
  readonly status: 400 | 401 | 403 | 404 | 413 | 429;

  constructor(status: Refusal['status'], message: string) {
    super(message);
    this.status = status;
  }
}
