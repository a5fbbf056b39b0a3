import type { KubeObject } from '@reeve/api';
import { podSecurityManifests } from '../pod-security.ts';
import { onPeer, onReeve, type Target } from '../target.ts';
import { spread, type BenchOptions } from '../workload.ts';
import { enforced, podReviews, podWebhook, withPolicies } from './enforcing.ts';
import { measureFloor } from './floor.ts';
import { sendReviews, type LoadFigures, type Review } from './review-load.ts';

const SECONDS = 5;
const UNRELATED = 2_000;
const FOLDERS = { classic: 'pod-security', CEL: 'pod-security-vpol' };

/** Half are for another kind, and half for Pods in another namespace. */
function unrelatedPolicy(index: number): KubeObject {
  const resources = index % 2 ? { kinds: ['Service'] } : { kinds: ['Pod'], namespaces: [`other-${index}`] };
  const validate = { failureAction: 'Enforce', pattern: { metadata: { labels: { [`label-${index}`]: '?*' } } } };
  const spec = { background: false, rules: [{ name: 'label', match: { any: [{ resources }] }, validate }] };
  return { apiVersion: 'kyverno.io/v1', kind: 'ClusterPolicy', metadata: { name: `unrelated-${index}` }, spec };
}

type Runs = { own: LoadFigures; floor: LoadFigures }[];

/** Each run is followed by one of the floor, since a shared machine's speed drifts. */
async function measure(target: Target, reviews: Review[], runs: number): Promise<Runs> {
  const webhook = await podWebhook(target);
  // V8 is still compiling for the first ten seconds or so.
  await sendReviews(webhook, reviews, SECONDS);
  const figures: Runs = [];
  while (figures.length < runs) {
    figures.push({ own: await sendReviews(webhook, reviews, SECONDS), floor: await measureFloor(reviews, SECONDS) });
  }
  return figures;
}

async function measureAll(
  target: Target,
  { corpus, runs }: BenchOptions,
  crowded: boolean,
): Promise<Record<string, Runs>> {
  const reviews = await podReviews(target);
  const results: Record<string, Runs> = {};
  for (const [language, folder] of Object.entries(FOLDERS)) {
    const policies = podSecurityManifests(corpus, folder).map(({ object }) => enforced(object));
    await withPolicies(target, policies, async () => {
      results[language] = await measure(target, reviews, runs);
      if (!crowded || language !== 'classic') return;
      const crowd = Array.from({ length: UNRELATED }, (_, index) => unrelatedPolicy(index));
      results[`classic and ${UNRELATED} more`] = await withPolicies(target, crowd, () =>
        measure(target, reviews, runs),
      );
    });
  }
  return results;
}

function row(runs: Runs, peer?: Runs): Record<string, string> {
  const of = (pick: (run: Runs[number], index: number) => number, digits: number) => spread(runs.map(pick), digits);
  return {
    'Reviews a CPU second': of(({ own }) => own.perCpuSecond, 0),
    'Of the floor': of(({ own, floor }) => own.perCpuSecond / floor.perCpuSecond, 2),
    'p99, ms': of(({ own }) => own.p99Ms, 0),
    'Peak MiB': of(({ own }) => own.peakMib, 0),
    ...(peer && {
      "Times the peer's reviews": of(({ own }, index) => own.perCpuSecond / peer[index]!.own.perCpuSecond, 1),
      "Of the peer's p99": of(({ own }, index) => own.p99Ms / peer[index]!.own.p99Ms, 3),
    }),
  };
}

/** Pod creations sent straight to the webhook over TLS, under the enforced Pod Security policies. */
export async function benchReviews(options: BenchOptions): Promise<void> {
  const reeve = await onReeve((target) => measureAll(target, options, options.crowd));
  const peer = options.peer ? await onPeer(options.peer, (target) => measureAll(target, options, false)) : {};
  console.log('AdmissionReviews from 50 clients, one in ten violating');
  console.table(
    Object.fromEntries([
      ...Object.entries(reeve).map(([name, runs]) => [`Reeve, ${name}`, row(runs, peer[name])]),
      ...Object.entries(peer).map(([name, runs]) => [`Peer, ${name}`, row(runs)]),
    ]),
  );
}
