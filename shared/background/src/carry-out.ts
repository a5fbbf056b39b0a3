import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '@reeve/api';
import type { Bucket } from '@reeve/bus';
import type { Configuration } from '@reeve/configuration';
import type { CompiledPolicy } from '@reeve/engine';
import { isJsonObject, jsonEquals } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import { SecretValues } from '@reeve/lookups';
import { backgroundRules, isGenerateRule, isSynchronised, readsRequest } from '@reeve/policies';
import { FORMAT, requestKey, RunError, type InstallKey, type Result, type UpdateRequest } from '@reeve/requests';
import { applyPlan, type Applied, type Written } from './apply-plan.ts';
import { ClusterReader, type ReaderSources } from './cluster/cluster-reader.ts';
import type { Fights } from './fights.ts';
import { planRequest } from './plan/plan-request.ts';
import type { Plan } from './plan/plan.ts';
import type { PolicySource } from './policy-source.ts';
import { accountOf, describeFailure, type RunAccount } from './run-account.ts';
import { findHeirs } from './select/heirs.ts';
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
  /** What answers the lookups that do not go to the API server. */
  sources: Omit<ReaderSources, 'kube' | 'configuration'>;
  configuration: { current: Configuration };
  /** Set when no other run of this policy and trigger is known to have come after the request was made, or listed. */
  undisturbed: boolean;
  /** Set when the trigger in `request.listed` can be trusted to be as it was listed. */
  listingHolds: boolean;
  /** Shared by the runs of one worker. */
  fights?: Fights;
  onWrite(written: Written): void;
  onNote(rule: string, note: string): void;
  /** Called once the writes are made, whether or not they all succeeded. */
  onEnd?(account: RunAccount): void;
}

/** After this many conflicts in a row, the request fails and backs off. */
const MAX_ROUNDS = 8;
const CONFLICT_PAUSE_MS = 4;

const givesUpOutputs = (plan: Plan): boolean =>
  plan.rules.some(({ steps }) => steps.some((step) => step.write && step.recorded && !step.tracking));
type Version = Pick<UpdateRequest['policy'], 'uid' | 'generation'>;
const sameVersion = (a?: Version, b?: Version): boolean => a?.uid === b?.uid && a?.generation === b?.generation;

/**
 * Takes the reconciler's word that there is no record, which saves a read. If it is wrong, its watch finds the outputs
 * that were overlooked; stored request fields could not be found again, so a policy that has them is always read.
 */
function hasNoRecord({ request, undisturbed }: Run, policy: CompiledPolicy | undefined): boolean {
  const storesFields = policy?.rules.some((rule) => isSynchronised(rule) && readsRequest(rule));
  return undisturbed && looksNew(request, undefined) && request.outputs !== undefined && !storesFields;
}

/** Whether outputs are probably absent: the trigger is new, or the reconciler saw none. Its word may be old by now. */
function looksNew({ outputs, failure, cause }: UpdateRequest, stored: Result | undefined): boolean {
  return !stored && !failure && (outputs ? outputs.length === 0 : cause === 'CREATE');
}

/**
 * The trigger as it was listed, for a first run, which can only create. That is as if it had run at the time of the
 * list: a later change of the trigger brings its own request, and one that has run already makes this one read live.
 */
function listedTrigger(run: Run, policy: CompiledPolicy | undefined): KubeObject | undefined {
  const { listed, trigger, policy: version } = run.request;
  if (!listed || !policy || !hasNoRecord(run, policy) || !sameVersion(version, policy)) return undefined;
  if (!run.listingHolds || !isJsonObject(listed.trigger.metadata)) return undefined;
  const excepted = run.policies.exceptions.some((each) => policy.rules.some((rule) => each.covers(policy.ref, rule)));
  const { apiVersion, kind } = trigger;
  return excepted ? undefined : { ...listed.trigger, apiVersion, kind, metadata: listed.trigger.metadata };
}

/** The reconciler cannot see a one-off output whose kind only an evaluation tells, and by a tick it is there. */
function isBlindTick({ cause }: UpdateRequest, policy: CompiledPolicy | undefined): boolean {
  const rules = cause === 'tick' ? backgroundRules(policy).filter(isGenerateRule) : [];
  return rules.some(({ action }) => action.outputKinds.length === 0);
}

function toResult(
  { policy: { uid: _uid, generation: _generation, ...policy } }: UpdateRequest,
  plan: Plan,
  { results }: Applied,
): Result | undefined {
  return results.length > 0 ? { format: FORMAT, policy, trigger: plan.trigger, rules: results } : undefined;
}

function failureOf(errors: Applied['errors']): RunError {
  const lines = errors.slice(0, 3).map((each) => `${each.rule && `rule ${each.rule}: `}${describeFailure(each)}`);
  const more = errors.length > lines.length ? ` (and ${errors.length - lines.length} more)` : '';
  const terminal = errors.every(
    ({ error }) => isImmutableField(error) || (error instanceof RunError && error.terminal),
  );
  const dates = errors.map(({ error }) => (error instanceof RunError && error.retryAt) || 0);
  const retryAt = dates.reduce((a, b) => Math.min(a, b)) || undefined;
  return new RunError(lines.join('; ') + more, { terminal, retryAt });
}

async function converge(run: Run, secrets: SecretValues): Promise<'done' | 'moot'> {
  const { kube, policies, key, signal, configuration } = run;
  let { request } = run;
  let policy = await policies.current(kube, request.policy);
  const stored = hasNoRecord(run, policy) ? undefined : await run.results.get(requestKey(request));
  let previous = stored;
  let assumeNew = looksNew(request, stored) && !isBlindTick(request, policy);

  for (let round = 1; ; round++) {
    let definition: Promise<string | undefined> | undefined;
    const reader = new ClusterReader({ ...run.sources, kube, configuration }, secrets);
    const plan = await planRequest({
      request,
      policy,
      previous,
      assumeNew,
      listedTrigger: assumeNew && round === 1 ? listedTrigger(run, policy) : undefined,
      exceptions: policies.exceptions,
      isFiltered: (subject) => configuration.current.isFiltered(subject),
      key,
      secrets,
      applied: run.applied,
      reader,
      definition: () => (definition ??= policies.definition(kube, request.policy, policy)),
      isLive: (claim) => policies.isLive(claim),
    });
    // A cache that is behind is no evidence that an output is unwanted.
    const live = givesUpOutputs(plan) ? await policies.live(kube, request.policy) : policy;
    if (!sameVersion(live, policy)) {
      policy = live;
      continue;
    }
    const trigger = givesUpOutputs(plan) && plan.trigger.uid ? await reader.getStored(request.trigger) : undefined;
    if (policy && typeof trigger === 'object') {
      const judged = [...request.rules, ...(previous?.rules.map(({ rule }) => rule) ?? [])];
      const heirs = await findHeirs(policy, trigger, { kube, configuration, exceptions: policies.exceptions, judged });
      if (heirs.length > 0) {
        request = { ...request, rules: [...request.rules, ...heirs] };
        continue;
      }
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
    for (const each of plan.rules) for (const { note } of [each, ...each.steps]) if (note) run.onNote(each.rule, note);
    if (policy) run.onEnd?.(accountOf({ request, policy, plan, errors, secrets }));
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
    const { terminal, retryAt } = error instanceof RunError ? error : {};
    throw new RunError(secrets.redact(explain(error)), { terminal, retryAt });
  }
}
