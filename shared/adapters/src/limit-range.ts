import * as z from 'zod';
import type { Adapter } from './adapter.ts';
import { quantitiesSchema } from './resource-quota.ts';

const BOUNDS = {
  min: 'at least',
  max: 'at most',
  maxLimitRequestRatio: 'a ratio of limit to request of at most',
  default: 'a default limit of',
  defaultRequest: 'a default request of',
} as const;

const amounts = quantitiesSchema.optional();
const limitSchema = z.object({
  type: z.string(),
  min: amounts,
  max: amounts,
  default: amounts,
  defaultRequest: amounts,
  maxLimitRequestRatio: amounts,
});
const specSchema = z.object({ limits: z.array(limitSchema).nullish() });

function describe(limit: z.infer<typeof limitSchema>): string {
  const bounds = (Object.keys(BOUNDS) as (keyof typeof BOUNDS)[]).flatMap((bound) => {
    const each = Object.entries(limit[bound] ?? {}).map(([resource, amount]) => `${amount} ${resource}`);
    return each.length > 0 ? `${BOUNDS[bound]} ${each.join(' and ')}` : [];
  });
  return `Each ${limit.type} has ${bounds.join('; ') || 'no bounds'}.`;
}

export const limitRange: Adapter = {
  name: 'limitrange',
  claims: ['limitranges'],
  parse: ({ metadata, spec }) =>
    (specSchema.parse(spec).limits ?? []).map((limit, at) => ({
      name: `${metadata.name}-${limit.type}-${at}`,
      part: `${limit.type}-${at}`,
      constraintType: 'ResourceLimit',
      effect: 'limit',
      severity: 'Info',
      summary: describe(limit),
      remediationHint: 'Keep requests and limits within the range.',
      details: limit,
    })),
};
