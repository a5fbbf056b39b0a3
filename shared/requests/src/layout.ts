import { FORMAT } from './request.ts';

/** How the stream is divided. No service accepts a stream that is moving to another shard count. */
export interface Layout {
  shards: number;
  movingTo?: number;
}

export function describeLayout({ shards, movingTo }: Layout): string {
  const move = movingTo === undefined ? '' : `, unfinished: reeve reshard ${movingTo}`;
  return `UpdateRequests, format ${FORMAT}, ${shards} shards${move}`;
}

/** `undefined` when the description is not one that this release writes. */
export function parseLayout(description: string): Layout | undefined {
  const [, shards, movingTo] = /(\d+) shards(?:\D+(\d+))?$/.exec(description) ?? [];
  const layout = { shards: Number(shards), movingTo: movingTo === undefined ? undefined : Number(movingTo) };
  return describeLayout(layout) === description ? layout : undefined;
}
