import type { QueueMessage } from '@reeve/bus';
import type { Lane, UpdateRequest } from './request.ts';

/** A request in a worker's hands. */
export interface Delivery {
  request: UpdateRequest;
  lane: Lane;
  message: Pick<QueueMessage, 'sequence' | 'acknowledge' | 'release'>;
}
