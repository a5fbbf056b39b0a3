import { setTimeout as sleep } from 'node:timers/promises';
import { describeObject } from '@reeve/api';
import type { Bucket } from '@reeve/bus';
import type { CompiledPolicy } from '@reeve/engine';
import { jsonEquals } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import { isSynchronised, readsRequest } from '@reeve/policies';
import { FORMAT, requestKey, RunError, type InstallKey, type Result, type UpdateRequest } from '@reeve/requests';
import { applyPlan, type Applied, type Written } from './apply-plan.ts';
import { ClusterReader } from './cluster/cluster-reader.ts';
import { SecretValues } from './cluster/secret-values.ts';
import { planRequest } from './plan/plan-request.ts';
import type { Plan } from './plan/plan.ts';
import type { PolicySource } from './policy-source.ts';
import { explain, isConflict, isImmutableField, isMissingNamespace } from './write-errors.ts';

export interface Run {
  request: UpdateRequest;
  /** The patches applied so far, by this attempt or an earlier one. */
  applied: Set<string>;
  /** Bound to this run: it refuses to write once the run is aborted or the worker's Lease has lapsed. */
  kube: KubeClient;
  signal: AbortSignal;
  policies: PolicySource;
  results: Pick<Bucket<Result>, 'get' | 'put' | 'delete'>;
  key: InstallKey;
  /** Set when no other run of this policy and trigger is known to have come after the request was made. */
  undisturbed?: boolean;
  onWrite(written: Written): void;
  onNote(rule: string, note: string): void;
}

/** After this many conflicts in a row, the request fails and backs off. */
const MAX_ROUNDS = 8;
const CONFLICT_PAUSE_MS = 4;

const givesUpOutputs = (plan: Plan): boolean =>
  plan.rules.some(({ steps }) => steps.some((step) => step.write && step.recorded && !step.tracking));
const sameVersion = (a?: CompiledPolicy, b?: CompiledPolicy): boolean =>
  a?.uid === b?.uid && a?.generation === b?.generation;

/**
 * Takes the reconciler's word that there is no record, which saves a read. If it is wrong, its watch finds the outputs
 * that were overlooked; stored request fields could not be found again, so a policy that has them is always read.
 */
function hasNoRecord({ request, undisturbed }: Run, policy: CompiledPolicy | undefined): boolean {
  const storesFields = policy?.rules.some((rule) => isSynchronised(rule) && readsRequest(rule));
  return undisturbed === true && looksNew(request, undefined) && request.outputs !== undefined && !storesFields;
}

/** Whether outputs are probably absent: the trigger is new, or the reconciler saw none. Its word may be old by now. */
function looksNew({ outputs, failure, cause }: UpdateRequest, stored: Result | undefined): boolean {
  return !stored && !failure && (outputs ? outputs.length === 0 : cause === 'CREATE');
}

function toResult(
  { policy: { uid: _uid, generation: _generation, ...policy } }: UpdateRequest,
  plan: Plan,
  { results }: Applied,
): Result | undefined {
  return results.length > 0 ? { format: FORMAT, policy, trigger: plan.trigger, rules: results } : undefined;
}

function failureOf(errors: Applied['errors']): RunError {
  const lines = errors
    .slice(0, 3)
    .map(({ rule, object, error }) => `rule ${rule}: ${object ? `${describeObject(object)}: ` : ''}${explain(error)}`);
  const more = errors.length > lines.length ? ` (and ${errors.length - lines.length} more)` : '';
  const terminal = errors.every(
    ({ error }) => isImmutableField(error) || (error instanceof RunError && error.terminal),
  );
  return new RunError(lines.join('; ') + more, { terminal });
}

async function converge(run: Run, secrets: SecretValues): Promise<'done' | 'moot'> {
  const { request, kube, policies, key, signal } = run;
  let policy = await policies.current(kube, request.policy);
  const stored = hasNoRecord(run, policy) ? undefined : await run.results.get(requestKey(request));
  let previous = stored;
  let assumeNew = looksNew(request, stored);

  for (let round = 1; ; round++) {
    let definition: Promise<string | undefined> | undefined;
    const plan = await planRequest({
      request,
      policy,
      previous,
      assumeNew,
      key,
      secrets,
      applied: run.applied,
      reader: new ClusterReader(kube, secrets),
      definition: () => (definition ??= policies.definition(kube, request.policy, policy)),
      isLive: (claim) => policies.isLive(claim),
    });
    // A cache that is behind is no evidence that an output is unwanted.
    const live = givesUpOutputs(plan) ? await policies.live(kube, request.policy) : policy;
    if (!sameVersion(live, policy)) {
      policy = live;
      continue;
    }

    const applied = await applyPlan(plan, run);
    signal.throwIfAborted();
    previous = toResult(request, plan, applied);
    const errors = applied.errors.filter(({ error }) => plan.trigger.uid !== undefined || !isMissingNamespace(error));
    if (round < MAX_ROUNDS && errors.some(({ error, object }) => object && (assumeNew || isConflict(error)))) {
      if (!assumeNew) await sleep(Math.random() * CONFLICT_PAUSE_MS * 2 ** round, undefined, { signal });
      assumeNew = false;
      continue;
    }

    if (!jsonEquals(previous, stored))
      await (previous ? run.results.put(requestKey(request), previous) : run.results.delete(requestKey(request)));
    for (const { rule, note } of plan.rules) if (note) run.onNote(rule, note);
    if (errors.length > 0) throw failureOf(errors);
    return policy || stored ? 'done' : 'moot';
  }
}

/**
 * Plans a request, applies the plan, and records the result. On a conflict it reads and evaluates again. Rejects with
 * a `RunError` whose message holds no Secret's value.
 */
export async function carryOut(run: Run): Promise<'done' | 'moot'> {
  const secrets = new SecretValues();
  try {
    return await converge(run, secrets);
  } catch (error) {
    const terminal = error instanceof RunError && error.terminal;
    throw new RunError(secrets.redact(explain(error)), { terminal });
  }
}
