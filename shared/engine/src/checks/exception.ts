import type { ExceptionSpec } from '@reeve/api';
import type { Site } from '../evaluation/site.ts';
import { userFieldsOf } from '../match/matcher.ts';
import { checkResources, checkUsers } from './match.ts';
import { checkExclusion } from './pod-security.ts';

/** Refuses what is wrong with a classic PolicyException of the right shape. */
export function checkException({ match, exceptions, podSecurity, background = true }: ExceptionSpec, site: Site): void {
  if (match.any?.length && match.all?.length) site.at('match').refuse("Can't specify any and all together");
  for (const list of ['any', 'all'] as const) {
    match[list]?.forEach((filter, i) => {
      const own = site.at('match', list, i);
      checkResources(filter.resources ?? {}, false, own.at('resources'));
      checkUsers(filter, own);
      for (const field of background ? userFieldsOf(filter) : []) {
        own.at(field).refuse('Forbidden: Usage of user info is forbidden');
      }
    });
  }
  exceptions.forEach(({ policyName }, i) => {
    if (policyName === '')
      site.at('exceptions', i, 'policyName').refuse('Required value: An exception requires a policy name');
  });
  podSecurity?.forEach((exclusion, i) => checkExclusion(exclusion, site.at('podSecurity', i)));
}
