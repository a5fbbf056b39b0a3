import {
  selectsKind,
  validateObject,
  type CompiledPolicy,
  type Lookups,
  type RuleInput,
  type RuleResult,
} from '@reeve/engine';
import { compilePolicies } from '@reeve/offline';
import { pod, podSecurityManifests } from './pod-security.ts';
import { spread, type BenchOptions } from './workload.ts';

const ROUNDS = 5_000;
const FOLDERS = { classic: 'pod-security', 'validate.cel': 'pod-security-cel', ValidatingPolicy: 'pod-security-vpol' };

/** These policies look nothing up, so any question is a fault. */
const NO_LOOKUPS = {} as Lookups;

function creationOfPod(privileged: boolean): RuleInput {
  return {
    resource: { group: '', version: 'v1', kind: 'Pod', plural: 'pods', subresource: '' },
    namespace: 'shop',
    name: 'web',
    object: pod('shop', 'web', privileged),
    request: { operation: 'CREATE', oldObject: null, userInfo: { username: 'dev' } },
  };
}

function microseconds(policies: CompiledPolicy[], privileged: boolean, runs: number): string {
  const input = creationOfPod(privileged);
  const candidates = policies.map((policy) => ({
    policy,
    rules: policy.rules.filter(({ matcher }) => matcher.kinds.some((kind) => selectsKind(kind, input.resource))),
  }));
  const context = { lookups: NO_LOOKUPS, exceptions: [] };
  const evaluate = () => {
    // A new input each time, so that nothing derived from the last one is reused.
    const own = { ...input };
    return candidates.flatMap((candidate) => validateObject(candidate, own, context) as RuleResult[]);
  };
  const statuses = evaluate().map(({ status }) => status);
  if (!statuses.includes('pass') || statuses.includes('error') || statuses.includes('fail') !== privileged) {
    throw new Error(`unexpected results: ${statuses.join(', ')}`);
  }
  const figures = Array.from({ length: runs + 1 }, () => {
    const start = process.cpuUsage();
    for (let round = 0; round < ROUNDS; round++) evaluate();
    const { user, system } = process.cpuUsage(start);
    return (user + system) / ROUNDS;
  });
  // The first run warms up.
  return spread(figures.slice(1), 1);
}

/** The engine alone: one Pod of two containers under the baseline and restricted policies that the corpus has. */
export function benchEvaluation({ corpus, runs }: BenchOptions): void {
  console.log('One evaluation of a Pod under the Pod Security policies, in CPU microseconds');
  const rows = Object.entries(FOLDERS).map(([language, folder]) => {
    const { policies, refused } = compilePolicies(podSecurityManifests(corpus, folder), console.warn);
    if (refused[0]) throw new Error(refused[0].reason);
    const [Conforming, Privileged] = [false, true].map((privileged) => microseconds(policies, privileged, runs));
    return [language, { Policies: policies.length, Conforming, Privileged }];
  });
  console.table(Object.fromEntries(rows));
}
