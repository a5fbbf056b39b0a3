import { RESULT_STATUSES } from '@reeve/api';
import * as z from 'zod';

export const SCAN_REQUESTS = 'reeve.scan.request';
export const scanProgressSubject = (id: string): string => `reeve.scan.progress.${id}`;

/** Every replica hears it, and scans the shards that it holds. A repeat of the same `id` starts nothing. */
export const scanRequestSchema = z.object({
  format: z.literal(1),
  id: z.uuid(),
  /** As reports name it. */
  policy: z.string().optional(),
  namespace: z.string().optional(),
});

/** One replica's part of a scan so far. */
export const scanProgressSchema = z.object({
  format: z.literal(1),
  replica: z.string(),
  shards: z.array(z.int()),
  /** Why nothing is scanned. */
  refusal: z.string().optional(),
  resources: z.int(),
  done: z.int(),
  finished: z.boolean(),
  /** What could not be scanned or reported: the first few. */
  problems: z.array(z.string()),
  /** Only once it is finished. */
  rows: z.array(
    z.object({ policy: z.string(), source: z.string(), summary: z.record(z.enum(RESULT_STATUSES), z.int()) }),
  ),
});

export type ScanRequest = z.infer<typeof scanRequestSchema>;
export type ScanProgress = z.infer<typeof scanProgressSchema>;
