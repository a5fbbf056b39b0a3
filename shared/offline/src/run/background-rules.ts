import { describeObject } from '@reeve/api';
import {
  familyOf,
  screenExceptions,
  type CompiledPolicy,
  type DeleteAction,
  type GenerateAction,
  type Lookups,
  type MutateExistingAction,
  type Rule,
  type RuleInput,
  type TargetScreen,
  type Waiver,
} from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import type { Finding } from './scene.ts';
import type { Simulation } from './simulation.ts';

type Said = Omit<Finding, 'policy' | 'rule' | 'type'>;
type Call = {
  policy: CompiledPolicy;
  rule: Rule;
  input: RuleInput;
  lookups: Lookups;
  waivers: readonly Waiver[];
  screen: TargetScreen;
};

/** A classic rule passes once its preconditions hold, as in Kyverno, even when its outputs cannot be made. */
async function generate(action: GenerateAction, { policy, rule, input, lookups, waivers }: Call): Promise<Said[]> {
  const outcome = await action.evaluate(input, lookups, waivers);
  const isClassic = familyOf(policy.ref) === 'classic';
  if (outcome.status === 'skip') return isClassic ? [outcome] : [];
  if (outcome.status === 'error') {
    const applies = isClassic && (await rule.conditions(input, lookups)).status === 'pass';
    return [applies ? { status: 'pass', message: '', generated: [], caveat: outcome.message } : outcome];
  }
  const { desired, missingSources } = outcome.value;
  const missing = missingSources.map((source) => `its source ${describeObject(source)} was not found`).join('; ');
  const message = isClassic ? '' : 'policy evaluated successfully';
  const generated = desired.map(({ object }) => object);
  return [{ status: 'pass', message, generated, ...(missing && { caveat: missing }) }];
}

async function mutateExisting(
  action: MutateExistingAction,
  { policy, input, lookups, waivers, screen }: Call,
): Promise<Said[]> {
  const outcome = await action.evaluate(input, lookups, waivers, screen);
  // A MutatingPolicy has results for its targets, and none for a trigger that it passes over.
  if (outcome.status === 'skip' && familyOf(policy.ref) === 'cel') return [];
  if (outcome.status !== 'pass') return [outcome];
  const { targets, errors, verdicts } = outcome.value;
  return (
    verdicts ?? [
      ...errors.map((message): Said => ({ status: 'error', message })),
      ...targets.map(({ ref, after }): Said => ({
        status: 'pass',
        message: `mutated ${describeObject(ref)}`,
        target: after,
      })),
    ]
  );
}

/** Passing means that the object would be deleted. */
async function select(action: DeleteAction, { input, lookups }: Call): Promise<Said[]> {
  const outcome = await action.evaluate(input, lookups);
  if (outcome.status === 'error') return [outcome];
  return [outcome.status === 'pass' ? { status: 'pass', message: 'resource matched' } : NOT_SELECTED];
}

const NOT_SELECTED: Said = { status: 'fail', message: 'resource did not match' };

function act(call: Call): Promise<Said[]> | Said[] {
  const { action } = call.rule;
  if (action.type === 'generate') return generate(action, call);
  if (action.type === 'mutateExisting') return mutateExisting(action, call);
  return action.type === 'delete' ? select(action, call) : [];
}

/** Says what a policy's rules of one type would do after admission. Nothing is written. */
export async function runBackgroundRules(
  type: 'generate' | 'mutateExisting' | 'delete',
  policy: CompiledPolicy,
  object: JsonObject,
  simulation: Simulation,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const rule of policy.rules.filter(({ action }) => action.type === type)) {
    const { request, ...stored } = simulation.input(policy, object);
    const input = type === 'delete' || !request ? stored : { ...stored, request };
    const context = simulation.context(policy);
    const isPayload = input.resource.kind === '';
    if (!isPayload && !(await rule.matcher.matches(input, context.lookups))) {
      // Kyverno gives a cleanup policy a result for every resource.
      if (policy.ref.kind.endsWith('CleanupPolicy')) findings.push({ ...NOT_SELECTED, policy, rule, type });
      continue;
    }
    const screening = await screenExceptions(policy, rule, input, context);
    const screen: TargetScreen = (target) => screenExceptions(policy, rule, target, context);
    const waivers = 'waivers' in screening ? screening.waivers : [];
    const call = { policy, rule, input, waivers, screen, lookups: simulation.context(policy, rule).lookups };
    const excused = 'result' in screening && screening.result;
    const said = excused ? [type === 'delete' && excused.status !== 'error' ? NOT_SELECTED : excused] : await act(call);
    findings.push(...said.map((each) => ({ ...each, policy, rule, type })));
    if (policy.applyRules === 'One' && said.some(({ status }) => status === 'pass')) break;
  }
  return findings;
}
