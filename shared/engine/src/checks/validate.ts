import type { AssertionSpec, ValidateSpec } from '@reeve/api';
import { isJsonObject, type Json } from '@reeve/json';
import type { Site } from '../evaluation/site.ts';
import { parseAnchor } from '../patterns/anchor.ts';
import { checkTagValues } from './actions.ts';
import { checkOverrides } from './overrides.ts';
import { checkPodSecurity } from './pod-security.ts';
import { checkPreconditions } from './preconditions.ts';

const RULE_BODIES = 'pattern, anyPattern, deny, foreach, cel';
const LOOP_BODIES = 'pattern, anyPattern, deny, or a nested foreach';

function checkOneBody(bodies: unknown[], choices: string, site: Site): void {
  const count = bodies.filter((body) => body !== undefined && body !== null).length;
  if (count === 0) site.refuse(`one of ${choices} must be specified`);
  if (count > 1) site.refuse(`only one of ${choices} can be specified`);
}

function checkAnchors(pattern: Json | undefined, site: Site): void {
  if (Array.isArray(pattern)) pattern.forEach((item, i) => checkAnchors(item, site.at(i)));
  if (!isJsonObject(pattern)) return;
  for (const [name, member] of Object.entries(pattern)) {
    const { type } = parseAnchor(name);
    const own = site.at(name);
    if (type === 'add') own.refuse(`unsupported anchor ${name}`);
    if (type === 'existence' && !Array.isArray(member)) own.refuse('existence anchor should have value of type list');
    if (type === 'existence' && Array.isArray(member) && member.length === 0) {
      own.refuse('existence anchor: should have at least one value');
    }
    checkAnchors(member, own);
  }
}

function patternsIn({ pattern, anyPattern }: AssertionSpec, site: Site): { pattern: Json; site: Site }[] {
  if (Array.isArray(anyPattern))
    return anyPattern.map((item, i) => ({ pattern: item, site: site.at('anyPattern', i) }));
  return pattern === undefined ? [] : [{ pattern, site: site.at('pattern') }];
}

/** What holds of a rule's own assertion and of a loop's alike. */
function checkAssertion(spec: AssertionSpec, site: Site): void {
  const { anyPattern = null, foreach = [] } = spec;
  if (anyPattern !== null && !Array.isArray(anyPattern)) {
    site.at('anyPattern').refuse('failed to deserialize anyPattern, expect array');
  }
  for (const each of patternsIn(spec, site)) checkTagValues(each.pattern, 'pattern', each.site);
  foreach.forEach((loop, i) => {
    const own = site.at('foreach', i);
    if (!loop.list) own.at('list').refuse('foreach.list is required');
    checkOneBody([loop.pattern, loop.anyPattern, loop.deny, loop.foreach?.[0]], LOOP_BODIES, own);
    checkAssertion(loop, own);
  });
}

export function checkValidate(spec: ValidateSpec, site: Site): void {
  const { pattern, anyPattern, deny, foreach, podSecurity, cel } = spec;
  checkOneBody([pattern, anyPattern, deny, foreach, podSecurity, cel], RULE_BODIES, site);
  checkAssertion(spec, site);
  // Kyverno looks this closely only at what stands outside any loop, and what it accepts must be accepted.
  for (const each of patternsIn(spec, site)) checkAnchors(each.pattern, each.site);
  checkPreconditions(deny?.conditions ?? [], site.at('deny', 'conditions'));
  checkOverrides(spec.failureActionOverrides, site.at('failureActionOverrides'));
  if (podSecurity) checkPodSecurity(podSecurity, site.at('podSecurity'));
}
