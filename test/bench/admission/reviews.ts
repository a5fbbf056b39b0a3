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

/** With `crowded`, it measures again among unrelated policies. */
async function measureUnder(target: Target, folder: string, options: BenchOptions, crowded: boolean) {
  const reviews = await podReviews(target);
  const policies = podSecurityManifests(options.corpus, folder).map(({ object }) => enforced(object));
  const crowd = Array.from({ length: UNRELATED }, (_, index) => unrelatedPolicy(index));
  const measureNow = () => measure(target, reviews, options.runs);
  return withPolicies(target, policies, async () => ({
    alone: await measureNow(),
    inCrowd: crowded ? await withPolicies(target, crowd, measureNow) : undefined,
  }));
}

const ofTheFloor = ({ own, floor }: Runs[number]): number => own.perCpuSecond / floor.perCpuSecond;

function row(runs: Runs, peer?: Runs): Record<string, string> {
  const of = (pick: (run: Runs[number], index: number) => number, digits: number) => spread(runs.map(pick), digits);
  return {
    'Reviews a CPU second': of(({ own }) => own.perCpuSecond, 0),
    'Of the floor': of(ofTheFloor, 2),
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
  console.log('AdmissionReviews from 50 clients, one in ten violating');
  const rows: Record<string, Record<string, string>> = {};
  for (const [language, folder] of Object.entries(FOLDERS)) {
    const crowded = options.crowd && language === 'classic';
    const { alone, inCrowd } = await onReeve((stack) => measureUnder(stack, folder, options, crowded));
    const peer = options.peer
      ? await onPeer(options.peer, (target) => measureUnder(target, folder, options, false))
      : undefined;
    rows[`Reeve, ${language}`] = row(alone, peer?.alone);
    if (peer) rows[`Peer, ${language}`] = row(peer.alone);
    if (!inCrowd) continue;
    rows[`Reeve, ${language} and ${UNRELATED} more`] = row(inCrowd);
    const kept = inCrowd.map((run, index) => ofTheFloor(run) / ofTheFloor(alone[index]!));
    console.log(`Among ${UNRELATED} more policies, the share of the floor is ${spread(kept, 2)} times what it was`);
  }
  console.table(rows);
}
