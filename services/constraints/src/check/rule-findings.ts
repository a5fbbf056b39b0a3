import { KINDS, splitApiVersion } from '@reeve/api';
import type { RuleResult } from '@reeve/engine';
import { WITHHELD, type CallerLookups } from './caller-lookups.ts';
import type { Finding } from './finding.ts';

const SUMMARIES = {
  deny: 'A policy refuses it.',
  warn: 'A policy warns of it.',
  audit: 'It breaks a policy that only audits.',
  mutate: 'A policy changes it.',
  excepted: 'An exception lets it past a policy.',
  unknown: 'A policy could not be evaluated',
};

function outcomeOf(result: RuleResult, blocks: boolean, lookups: CallerLookups): Finding['outcome'] | undefined {
  const { status, enforcement, exceptions, rule, message } = result;
  if (status === 'error' && lookups.failedWith(message)) return 'unknown';
  if (blocks) return 'deny';
  if (exceptions?.length) return 'excepted';
  if (status === 'skip') return undefined;
  if (status === 'pass') return rule.action.type === 'mutate' ? 'mutate' : undefined;
  return status === 'warn' || (enforcement?.warn ?? true) ? 'warn' : 'audit';
}

/** What one rule's result means to the asker. A rule that passed has nothing to say. */
export function findingsOf(result: RuleResult, blocks: boolean, lookups: CallerLookups): Finding[] {
  const outcome = outcomeOf(result, blocks, lookups);
  if (!outcome) return [];
  const { policy, rule, message, path, exceptions, enforcement } = result;
  const group = KINDS.find(({ kind }) => kind === policy.ref.kind)?.group ?? '';
  const finding: Finding = {
    outcome,
    origin: { group, ...policy.ref },
    rule: (rule.madeFrom ?? rule.name) || result.properties?.binding,
    summary: SUMMARIES[outcome],
    message,
    path,
    exceptions: exceptions?.map(({ apiVersion, namespace, name }) => ({
      group: splitApiVersion(apiVersion).group,
      kind: 'PolicyException',
      namespace,
      name,
    })),
  };
  if (outcome !== 'unknown') return [finding];
  const isWithheld = message.includes(WITHHELD);
  const summary = `${finding.summary}: ${isWithheld ? WITHHELD : 'a lookup failed'}.`;
  const onlyAudits = enforcement && !enforcement.deny && !enforcement.warn;
  return [{ ...finding, outcome: onlyAudits ? 'audit' : outcome, summary, message: isWithheld ? undefined : message }];
}
