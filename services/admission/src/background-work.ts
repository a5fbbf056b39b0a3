import { Screening, workFor, type AdmittedWork, type TickScope } from '@reeve/background';
import type { RuleInput, RuleResult } from '@reeve/engine';
import type { KubeClient } from '@reeve/kube';
import type { PolicyCache } from '@reeve/policies';
import type { InstallKey } from '@reeve/requests';
import type { Logger } from '@reeve/runtime';
import { allow, type Answer, type ResultFeed, type Step } from '@reeve/webhooks';
import type { Publisher } from './publisher.ts';

export interface BackgroundSources extends TickScope {
  kube: KubeClient;
  policies: PolicyCache;
  publisher: Publisher;
  feed: ResultFeed;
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
  const excused: RuleResult[] = [];
  const context = { ...sources, screening, onExcused: (result: RuleResult) => void excused.push(result) };
  const works: AdmittedWork[] = [];
  for (const step of steps) {
    const { failurePolicy } = step;
    for (const work of await workFor(step, input, context))
      works.push({ ...work, policy: { ...work.policy, failurePolicy } });
  }
  sources.feed.publish({ input, results: excused, blocked: false });
  return works.length === 0 ? allow() : sources.publisher.admit(works);
}
