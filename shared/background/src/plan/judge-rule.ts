import { joinApiVersion, refOf, type KubeObject } from '@reeve/api';
import { selectsKind, type RuleInput } from '@reeve/engine';
import { inputOf } from '@reeve/lookups';
import { isSynchronised, readsRequest, runsWithoutRequest, tracksOutputs, type BackgroundRule } from '@reeve/policies';
import { coarsen, requestKey, type RuleResult } from '@reeve/requests';
import { metOnlyAbsence } from '../cluster/cluster-reader.ts';
import { evaluateRule, NO_FINDING, type Finding } from './evaluate-rule.ts';
import { asRequestFields, requestFieldsFor, requestPathsOf } from './event-data.ts';
import type { PlanInput, RulePlan } from './plan.ts';

/** What is known about the trigger when the rules are judged. */
export interface Situation {
  /** `undefined` when it is gone or going. */
  trigger: KubeObject | undefined;
  event: RuleInput | undefined;
  /** Whether the rule ran for this trigger before. */
  hasHistory: boolean;
  /** Whether an earlier rule applied, and the policy stops at the first that does. */
  preempted: boolean;
  /** Whether the rule sees the time that it saw before. */
  keepsClock: boolean;
}

export interface Judgement extends Finding, Pick<RulePlan, 'memory' | 'mayChange'> {
  /** Whether `desired` is known to be all that the rule wants. Only then may anything be given up. */
  complete: boolean;
}

/** For one rule and trigger. A result must fit in one message. */
const MAX_READS = 200;

const NOTHING: Judgement = { ...NO_FINDING, complete: false, memory: { reads: [] }, mayChange: false };

/** The trigger in a version that the rule names, since another version would not match. */
async function viewFor(rule: BackgroundRule, trigger: KubeObject, { reader }: PlanInput): Promise<KubeObject> {
  const { resource } = inputOf(trigger, await reader.served(trigger));
  if (rule.matcher.kinds.some((kind) => selectsKind(kind, resource))) return trigger;
  const other = rule.matcher.kinds.find((kind) => selectsKind({ ...kind, version: '*' }, resource));
  return (
    (other && (await reader.get({ ...refOf(trigger), apiVersion: joinApiVersion(resource.group, other.version) }))) ??
    trigger
  );
}

interface Occasion {
  input: () => Promise<RuleInput>;
  /** An event was matched at admission. It is not matched again, since the cluster may have moved on. */
  matched: boolean;
  /** Set for an event that carries too little for exceptions to be checked again: none named its rules at admission. */
  screened?: boolean;
  seed: string;
  request?: RuleResult['request'];
  /** Whether not applying is evidence that the outputs are no longer wanted. */
  conclusive: boolean;
  /** Whether it is too late to wait for a source, target or lookup that does not exist. */
  lapsed?: boolean;
}

const versionOf = ({ policy }: PlanInput): string => `${policy?.uid}/${policy?.generation}`;

async function judgeOn(occasion: Occasion, rule: BackgroundRule, clock: number, input: PlanInput): Promise<Judgement> {
  const { lookups, seen } = input.reader.lookups(clock, occasion.seed);
  let found: Partial<Finding>;
  try {
    const ruleInput = await occasion.input();
    found =
      occasion.matched || (await rule.matcher.matches(ruleInput, lookups))
        ? await evaluateRule(rule, { input: ruleInput, lookups, screened: occasion.screened }, input)
        : {};
    if (occasion.lapsed && found.errors?.length && metOnlyAbsence(seen))
      found = {
        ...found,
        errors: [],
        note: 'an object that it needs does not exist, and the trigger is gone: it waits no longer',
      };
  } catch (error) {
    found = { errors: [error] };
  }
  const follows = !occasion.matched && isSynchronised(rule);
  const exact = follows ? [...seen.reads.values()] : [];
  const reads = exact.length > MAX_READS ? coarsen(exact) : exact;
  const pinned = seen.readClock && follows ? clock : undefined;
  const stamps = seen.readClock && rule.action.type === 'mutateExisting' && rule.action.existing;
  const stamped = stamps ? versionOf(input) : undefined;
  return {
    ...NOTHING,
    ...found,
    complete: follows && !found.errors?.length && !found.undecided && (found.applies ?? occasion.conclusive),
    memory: { reads, request: occasion.request, clock: pinned, stamped },
    mayChange: reads.length > 0 || (follows && seen.unwatched) || pinned !== undefined || stamps,
  };
}

/** The request fields for a rule that reads them: the newest of this event's and those on record. */
function fieldsFor(
  rule: BackgroundRule,
  stored: RuleResult['request'],
  event: RuleInput | undefined,
  input: PlanInput,
): RuleResult['request'] {
  const { createdAt: at, trigger } = input.request;
  const paths = requestPathsOf(rule);
  // A rule that was edited since may read more than was kept, and would take the rest to be absent.
  const suffice = (kept: string[][] = []): boolean =>
    paths.every((path) => kept.some((each) => each.every((key, i) => key === path[i])));
  const usable = suffice(stored?.paths) ? stored : undefined;
  if (!event?.request || !suffice(input.request.event?.paths) || (usable && usable.at >= at)) return usable;
  return { at, paths, data: input.key.wrap(requestFieldsFor([rule], event.request), trigger.kind === 'Secret') };
}

/** Decides whether this request runs the rule, and on what; then evaluates it. It reads the cluster, and writes nothing. */
export async function judgeRule(rule: BackgroundRule, situation: Situation, input: PlanInput): Promise<Judgement> {
  const { request, previous } = input;
  const { trigger, event } = situation;
  const selected = request.rules.includes(rule.name);
  const sameTrigger = previous?.trigger.uid === trigger?.metadata.uid;
  const before = sameTrigger ? previous?.rules.find((each) => each.rule === rule.name) : undefined;
  const clock = (situation.keepsClock ? before?.clock : undefined) ?? request.createdAt;
  const untouched: Judgement = {
    ...NOTHING,
    memory: { reads: before?.reads ?? [], request: before?.request, clock: before?.clock, stamped: before?.stamped },
    mayChange: !!before && !!trigger,
  };

  const follows = isSynchronised(rule) && !(event && (request.cause === 'DELETE' || event.resource.subresource));
  if (!selected && (event || !follows || !situation.hasHistory))
    return tracksOutputs(rule) || rule.action.existing ? untouched : NOTHING;
  if (situation.preempted) return { ...NOTHING, complete: follows };
  if (event && !follows) {
    const screened = !request.event?.paths?.some((path) => path.length === 0);
    // A deletion's trigger is gone from the start, so it has its retries first.
    const lapsed = !trigger && (request.cause !== 'DELETE' || request.failure?.parked);
    return judgeOn(
      { input: () => Promise.resolve(event), matched: true, screened, lapsed, seed: request.id, conclusive: false },
      rule,
      request.createdAt,
      input,
    );
  }
  // A rule that generates on deletion wants its outputs to outlive the trigger.
  if (!trigger) return { ...NOTHING, complete: follows && !rule.matcher.operations.includes('DELETE') };
  if (!follows && !rule.action.existing) return NOTHING;
  // A patch that holds the time always differs from its target, and the clock alone must cause no write.
  if (before?.stamped === versionOf(input)) return untouched;

  const needsFields = follows && readsRequest(rule);
  // Who created a trigger's predecessor says nothing about this one.
  const ownEvent = request.trigger.uid === trigger.metadata.uid ? event : undefined;
  const fields = needsFields ? fieldsFor(rule, before?.request, ownEvent, input) : undefined;
  if (needsFields && !fields && !(selected && runsWithoutRequest(rule))) {
    return {
      ...untouched,
      note: 'it reads who asked or how, and no request is on record: its outputs are left as they are',
    };
  }
  return judgeOn(
    {
      input: async () => {
        const used = fields && asRequestFields(input.key.open(fields.data));
        input.secrets.notice(used?.oldObject, trigger.kind);
        const view = await viewFor(rule, trigger, input);
        return inputOf(view, await input.reader.served(view), used);
      },
      matched: false,
      seed: `${requestKey(request)}/${trigger.metadata.uid}`,
      request: needsFields ? (fields ?? { at: 0, data: { clear: {} }, paths: [['operation']] }) : undefined,
      // A rule that does not match updates has no opinion on what the trigger has become.
      conclusive: rule.matcher.operations.includes('UPDATE') && (!needsFields || fields !== undefined),
    },
    rule,
    clock,
    input,
  );
}
