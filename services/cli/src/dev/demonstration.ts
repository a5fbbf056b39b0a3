import type { Bus } from '@reeve/bus';
import type { KubeClient } from '@reeve/kube';
import { waitUntil } from '@reeve/local-install';
import { parseTransition, TRANSITIONS_PREFIX } from '@reeve/requests';
import { newsFilter, transitionLines } from '../transition-lines.ts';

/**
 * Creates a namespace, and resolves with its name once each policy's request for it has ended or failed. Transitions
 * are printed from now until the signal aborts.
 */
export async function demonstrate(
  kube: KubeClient,
  bus: Bus,
  policies: string[],
  signal: AbortSignal,
): Promise<string> {
  const settled = new Set<string>();
  const isNews = newsFilter();
  const receive = (text: string): void => {
    const transition = parseTransition(text);
    if (!transition) return;
    if (isNews(transition)) console.log(transitionLines(transition).join('\n'));
    const { state, policy, trigger } = transition;
    if (/^(Completed|Failed)/.test(state) && trigger.name.startsWith('demo-'))
      settled.add(`${policy.name} ${trigger.name}`);
  };
  await bus.awaitConnection(signal);
  void bus.listen(`${TRANSITIONS_PREFIX}.>`, receive, signal);

  console.log('\nCreating a namespace. Each policy makes one UpdateRequest for it:\n');
  const { name = '' } = (
    await kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { generateName: 'demo-' } })
  ).metadata;
  await waitUntil(
    "the examples' requests",
    () => Promise.resolve(policies.every((policy) => settled.has(`${policy} ${name}`))),
    signal,
  );
  return name;
}
