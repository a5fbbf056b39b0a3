import { IncompatibleStreamError } from '@reeve/bus';
import { FORMAT } from './request.ts';
import { STREAM } from './subjects.ts';

/** How the stream is divided. Of the services, only admission accepts a stream that is moving to another shard count. */
export interface Layout {
  shards: number;
  movingTo?: number;
}

export function describeLayout({ shards, movingTo }: Layout): string {
  const move = movingTo === undefined ? '' : `, unfinished: reeve reshard ${movingTo}`;
  return `UpdateRequests, format ${FORMAT}, ${shards} shards${move}`;
}

/** Throws when the description is not one that this release writes. */
export function parseLayout(description: string): Layout {
  const [, shards, movingTo] = /(\d+) shards(?:\D+(\d+))?$/.exec(description) ?? [];
  const layout = { shards: Number(shards), movingTo: movingTo === undefined ? undefined : Number(movingTo) };
  if (describeLayout(layout) === description) return layout;
  const found = JSON.stringify(description);
  throw new IncompatibleStreamError(`the stream ${STREAM} holds ${found}, and this release reads format ${FORMAT}`);
}

/** A change of the shard count was begun, and has not ended. */
export class UnfinishedMoveError extends IncompatibleStreamError {
  readonly movingTo: number;

  constructor(movingTo: number) {
    super(`the move to ${movingTo} shards is unfinished: first run reeve reshard ${movingTo}`);
    this.movingTo = movingTo;
  }
}

export function requireNoMove({ movingTo }: Layout): void {
  if (movingTo !== undefined) throw new UnfinishedMoveError(movingTo);
}
