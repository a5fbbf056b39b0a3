import type { MatchResources, NamedExpression } from '@reeve/api';
import type { Eventually, Lookups } from '../lookups.ts';
import type { Action, Matcher, Outcome, Rule, RuleInput, Waiver } from '../rule.ts';
import type { Expression } from './activation.ts';
import { compileConditions } from './conditions.ts';
import { compileMatchResources, type MatchOptions } from './match-resources.ts';
import { recovering, type Scope } from './scope.ts';

/** The fields that the CEL kinds share. */
export interface CommonSpec {
  matchConstraints?: MatchResources;
  matchConditions?: NamedExpression[];
  variables?: NamedExpression[];
  failurePolicy?: 'Fail' | 'Ignore';
  evaluation?: { mode?: string; admission?: { enabled: boolean }; background?: { enabled: boolean } };
  webhookConfiguration?: { timeoutSeconds?: number };
}

type Evaluate<T> = (input: RuleInput, lookups: Lookups, waivers?: readonly Waiver[]) => Eventually<Outcome<T>>;
type Unmet = Exclude<Outcome<never>, { status: 'pass' }>;
type RuleTraits = Partial<Pick<Rule, 'name' | 'madeFrom' | 'skipBackgroundRequests'>>;

/** What the rule of a CEL policy is compiled from, whatever its action. */
export interface CelSetting {
  /** At `spec`, with the policy's variables in sight. */
  scope: Scope;
  matcher: Matcher;
  /** Why the `matchConditions` keep the policy from running, if they do. */
  unmet: Expression<Unmet | undefined>;
  /** Runs `act` if the `matchConditions` hold. An error of the policy's own becomes the outcome. */
  guarded<T>(act: Expression<T>): Evaluate<T>;
  /** Call it once every expression is compiled. */
  rule<TAction extends Action>(action: TAction, traits?: RuleTraits): Rule<TAction>;
}

const SKIPPED: Unmet = { status: 'skip', message: 'skip' };

/** A JSON payload has no kind, namespace or labels to match. */
function compileMatcher(spec: CommonSpec, options: MatchOptions): Matcher {
  const conditions = spec.matchConditions;
  if (spec.evaluation?.mode === 'JSON') return compileMatchResources(undefined, { conditions });
  return compileMatchResources(spec.matchConstraints, { ...options, conditions });
}

export function compileSetting(spec: CommonSpec, root: Scope, options: MatchOptions = {}): CelSetting {
  const scope = root.withVariables(spec.variables);
  const matcher = compileMatcher(spec, { ...options, home: root.home });
  const conditions = compileConditions(spec.matchConditions, scope.at('matchConditions'));

  const unmet: CelSetting['unmet'] = recovering(
    (activation) => (conditions(activation) ? undefined : SKIPPED),
    (error) => {
      if (spec.failurePolicy === 'Ignore') return SKIPPED;
      return { status: 'error', message: `failed to load context: ${error.message}` };
    },
  );

  function guarded<T>(act: Expression<T>): Evaluate<T> {
    const evaluate: Expression<Outcome<T>> = recovering(
      (activation) => unmet(activation) ?? { status: 'pass', value: act(activation) },
      (error) => ({ status: 'error', message: error.message }),
    );
    return (input, lookups, waivers) => scope.run(input, lookups, evaluate, waivers && { waivers });
  }

  return {
    scope,
    matcher,
    unmet,
    guarded,
    rule: (action, traits) => ({
      name: '',
      matcher,
      conditions: guarded<true>(() => true),
      action,
      reads: scope.reads(matcher),
      callsOut: scope.callsOut,
      ...traits,
      skipBackgroundRequests: traits?.skipBackgroundRequests ?? true,
    }),
  };
}
