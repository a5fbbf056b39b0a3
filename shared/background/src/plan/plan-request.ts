import { objectKey, refOf, type KubeObject } from '@reeve/api';
import { diffObjects, type DesiredObject, type GenerateAction, type Rule, type RuleInput } from '@reeve/engine';
import { backgroundRules, isClassic, isGenerateRule, isSynchronised, tracksOutputs } from '@reeve/policies';
import type { Result } from '@reeve/requests';
import { ancestorsOf, type Claim } from '../outputs/origin.ts';
import { eventInput } from './event-data.ts';
import { readInventory, type Holding } from './inventory.ts';
import { judgeRule, type Judgement } from './judge-rule.ts';
import { planOrphaning, planOutput, planRetirement } from './output-steps.ts';
import type { Plan, PlanInput, RulePlan, Step } from './plan.ts';

interface Survey {
  input: PlanInput;
  trigger: KubeObject | undefined;
  event: RuleInput | undefined;
  holdings: Holding[];
}

const keyOf = ({ object }: DesiredObject): string => objectKey(refOf(object));
const leave = ({ recorded }: Holding): Step => ({ recorded });

function hasHistory({ input, holdings }: Survey, { name }: Rule): boolean {
  return [...holdings, ...(input.previous?.rules ?? [])].some(({ rule }) => rule === name);
}

async function judgeRules(survey: Survey, freshClocks: string[]): Promise<Map<Rule, Judgement>> {
  const { input, trigger, event } = survey;
  const judgements = new Map<Rule, Judgement>();
  let preempted = false;
  for (const rule of backgroundRules(input.policy)) {
    const judgement = await judgeRule(
      rule,
      { trigger, event, hasHistory: hasHistory(survey, rule), keepsClock: !freshClocks.includes(rule.name), preempted },
      input,
    );
    judgements.set(rule, judgement);
    preempted ||= judgement.applies && input.policy?.applyRules === 'One';
  }
  return judgements;
}

async function claimFor(rule: Rule, { source }: DesiredObject, { input, trigger, event }: Survey): Promise<Claim> {
  const { uid: _uid, generation: _generation, ...policy } = input.request.policy;
  const admitted = event && (!trigger || !isSynchronised(rule));
  // A GeneratingPolicy's copies outlive it, whatever it says of its other outputs.
  const copied = source && !isClassic(policy);
  return {
    policy,
    rule: rule.name,
    trigger: { ...input.request.trigger, uid: admitted ? input.request.trigger.uid : trigger?.metadata.uid },
    fate: isGenerateRule(rule) && !rule.action.orphan && !copied ? 'delete' : 'keep',
    definition: (await input.definition()) ?? '',
    ancestors: trigger && ancestorsOf(trigger),
    destination: isGenerateRule(rule) ? rule.action.destination : undefined,
  };
}

/** What becomes of an output that its rule still exists for, and that no rule asked for in this plan. */
function planUnasked(holding: Holding, rule: Rule, judgement: Judgement, { trigger, event }: Survey): Step {
  if (!tracksOutputs(rule)) return planOrphaning(holding);
  const ofPredecessor = trigger && holding.claim && holding.claim.trigger.uid !== trigger.metadata.uid;
  const outlived =
    ofPredecessor &&
    judgement.errors.length === 0 &&
    isSynchronised(rule) &&
    !rule.matcher.operations.includes('DELETE');
  // An event may not have judged this rule, and the new trigger may want the output still.
  if (!judgement.complete && !(outlived && !event)) return leave(holding);
  // Editing a rule to name other outputs warns that the old ones are left, and a slip there must not delete them.
  const { destination } = rule.action as GenerateAction;
  const spared = holding.claim?.destination !== undefined && holding.claim.destination !== destination;
  return planRetirement(holding, spared);
}

/**
 * What becomes of an output whose rule or policy is gone. Only the reconciler has seen the rule's last version, so
 * only its word starts this; and either its word or the annotation is enough to keep the output.
 */
async function planAbandoned(holding: Holding, { input }: Survey): Promise<Step> {
  const retired = input.request.retired?.find(({ rule }) => rule === holding.rule);
  if (!retired) return leave(holding);
  // A claim that waits in line repairs nothing until this one has made way.
  if (holding.origin?.claims.some((other) => other !== holding.claim && input.isLive(other)))
    return planRetirement(holding);
  if (holding.claim?.fate !== 'delete' || holding.claim.definition !== (await input.definition())) return {};
  return retired.keep ? planOrphaning(holding) : planRetirement(holding);
}

/** The outputs that one rule decides. One that cannot be planned holds up no other. */
async function planAsked(
  rule: Rule,
  asked: DesiredObject[],
  survey: Survey,
): Promise<Pick<RulePlan, 'steps' | 'errors'>> {
  const holdings = new Map(survey.holdings.map((holding) => [holding.key, holding]));
  const errors: unknown[] = [];
  const planOne = async (desired: DesiredObject): Promise<Step[]> => {
    const holding = holdings.get(keyOf(desired));
    try {
      const claim = await claimFor(rule, desired, survey);
      const step = await planOutput({ desired, claim, holding, synchronize: tracksOutputs(rule) }, survey.input);
      return [{ ...step, intent: [desired.object, claim] }];
    } catch (error) {
      errors.push(error);
      return holding ? [leave(holding)] : [];
    }
  };
  return { steps: (await Promise.all(asked.map(planOne))).flat(), errors };
}

function planPatches({ name }: Rule, { targets }: Judgement, { key, applied }: PlanInput): Step[] {
  return targets.flatMap(({ before, after, ref, subresource }): Step[] => {
    const id = key.digest([name, objectKey(ref), subresource ?? '']);
    if (applied.has(id)) return [];
    const object = { ...after, metadata: { ...after.metadata, resourceVersion: before.metadata.resourceVersion } };
    return [{ write: { action: 'mutate', id, before, object, ref, subresource }, intent: diffObjects(before, object) }];
  });
}

async function planRules(survey: Survey, freshClocks: string[]): Promise<RulePlan[]> {
  const { input, holdings } = survey;
  const judgements = await judgeRules(survey, freshClocks);
  // Of two rules that want one object, the later decides.
  const deciders = new Map(
    [...judgements].flatMap(([rule, { desired }]) => desired.map((each) => [keyOf(each), { rule, each }] as const)),
  );
  const unasked = holdings.filter(({ key }) => !deciders.has(key));

  const plans: RulePlan[] = [];
  for (const [rule, judgement] of judgements) {
    const { note, remarks, memory, desired } = judgement;
    const decided = [...deciders.values()].flatMap((decider) => (decider.rule === rule ? decider.each : []));
    const asked = await planAsked(rule, decided, survey);
    const left = unasked.filter((holding) => holding.rule === rule.name);
    // A rule whose every output a later rule decides must stay on record, to take over when that one lets go.
    const isOverruled = isSynchronised(rule) && desired.some((each) => deciders.get(keyOf(each))?.rule !== rule);
    plans.push({
      rule: rule.name,
      steps: [
        ...asked.steps,
        ...planPatches(rule, judgement, input),
        ...left.map((holding) => planUnasked(holding, rule, judgement, survey)),
      ],
      errors: [...judgement.errors, ...asked.errors],
      note,
      remarks,
      memory,
      mayChange: judgement.mayChange || isOverruled,
      onRecord: isSynchronised(rule) && hasHistory(survey, rule),
    });
  }

  // A rule that could not be evaluated may be the renamed one, and want these outputs still.
  const doubt = [...judgements.values()].some(({ errors }) => errors.length > 0);
  const abandoned = unasked.filter(
    (holding) => !backgroundRules(input.policy).some(({ name }) => name === holding.rule),
  );
  for (const rule of new Set(abandoned.map((holding) => holding.rule))) {
    const ofRule = abandoned.filter((holding) => holding.rule === rule);
    const steps = doubt
      ? ofRule.map(leave)
      : await Promise.all(ofRule.map((holding) => planAbandoned(holding, survey)));
    plans.push({ rule, steps, errors: [], memory: { reads: [] }, mayChange: false });
  }
  return plans;
}

function triggerRecord({ input: { request, previous }, trigger }: Survey): Result['trigger'] {
  const { uid: _uid, ...ref } = request.trigger;
  const { uid, resourceVersion } = trigger?.metadata ?? {};
  return { ...ref, uid, seenAt: previous && previous.trigger.uid === uid ? previous.trigger.seenAt : resourceVersion };
}

async function pluralOf({ policy, reader, request }: PlanInput): Promise<string> {
  return policy ? (await reader.served(request.trigger)).plural : '';
}

/** Works out every write that a request calls for. It reads the cluster, and changes nothing. */
export async function planRequest(input: PlanInput): Promise<Plan> {
  const { request } = input;
  const live = input.policy && (input.listedTrigger ?? (await input.reader.getStored(request.trigger)));
  // Triggers that went with their CRD were not deleted by anyone's choice, so their outputs stay.
  if (live === 'kind is gone' && !request.event) return { trigger: request.trigger, rules: [] };
  const stored = live === 'kind is gone' ? undefined : live;
  const admitted = stored?.metadata.uid === request.trigger.uid ? stored : undefined;
  const plural = request.event && live !== 'kind is gone' ? await pluralOf(input) : '';
  const survey: Survey = {
    input,
    trigger: stored?.metadata.deletionTimestamp ? undefined : stored,
    event: request.event && eventInput(request.event, admitted, plural, input),
    holdings: await readInventory(input),
  };

  // A rule sees the time that it saw before, so the clock alone causes no write. A write that is due anyway is dated now.
  const rules = await planRules(survey, []);
  const due = rules.filter(
    ({ memory, steps }) => (memory.clock ?? request.createdAt) < request.createdAt && steps.some(({ write }) => write),
  );
  return {
    trigger: triggerRecord(survey),
    rules:
      due.length > 0
        ? await planRules(
            survey,
            due.map(({ rule }) => rule),
          )
        : rules,
  };
}
