import { refOf, type ObjectRef } from '@reeve/api';
import type { Configuration } from '@reeve/configuration';
import type { Lookups, PolicyRef } from '@reeve/engine';
import type { LookupSources } from '@reeve/lookups';
import { onePerKind, type KubeClient } from '@reeve/kube';
import { isGenerateRule, isNewVersion, type PolicyCache, type StoredPolicy } from '@reeve/policies';
import { policyToken, requestKey, type InstallKey, type Result, type UpdateRequest } from '@reeve/requests';
import { carryOut } from '../carry-out.ts';
import { ANY_OUTPUT, originOf } from '../outputs/origin.ts';
import { PolicySource } from '../policy-source.ts';
import type { TickScope } from '../select/existing.ts';
import { needsAttention, stateRequest, type EarlierWork, type Wanted } from '../select/state-request.ts';
import { findTriggers, outputKindsOf } from '../select/trigger-search.ts';
import { explain } from '../write-errors.ts';
import type { Rehearsal } from './rehearsal.ts';

/** A policy as it is stored, and as it would be. Each is absent where it does not exist. */
export interface PolicyEdit {
  ref: PolicyRef;
  stored: StoredPolicy | undefined;
  next: StoredPolicy | undefined;
}

export interface Remark {
  /** An error is work that would fail, or that could not be foreseen. */
  level: 'error' | 'note';
  policy: PolicyRef;
  object?: ObjectRef;
  message: string;
}

/** The installation as it would be once the policies are edited. */
export interface Stage extends TickScope {
  kube: Rehearsal;
  policies: PolicyCache;
  configuration: { current: Configuration };
  http: Lookups['http'];
  images?: LookupSources['images'];
  remark: (remark: Remark) => void;
}

/** What the workers have recorded of one policy, by request key, and the key that its digests were made with. */
export interface Records {
  results: Map<string, Result>;
  key: InstallKey;
}

type Known = EarlierWork & Omit<Wanted, 'rules'>;

/** What the reconciler learns from its watches, in one reading. */
async function readEarlierWork(edit: PolicyEdit, { results }: Records, kube: KubeClient): Promise<Map<string, Known>> {
  const known = new Map<string, Known>();
  const ensure = ({ apiVersion, kind, namespace, name }: ObjectRef): Known => {
    const parties = { policy: edit.ref, trigger: { apiVersion, kind, namespace, name } };
    const key = requestKey(parties);
    const work = known.get(key) ?? { ...parties, key, result: results.get(key), outputs: [] };
    known.set(key, work);
    return work;
  };
  for (const { trigger } of results.values()) ensure(trigger);

  const versions = [edit.stored, edit.next].flatMap((version) => version?.compiled ?? []);
  const kinds = (await Promise.all(versions.map((version) => outputKindsOf(version, kube.discovery)))).flat();
  const query = { selector: ANY_OUTPUT, metadataOnly: true };
  for (const { apiVersion, kind } of onePerKind(kinds)) {
    for (const output of await kube.list({ apiVersion, kind, namespace: edit.ref.namespace, ...query })) {
      const claims = originOf(output)?.claims ?? [];
      for (const { trigger } of claims.filter(({ policy }) => policyToken(policy) === policyToken(edit.ref))) {
        const work = ensure(trigger);
        work.outputs = [...work.outputs, { ref: refOf(output), claims }];
      }
    }
  }
  return known;
}

/** The requests that the reconciler would publish for the edit. */
async function requestsFor(edit: PolicyEdit, records: Records, stage: Stage): Promise<UpdateRequest[]> {
  const { ref, stored, next } = edit;
  const known = await readEarlierWork(edit, records, stage.kube);
  const policyChanged = isNewVersion(next, stored);
  const wanted = new Map<string, Wanted>();
  for (const work of known.values())
    if (needsAttention(work, next?.compiled)) wanted.set(work.key, { ...work, rules: [] });

  const errors: unknown[] = [];
  const onUnevaluated = (count: number): void =>
    stage.remark({
      level: 'note',
      policy: ref,
      message: `its conditions cannot be evaluated for ${count} of the existing objects, which are passed over`,
    });
  const search = {
    kube: stage.kube,
    scope: stage,
    policies: stage.policies,
    owesChange: () => policyChanged,
    takesOver: true,
    onUnevaluated,
  };
  if (next?.compiled)
    for await (const page of findTriggers(next.compiled, search, errors))
      for (const each of page) wanted.set(requestKey(each), each);
  for (const error of errors) stage.remark({ level: 'error', policy: ref, message: explain(error) });

  const rules = [next, stored].flatMap((version) => version?.compiled?.rules.filter(isGenerateRule) ?? []);
  const orphans = (rule: string): boolean => rules.find(({ name }) => name === rule)?.action.orphan ?? false;
  return [...wanted].map(([key, each]) =>
    stateRequest(each, policyChanged ? 'sync' : 'tick', { policy: next, earlier: known.get(key), orphans }),
  );
}

/** Selects triggers as the reconciler does, and runs each request as a worker does, on the stage's cluster. */
export async function rehearsePass(edit: PolicyEdit, records: Records, stage: Stage): Promise<void> {
  const { kube, configuration } = stage;
  const policies = new PolicySource(stage.policies);
  const forget = (): Promise<void> => Promise.resolve();
  const results = { get: (key: string) => Promise.resolve(records.results.get(key)), put: forget, delete: forget };
  // One at a time, so that a request sees what those before it wrote to an object that they share.
  for (const request of await requestsFor(edit, records, stage)) {
    const about = { policy: edit.ref, object: request.trigger };
    kube.actFor({ policy: edit.ref, trigger: request.trigger });
    await carryOut({
      request,
      kube,
      policies,
      results,
      configuration,
      key: records.key,
      applied: new Set(),
      signal: new AbortController().signal,
      sources: { http: stage.http, images: stage.images },
      undisturbed: true,
      listingHolds: true,
      onWrite: () => undefined,
      onNote: (rule, note) =>
        stage.remark({ ...about, level: 'note', message: kube.secrets.redact(rule ? `rule ${rule}: ${note}` : note) }),
    }).catch((error: unknown) => stage.remark({ ...about, level: 'error', message: explain(error) }));
  }
}
