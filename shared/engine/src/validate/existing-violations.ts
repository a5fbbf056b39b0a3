import { splitApiVersion } from '@reeve/api';
import { isJsonObject } from '@reeve/json';
import { after } from '../evaluation/eventually.ts';
import type { Matcher, RuleInput, ValidateAction, Verdict } from '../rule.ts';

type Evaluate = ValidateAction['evaluate'];

const ALLOWED = 'skipping the rule evaluation as pre-existing violations are allowed';

/** Who made the old object is not known, so a rule that matches on users is taken not to have applied to it. */
const NOBODY = { userInfo: { username: 'reeve:nobody', groups: [] }, roles: [], clusterRoles: [] };

/** The request that would have created the old object of an update. */
function creationOfOld(input: RuleInput): (RuleInput & Required<Pick<RuleInput, 'request'>>) | undefined {
  const { request, resource } = input;
  if (request?.operation !== 'UPDATE' || !isJsonObject(request.oldObject)) return undefined;
  const { apiVersion, kind } = request.oldObject;
  const type = typeof apiVersion === 'string' && typeof kind === 'string' && { ...splitApiVersion(apiVersion), kind };
  return {
    ...input,
    resource: { ...resource, ...type, subresource: '' },
    object: request.oldObject,
    request: { ...request, operation: 'CREATE', oldObject: null },
  };
}

/** Turns an update's failure into a skip if the object failed the rule before, in whatever way. */
export function allowingExistingViolations(evaluate: Evaluate, matcher: Matcher): Evaluate {
  return (input, lookups, waivers) => {
    const verdict = evaluate(input, lookups, waivers);
    if (input.request?.operation !== 'UPDATE') return verdict;
    return after(verdict, (current) => {
      const creation = current?.status === 'fail' && creationOfOld(input);
      if (!creation) return current;
      const matched = matcher.matches({ ...creation, request: { ...creation.request, ...NOBODY } }, lookups);
      const earlier = after(matched, (matches) => (matches ? evaluate(creation, lookups, waivers) : undefined));
      return after(earlier, (former): Verdict =>
        former?.status === 'fail' ? { status: 'skip', message: ALLOWED } : current,
      );
    });
  };
}
