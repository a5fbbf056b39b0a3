import type { Severity } from '@reeve/constraints';
import type { Message } from './message.ts';

/** Somewhere that messages go. */
export interface Channel {
  type: 'event' | 'slack' | 'webhook';
  /** The same for one destination, whichever policy or flag names it. */
  id: string;
  /** For the log. It holds no credential, which a URL's path can be. */
  label: string;
  minSeverity: Severity;
  /** Whether a second `send` under one `deliveryId` has no effect, so that one whose outcome is unknown may be repeated. */
  isIdempotent: boolean;
  /** Rejects with a `RefusedMessageError` if trying again would not help. */
  send(message: Message, deliveryId: string, signal: AbortSignal): Promise<void>;
}

export class RefusedMessageError extends Error {}
