import { createHash } from 'node:crypto';
import type { CompiledPolicy, Rule } from '@reeve/engine';
import { keyOfRule } from '@reeve/reports';

const known = new WeakMap<CompiledPolicy, Map<string, string>>();

function fingerprintsOf(policy: CompiledPolicy): Map<string, string> {
  const byKey = new Map<string, string>();
  for (const rule of policy.rules) {
    const key = keyOfRule(policy, rule);
    const digest = createHash('sha256').update((byKey.get(key) ?? '') + rule.matcher.fingerprint);
    byKey.set(key, digest.digest('base64url').slice(0, 10));
  }
  return byKey;
}

/** Changes with the match of the rule, or of one that shares its result in a report. */
export function matchFingerprintOf(policy: CompiledPolicy, rule: Rule): string {
  const byKey = known.get(policy) ?? fingerprintsOf(policy);
  known.set(policy, byKey);
  return byKey.get(keyOfRule(policy, rule)) ?? '';
}
