import type { NamedExpression } from '@reeve/api';
import { after } from '../evaluation/eventually.ts';
import type { PolicyProblem } from '../compiled-policy.ts';
import type { Matcher, Rule } from '../rule.ts';
import type { Expression } from './activation.ts';
import { compileConditions } from './conditions.ts';
import { admissionEnvironment } from './environments.ts';
import { recovering, Scope } from './scope.ts';

/**
 * Narrows the rules of a classic policy by its `webhookConfiguration.matchConditions`. The API server has evaluated
 * them before a webhook is called, but nothing has for a scan or a file. One that cannot be evaluated is false.
 */
export function behindWebhookConditions(
  rules: Rule[],
  list: readonly NamedExpression[] | undefined,
  { problems, home }: { problems: PolicyProblem[]; home: string | undefined },
): Rule[] {
  if (!list?.length) return rules;
  const scope = Scope.native(admissionEnvironment(false), problems, home);
  const conditions = compileConditions(list, scope.at('webhookConfiguration', 'matchConditions'));
  const holds: Expression<boolean> = recovering(conditions, () => false);
  const narrowed = (matcher: Matcher): Matcher => {
    // A repair has no request, and must not take that for a trigger that has stopped matching.
    const needsRequest = scope.reads(matcher).request.length > 0;
    return {
      ...matcher,
      matches: (input, lookups) =>
        after(
          matcher.matches(input, lookups),
          (matches) => matches && ((needsRequest && !input.request) || scope.run(input, lookups, holds)),
        ),
    };
  };
  return rules.map((rule) => ({ ...rule, matcher: narrowed(rule.matcher) }));
}
