import type { QuotaFigure, Severity } from '@reeve/constraints';
import { parseQuantity, quantityToNumber } from '@reeve/units';
import * as z from 'zod';
import { counted, type Adapter } from './adapter.ts';

export const quantitiesSchema = z.record(z.string(), z.union([z.string(), z.number()]).transform(String));
const quotaSchema = z.object({
  spec: z
    .object({
      hard: quantitiesSchema.default({}),
      scopes: z.array(z.string()).optional(),
      scopeSelector: z.json().optional(),
    })
    .optional(),
  status: z.object({ used: quantitiesSchema.optional() }).optional(),
});

/** In thousandths, which makes whole numbers of all usual amounts, so that 0.29 of 1 is not 28 percent. */
function amountOf(text: string): number {
  const quantity = parseQuantity(text);
  if (!quantity) throw new Error(`${JSON.stringify(text)} is not a quantity`);
  return Math.round(quantityToNumber(quantity) * 1000);
}

function unitOf(resource: string): QuotaFigure['unit'] {
  if (/^(requests\.|limits\.)?cpu$/.test(resource)) return 'cores';
  return /(^|[./])(memory|(ephemeral-)?storage|hugepages-[^/]+)$/.test(resource) ? 'bytes' : 'count';
}

/** A limit of zero has no room left. */
function figureOf(resource: string, hard: string, used = '0'): QuotaFigure {
  const room = amountOf(hard);
  return {
    hard,
    used,
    unit: unitOf(resource),
    percentUsed: room > 0 ? Math.floor((amountOf(used) * 100) / room) : 100,
  };
}

function severityAt(percent: number): Severity {
  if (percent >= 90) return 'Critical';
  return percent >= 75 ? 'Warning' : 'Info';
}

export const resourceQuota: Adapter = {
  name: 'resourcequota',
  claims: ['resourcequotas'],
  parse(object) {
    const { spec, status } = quotaSchema.parse(object);
    const figures = Object.entries(spec?.hard ?? {}).map(
      ([resource, hard]) => [resource, figureOf(resource, hard, status?.used?.[resource])] as const,
    );
    const [fullest] = [...figures].sort(([, a], [, b]) => b.percentUsed - a.percentUsed);
    if (!fullest) return [];
    const [resource, { hard, used, percentUsed }] = fullest;
    const resources = figures.map(
      ([name, each]) => [name, { hard: each.hard, used: each.used, percent: each.percentUsed }] as const,
    );
    return [
      {
        constraintType: 'ResourceLimit',
        effect: 'limit',
        severity: severityAt(percentUsed),
        summary: `It caps ${counted(figures.length, 'resource')}; the fullest is ${resource}, at ${used} of ${hard} (${percentUsed}%).`,
        remediationHint: 'Request less, remove what is no longer needed, or have the quota raised.',
        metrics: Object.fromEntries(figures),
        details: { resources: Object.fromEntries(resources), scopes: spec?.scopes, scopeSelector: spec?.scopeSelector },
      },
    ];
  },
};
