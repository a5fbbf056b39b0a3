import { kindKey, type KindRef } from '@reeve/api';
import * as z from 'zod';

const statusSchema = z.object({
  message: z.string().optional(),
  reason: z.string().optional(),
  details: z.object({ name: z.string().optional(), kind: z.string().optional() }).optional(),
});

/** The API server's refusal. */
export class KubeError extends Error {
  readonly status: number;
  /** Such as `NotFound`, `AlreadyExists` or `Invalid`. */
  readonly reason: string | undefined;
  /** The object that the refusal is about. A 404 without one means that the path is not served. */
  readonly objectName: string | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(status: number, body: unknown, retryAfterMs?: number) {
    const { message, reason, details } = statusSchema.safeParse(body).data ?? {};
    super(
      message ?? `the API server answered ${status}${typeof body === 'string' ? `: ${body.trim().slice(0, 200)}` : ''}`,
    );
    this.status = status;
    this.reason = reason;
    this.objectName = details?.name;
    this.retryAfterMs = retryAfterMs;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is KubeError {
  return error instanceof KubeError && statuses.includes(error.status);
}

/** Fresh discovery lists no such kind. */
export class KindNotServedError extends Error {
  constructor(kind: KindRef) {
    super(`the API server does not serve ${kindKey(kind)} in ${kind.apiVersion}: check the name, or install its CRD`);
  }
}

/** Whether a write was refused because its namespace is being deleted, or is gone. */
export function isNamespaceGoing(error: unknown): boolean {
  if (hasStatus(error, 403)) return error.message.includes('because it is being terminated');
  return hasStatus(error, 404) && error.message.startsWith('namespaces ');
}
