import type { KindFamily } from '@reeve/api';
import {
  familyOf,
  imageChecksOf,
  mutateObject,
  pinImages,
  validateObject,
  type Action,
  type CompiledPolicy,
  type Operation,
} from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import { runBackgroundRules } from './background-rules.ts';
import type { Finding, Scene, Subject } from './scene.ts';
import { Simulation } from './simulation.ts';

/** The order in which Kyverno's CLI runs policies. Each stage sees what the earlier ones made of the object. */
const STAGES: readonly (readonly [KindFamily, Action['type']])[] = [
  ['classic', 'mutate'],
  ['classic', 'mutateExisting'],
  ['classic', 'validate'],
  ['native', 'mutate'],
  ['cel', 'mutate'],
  ['cel', 'mutateExisting'],
  ['native', 'validate'],
  ['cel', 'validate'],
  ['cel', 'generate'],
  ['classic', 'generate'],
  ['cel', 'delete'],
];

async function validate(policy: CompiledPolicy, object: JsonObject, simulation: Simulation): Promise<Finding[]> {
  if (policy.rules.some(imageChecksOf)) return verifyImages(policy, object, simulation);
  const input = simulation.input(policy, object);
  const results = await validateObject({ policy, rules: policy.rules }, input, simulation.context(policy));
  return results.map((result) => ({ ...result, type: 'validate' }));
}

/** Pins the images, as admission would, and then validates. A registry that is silent gives each image rule an error. */
async function verifyImages(policy: CompiledPolicy, object: JsonObject, simulation: Simulation): Promise<Finding[]> {
  const context = simulation.context(policy);
  const pinning = await pinImages([{ policy, rules: policy.rules }], simulation.input(policy, object), context);
  const input = simulation.input(policy, pinning.object);
  const findings: Finding[] = [];
  for (const rules of policy.applyRules === 'One' ? [policy.rules] : policy.rules.map((rule) => [rule])) {
    const refusals = pinning.results.filter(
      ({ rule, enforcement }) => enforcement && rules.length === 1 && rules[0] === rule,
    );
    try {
      const results = refusals.length > 0 ? refusals : await validateObject({ policy, rules }, input, context);
      for (const result of results) {
        const isPinned = result.status === 'pass' && imageChecksOf(result.rule) && pinning.object !== object;
        findings.push({ ...result, type: 'validate', ...(isPinned && { patched: pinning.object }) });
      }
    } catch (error) {
      const rule = rules.find(imageChecksOf);
      if (!rule) throw error;
      findings.push({ policy, rule, type: 'validate', status: 'error', message: (error as Error).message });
    }
  }
  return findings;
}

/** Runs policies that share their lookups, and gives each result the object as the last of them left it. */
async function mutate(policies: CompiledPolicy[], object: JsonObject, simulation: Simulation): Promise<Finding[]> {
  const [first] = policies;
  if (!first) return [];
  const candidates = policies.map((policy) => ({ policy, rules: policy.rules }));
  const mutation = await mutateObject(candidates, simulation.input(first, object), simulation.context(first));
  return mutation.results.map((result) => ({ ...result, type: 'mutate', patched: mutation.object }));
}

function suits(policy: CompiledPolicy, type: Action['type'], subject: Subject): boolean {
  if (!policy.rules.some(({ action }) => action.type === type)) return false;
  return subject.payload === undefined || policy.mode === 'JSON' || policy.ref.kind.endsWith('DeletingPolicy');
}

/** Runs every policy on one subject. A rule that does not match gives no finding. */
export async function runPolicies(scene: Scene, subject: Subject, operation?: Operation): Promise<Finding[]> {
  const simulation = await Simulation.of(scene, subject, operation);
  const findings: Finding[] = [];
  const current = (): JsonObject => findings.findLast(({ patched }) => patched)?.patched ?? subject.object;
  for (const [family, type] of STAGES) {
    const policies = scene.policies.filter((policy) => familyOf(policy.ref) === family && suits(policy, type, subject));
    if (family === 'cel' && type === 'mutate') {
      findings.push(...(await mutate(policies, current(), simulation)));
      continue;
    }
    for (const policy of policies) {
      // A MutatingPolicy's conditions often say that its own patch is not there yet.
      const asGiven = type === 'delete' || (family === 'cel' && type === 'mutateExisting');
      const object = asGiven ? subject.object : current();
      if (type === 'mutate') findings.push(...(await mutate([policy], object, simulation)));
      else if (type === 'validate') findings.push(...(await validate(policy, object, simulation)));
      else findings.push(...(await runBackgroundRules(type, policy, object, simulation)));
    }
  }
  return findings;
}
