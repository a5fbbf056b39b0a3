import type { KubeObject, ObjectRef } from '@reeve/api';
import type { CompiledPolicy, Rule } from '@reeve/engine';
import { Mirror, type Query } from '@reeve/kube';
import { FORMAT } from '@reeve/requests';
import { Wakeup } from '@reeve/runtime';
import * as z from 'zod';
import { needsStartTime } from './rule-traits.ts';
import type { StoredPolicy } from './stored-policy.ts';

const DATA_KEY = 'rules.json';

const entrySchema = z.object({
  policy: z.string(),
  uid: z.string(),
  rule: z.string(),
  match: z.string(),
  since: z.iso.datetime(),
});
const ledgerSchema = z.object({ format: z.literal(FORMAT), rules: z.array(entrySchema) });
type Entry = z.infer<typeof entrySchema>;

const identify = (uid: string, rule: string, match: string): string => JSON.stringify([uid, rule, match]);

/** Unreadable entries count as none. They are then dated anew, which errs towards backfilling nothing. */
function entriesOf(configMap: KubeObject | undefined): Map<string, Entry> {
  try {
    const text = z.record(z.string(), z.string()).parse(configMap?.data)[DATA_KEY] ?? '';
    const { rules } = ledgerSchema.parse(JSON.parse(text));
    return new Map(rules.map((entry) => [identify(entry.uid, entry.rule, entry.match), entry]));
  } catch {
    return new Map();
  }
}

/**
 * Says since when each synchronised rule's present match has been in effect, so that a tick recovers work that was
 * missed at admission without backfilling older triggers. Admission's leader writes it; others watch it.
 */
export class RuleLedger {
  readonly ref: ObjectRef;
  readonly query: Query;
  readonly #listed = new Wakeup();
  readonly sink = new Mirror<Map<string, Entry>>({ project: entriesOf, onListed: () => this.#listed.notify() });

  constructor(namespace: string, name: string) {
    this.ref = this.query = { apiVersion: 'v1', kind: 'ConfigMap', namespace, name };
  }

  loaded(signal: AbortSignal): Promise<void> {
    return this.#listed.until(() => this.sink.synced, signal);
  }

  /** Whether a trigger with this `creationTimestamp` was created under the rule. */
  covers(policy: CompiledPolicy, rule: Rule, creationTimestamp: string | undefined): boolean {
    const since = this.sink.get(this.ref)?.get(identify(policy.uid, rule.name, rule.matcher.fingerprint))?.since;
    return since !== undefined && Date.parse(creationTimestamp ?? '') >= Date.parse(since);
  }
}

/**
 * The ledger's next content, and when each policy's rules are all in effect. A new rule is dated at the next whole
 * second, since `creationTimestamp` has no finer grain; the policy must not be Ready before then.
 */
export function reviseLedger(
  stored: KubeObject | undefined,
  policies: readonly StoredPolicy[],
  now: number,
): { data: Record<string, string>; effectiveAt: Map<string, number> } {
  const known = entriesOf(stored);
  const nextSecond = new Date(Math.floor(now / 1000) * 1000 + 1000).toISOString();
  const effectiveAt = new Map<string, number>();
  const rules = policies
    .toSorted((a, b) => (a.key < b.key ? -1 : 1))
    .flatMap(({ key, uid, compiled }) =>
      (compiled?.admission ? compiled.rules.filter(needsStartTime) : []).map(
        ({ name: rule, matcher: { fingerprint: match } }) => {
          const entry = known.get(identify(uid, rule, match)) ?? { policy: key, uid, rule, match, since: nextSecond };
          effectiveAt.set(key, Math.max(effectiveAt.get(key) ?? 0, Date.parse(entry.since)));
          return entry;
        },
      ),
    );
  return { data: { [DATA_KEY]: JSON.stringify({ format: FORMAT, rules }) }, effectiveAt };
}
