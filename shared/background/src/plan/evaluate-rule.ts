import { describeObject, refOf, splitApiVersion, type ObjectRef } from '@reeve/api';
import {
  screenExceptions,
  type DesiredObject,
  type Eventually,
  type Generated,
  type Lookups,
  type Mutated,
  type MutatedTarget,
  type RuleInput,
  type Screening,
} from '@reeve/engine';
import { exceptsTargets, isClassic, isSynchronised, type BackgroundRule } from '@reeve/policies';
import { RunError } from '@reeve/requests';
import type { PlanInput, RulePlan } from './plan.ts';
import { remarksOnGenerated, remarksOnMutated } from './remarks.ts';

/** What one evaluation of a rule found. */
export interface Finding extends Pick<RulePlan, 'errors' | 'note' | 'remarks'> {
  applies: boolean;
  desired: DesiredObject[];
  targets: MutatedTarget[];
  /** Set when an exception stopped the rule, which says nothing of the outputs that it has. */
  undecided: boolean;
}

export const NO_FINDING: Finding = {
  applies: false,
  desired: [],
  targets: [],
  errors: [],
  undecided: false,
};

const asErrors = (messages: string[]): RunError[] => messages.map((message) => new RunError(message));

function ofGenerated(rule: BackgroundRule, { desired, missingSources }: Generated): Partial<Finding> {
  const missing = missingSources.map((ref) => `the source ${describeObject(ref)} does not exist`);
  if (!isSynchronised(rule)) return { applies: true, desired, errors: asErrors(missing) };
  // A synchronised rule's read of the source is on record, so it runs again when the source appears.
  return { applies: true, desired, note: missing[0] };
}

/** Kyverno's resource filters hide a MutatingPolicy's targets, and not a classic rule's. */
function ofMutated({ targets, errors, verdicts }: Mutated, plan: PlanInput): Partial<Finding> {
  const isHidden = ({ apiVersion, kind, namespace = '', name }: ObjectRef, subresource = ''): boolean =>
    plan.isFiltered({ resource: { ...splitApiVersion(apiVersion), kind, plural: '', subresource }, namespace, name });
  const shown = isClassic(plan.request.policy)
    ? targets
    : targets.filter(({ ref, subresource }) => !isHidden(ref, subresource));
  const remarks = remarksOnMutated({
    targets,
    errors,
    verdicts: verdicts?.filter(({ target }) => !isHidden(refOf(target))),
  });
  return { applies: true, targets: shown, errors: asErrors(errors), remarks };
}

/** Evaluates a rule that matches. An exception stops it from writing, and from giving up what it made before. */
export async function evaluateRule(
  rule: BackgroundRule,
  { input, lookups, screened }: { input: RuleInput; lookups: Lookups; screened?: boolean },
  plan: PlanInput,
): Promise<Partial<Finding>> {
  const { policy, exceptions } = plan;
  const screen =
    policy &&
    ((subject: RuleInput): Eventually<Screening> => screenExceptions(policy, rule, subject, { lookups, exceptions }));
  const screening = screened || exceptsTargets(rule) ? undefined : await screen?.(input);
  if (screening && 'result' in screening) {
    const { status, message, exceptions: excusing } = screening.result;
    if (status === 'error') return { errors: asErrors([message]) };
    return excusing ? { undecided: true, remarks: [{ status, message, exceptions: excusing }] } : {};
  }
  const outcome = await rule.action.evaluate(input, lookups, screening?.waivers, screen);
  if (outcome.status === 'skip') return {};
  if (outcome.status === 'error') return { errors: asErrors([outcome.message]) };
  const { value } = outcome;
  const found =
    'targets' in value
      ? ofMutated(value, plan)
      : { ...ofGenerated(rule, value), remarks: remarksOnGenerated(value, plan.request.policy) };
  if (!rule.properties) return found;
  const own = await rule.properties(input, lookups);
  return { ...found, remarks: found.remarks?.map((each) => ({ ...each, properties: { ...own, ...each.properties } })) };
}
