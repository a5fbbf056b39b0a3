import { canonicalJson } from '@reeve/json';
import { isMutating } from '@reeve/webhooks';
import type { Demand } from './demand.ts';
import type { Examined } from './examiner.ts';
import { toWebhookRules } from './webhook-rules.ts';
import { groupOf, resourceWebhooks, webhookFor, type Registration, type Webhook } from './webhooks.ts';

/** Of JSON, for the webhooks of one configuration. By default etcd takes no object of over 1.5 MiB. */
const ROOM_BYTES = 2 ** 20;

const NO_ROOM =
  'the webhook configuration is full: a policy shares a webhook only with those that have the same selectors, ' +
  'and only if it has no matchConditions or timeout';

const bytesOf = (value: Webhook | Webhook[]): number => Buffer.byteLength(JSON.stringify(value));

/** Cluster-wide policies first, so that no tenant can crowd one out, and then the older. */
function byPrecedence({ policy: a }: Examined, { policy: b }: Examined): number {
  const scope = Number(Boolean(a.ref.namespace)) - Number(Boolean(b.ref.namespace));
  return scope || (a.createdAt ?? 0) - (b.createdAt ?? 0) || (a.key < b.key ? -1 : 1);
}

/** The bytes that a demand needs, by part. A part that several demands need has the same key in each. */
function partsOf(demand: Demand, registration: Registration): [key: string, bytes: number][] {
  const group = groupOf(demand);
  const frame = webhookFor([{ ...demand, interests: [], rules: [] }], group, registration);
  const rules = [...toWebhookRules(demand.interests), ...demand.rules].map((rule) => canonicalJson(rule));
  return [[group, bytesOf(frame)], ...rules.map((rule): [string, number] => [group + rule, Buffer.byteLength(rule)])];
}

/** Gives an obstacle to each policy that no longer fits, since a configuration that is too large is refused whole. */
function fitInRoom(examined: readonly Examined[], registration: Registration): Examined[] {
  const taken = new Set<string>();
  let used = { mutating: 0, validating: 0 };
  return examined.toSorted(byPrecedence).map((each) => {
    const needed = { ...used };
    const added = new Set<string>();
    for (const demand of each.demands) {
      for (const [key, bytes] of partsOf(demand, registration)) {
        if (!taken.has(key)) needed[isMutating(demand.family) ? 'mutating' : 'validating'] += bytes;
        added.add(key);
      }
    }
    if (Math.max(needed.mutating, needed.validating) > ROOM_BYTES)
      return { policy: each.policy, demands: [], obstacle: NO_ROOM };
    used = needed;
    for (const key of added) taken.add(key);
    return each;
  });
}

export interface Arrangement {
  examined: readonly Examined[];
  mutating: Webhook[];
  validating: Webhook[];
}

function arrangeAll(examined: readonly Examined[], registration: Registration): Arrangement {
  const demands = examined.flatMap((each) => each.demands);
  const of = (mutating: boolean): Webhook[] =>
    resourceWebhooks(
      demands.filter(({ family }) => isMutating(family) === mutating),
      registration,
    );
  return { examined, mutating: of(true), validating: of(false) };
}

/** The resource webhooks for all of these policies, or for as many as there is room for. */
export function arrange(examined: readonly Examined[], registration: Registration): Arrangement {
  const whole = arrangeAll(examined, registration);
  const fits = [whole.mutating, whole.validating].every((each) => bytesOf(each) <= ROOM_BYTES);
  return fits ? whole : arrangeAll(fitInRoom(examined, registration), registration);
}
