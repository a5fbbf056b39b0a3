import { Screening, workFor, type AdmittedWork, type TickScope } from '@reeve/background';
import type { RuleInput } from '@reeve/engine';
import type { KubeClient } from '@reeve/kube';
import type { PolicyCache } from '@reeve/policies';
import type { InstallKey } from '@reeve/requests';
import type { Logger } from '@reeve/runtime';
import type { Publisher } from '../publisher.ts';
import { allow, type Answer } from './answer.ts';
import type { Step } from './selection.ts';

export interface BackgroundSources extends TickScope {
  kube: KubeClient;
  policies: PolicyCache;
  publisher: Publisher;
  key: InstallKey;
  backgroundUser: string;
  log: Logger;
}

/** Publishes the work that an operation causes under generate and mutateExisting rules. */
export async function publishWork(
  steps: readonly Step[],
  input: RuleInput,
  sources: BackgroundSources,
): Promise<Answer> {
  const { kube, policies, log } = sources;
  const screening = new Screening(kube, policies.exceptions, (rule, problem) => {
    const { kind } = input.resource;
    log.info(
      { rule: rule.name, kind, name: input.name, problem: kind === 'Secret' ? undefined : problem },
      'conditions cannot be evaluated',
    );
  });
  const context = { ...sources, screening };
  const works: AdmittedWork[] = [];
  for (const step of steps) {
    const { failurePolicy } = step;
    for (const work of await workFor(step, input, context))
      works.push({ ...work, policy: { ...work.policy, failurePolicy } });
  }
  return works.length === 0 ? allow() : sources.publisher.admit(works);
}
