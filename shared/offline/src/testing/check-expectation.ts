import { refOf } from '@reeve/api';
import { familyOf, type CompiledPolicy } from '@reeve/engine';
import type { Expectation } from '../formats/test-file.ts';
import type { Finding } from '../run/scene.ts';
import type { Judge } from './judge.ts';
import { labelOf, namingsOf, type Observation } from './observations.ts';
import type { Judgement, Row } from './row.ts';
import { disagreement, explainExcluded, hint, namesRule } from './slips.ts';
import type { Stage } from './stage-test.ts';

export interface Hearing {
  stage: Stage;
  judge: Judge;
  observations: readonly Observation[];
}

const nameOfPolicy = ({ policy }: Expectation): string => policy.split('/').at(-1) ?? '';

/** `namespace/name` tells policies of one name apart. Where there is no such one, the name alone counts. */
function policiesNamed(expected: Expectation, { scene }: Stage): CompiledPolicy[] {
  const namesakes = scene.policies.filter(({ ref }) => ref.name === nameOfPolicy(expected));
  const exact = namesakes.filter(({ ref }) => `${ref.namespace}/${ref.name}` === expected.policy);
  return exact.length > 0 ? exact : namesakes;
}

function absence(expected: Expectation, { scene, refused }: Stage): Judgement {
  const refusal = refused.find(({ name }) => name === nameOfPolicy(expected));
  if (refusal) {
    const passed = refusal.failsChecks || expected.result === 'skip';
    const judgement = { passed, reason: 'Invalid Policy', message: refusal.reason };
    return passed
      ? { ...judgement, doubt: `policy ${expected.policy} is invalid, so nothing of it is tested` }
      : judgement;
  }
  const names = scene.policies.map(({ ref }) => ref.name);
  const message = `there is no policy "${expected.policy}"${hint(nameOfPolicy(expected), names)}`;
  return { passed: false, reason: 'Not found', message };
}

function rowsOf(expected: Expectation, finding: Finding, { ref, subject }: Observation, judge: Judge): Row[] {
  const row = { policy: expected.policy, rule: finding.rule.name, resource: labelOf(ref) };
  const { generated = [], target, patched } = finding;
  if (!subject && target) return [{ ...row, ...judge.output(expected, finding, target) }];
  if (finding.type !== 'generate') return [{ ...row, ...judge.subject(expected, finding, patched ?? subject ?? {}) }];
  if (generated.length === 0) return [{ ...row, ...judge.status(expected, finding) }];
  return generated.map((output) => ({
    ...row,
    resource: labelOf(refOf(output)),
    ...judge.output(expected, finding, output),
  }));
}

/** An Excluded row beside a real one is a bystander, such as a Service that has the name of the Deployment. */
function checkAll(expected: Expectation, policies: CompiledPolicy[], chosen: Observation[], judge: Judge): Row[] {
  const rows = chosen.flatMap((observation): Row[] => {
    const findings = observation.findings.filter(
      ({ policy, rule }) => policies.includes(policy) && namesRule(expected, policy, rule.name),
    );
    const last = findings.at(-1);
    if (last && familyOf(last.policy.ref) === 'native') {
      const doubt = findings.some(({ status }) => status !== last.status) && disagreement(expected, observation);
      return rowsOf(expected, last, observation, judge).map((row) => (doubt ? { ...row, doubt } : row));
    }
    if (last) return findings.flatMap((finding) => rowsOf(expected, finding, observation, judge));
    const doubt = explainExcluded(expected, policies, observation);
    const { policy, rule } = expected;
    return [
      { policy, rule, resource: labelOf(observation.ref), passed: true, reason: 'Excluded', message: doubt, doubt },
    ];
  });
  if (rows.every(({ reason }) => reason === 'Excluded')) return rows;
  return rows.map(({ doubt, ...row }) => (doubt && row.reason !== 'Excluded' ? { ...row, doubt } : row));
}

/** As in Kyverno, an expectation that names none of the resources is about all of them. */
export function checkExpectation(expected: Expectation, { stage, judge, observations }: Hearing): Row[] {
  const policies = policiesNamed(expected, stage);
  const named = namingsOf(expected).map(({ text, names }) => ({
    text,
    chosen: observations.filter(({ ref }) => names(ref)),
  }));
  const found = named.filter(({ chosen }) => chosen.length > 0).map(({ chosen }) => chosen);
  const groups = found.length > 0 ? found : [[...observations]];
  const { policy, rule } = expected;
  if (policies.length === 0 || observations.length === 0) {
    const judgement = policies.length === 0 ? absence(expected, stage) : NOTHING_TESTED;
    const resources = found.length > 0 ? found.flat().map(({ ref }) => labelOf(ref)) : [expected.resources.join(', ')];
    return resources.map((resource) => ({ policy, rule, resource, ...judgement }));
  }
  const rows = groups.flatMap((chosen) => checkAll(expected, policies, chosen, judge));
  const names = observations.map(({ ref }) => ref.name);
  const instead = found.length > 0 ? '' : ', so every resource was checked in its place';
  const slips = named
    .filter(({ text, chosen }) => chosen.length === 0 && !rows.some(({ resource }) => resource.endsWith(`/${text}`)))
    .map(({ text }) => `there is no resource "${text}"${hint(text.split('/').at(-1) ?? '', names)}${instead}`);
  const [first, ...rest] = rows;
  return first && slips.length > 0 ? [{ ...first, doubt: slips.join('; ') }, ...rest] : rows;
}

const NOTHING_TESTED: Judgement = {
  passed: true,
  reason: 'Excluded',
  message: 'the test has no resources',
  doubt: 'the test has no resources',
};
