import type { Rule, RuleResult } from '@reeve/engine';
import { jsonEquals } from '@reeve/json';
import { findingOf, type Finding } from './report-result.ts';

const latestOf = new WeakMap<Rule, { result: RuleResult; finding: Finding }>();

function saysTheSame(a: RuleResult, b: RuleResult): boolean {
  return (
    a.policy === b.policy &&
    a.status === b.status &&
    a.message === b.message &&
    jsonEquals(a.properties, b.properties) &&
    jsonEquals(a.exceptions, b.exceptions)
  );
}

/**
 * As `findingOf`, but a rule that says what it last said gets the same object, which must not be changed. Most do, so
 * whatever is worked out from a finding can be kept by its identity.
 */
export function repeatedFindingOf(result: RuleResult): Finding {
  const latest = latestOf.get(result.rule);
  if (latest && saysTheSame(latest.result, result)) return latest.finding;
  const finding = findingOf(result);
  latestOf.set(result.rule, { result, finding });
  return finding;
}
