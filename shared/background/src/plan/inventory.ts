import { objectKey, refOf, type KubeObject } from '@reeve/api';
import { jsonEquals, type JsonObject } from '@reeve/json';
import { requestKey, type InstallKey, type RecordedOutput } from '@reeve/requests';
import { originOf, type Claim, type Origin } from '../outputs/origin.ts';
import { contentOf } from '../outputs/output-form.ts';
import type { PlanInput } from './plan.ts';

/** An object in the cluster on which this policy and trigger have a claim. */
export interface Holding {
  key: string;
  live: KubeObject;
  rule: string;
  /** Both are absent when someone has stripped the annotation, and only the record knows the object. */
  origin?: Origin;
  claim?: Claim;
  /** What to go on recording while the object is left as it is. */
  recorded: RecordedOutput;
}

/** Two digests, joined by a dot: of what the rule asked for, and of what the cluster holds. */
export function digestOf(wanted: JsonObject, live: KubeObject, key: InstallKey): string {
  const [asked, held] = [key.digest(wanted), contentOf(live)];
  return `${asked}.${jsonEquals(wanted, held) ? asked : key.digest(held)}`;
}

export function recordOf(live: KubeObject, created: boolean, digest: string | undefined): RecordedOutput {
  const { uid = '', resourceVersion = '' } = live.metadata;
  return { ...refOf(live), uid, resourceVersion, created, digest };
}

/** Reads the outputs that the last result or the reconciler knows of, and keeps those that are still this request's. */
export async function readInventory({ request, previous, reader }: PlanInput): Promise<Holding[]> {
  const remembered = new Map(
    previous?.rules.flatMap(({ rule, outputs }) => outputs.map((output) => [objectKey(output), { rule, output }])),
  );
  const refs = new Map((request.outputs ?? []).map((ref) => [objectKey(ref), ref]));
  for (const [key, { output }] of remembered) refs.set(key, output);

  const holdings: Holding[] = [];
  const found = await Promise.all([...refs].map(async ([key, ref]) => ({ key, live: await reader.getStored(ref) })));
  for (const { key, live } of found) {
    if (live === undefined || live === 'kind is gone') continue;
    const entry = remembered.get(key);
    const known = entry?.output.uid === live.metadata.uid ? entry : undefined;
    const origin = originOf(live);
    const claim = origin?.claims.find((each) => requestKey(each) === requestKey(request));
    if (origin && claim) {
      const digest = claim === origin.claims[0] ? (known?.output.digest ?? '') : undefined;
      holdings.push({ key, live, rule: claim.rule, origin, claim, recorded: recordOf(live, origin.created, digest) });
    } else if (!origin && known?.output.digest !== undefined) {
      holdings.push({
        key,
        live,
        rule: known.rule,
        recorded: recordOf(live, known.output.created, known.output.digest),
      });
    }
  }
  return holdings;
}
