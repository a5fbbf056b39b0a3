import { describeObject, objectKey, type ObjectRef } from '@reeve/api';
import type { CompiledPolicy, Rule, RuleResult } from '@reeve/engine';
import type { SecretValues } from '@reeve/lookups';
import { backgroundRules, isClassic, isGenerateRule } from '@reeve/policies';
import type { UpdateRequest } from '@reeve/requests';
import type { Applied } from './apply-plan.ts';
import type { Plan } from './plan/plan.ts';
import type { Remark } from './plan/remarks.ts';
import { explain } from './write-errors.ts';

/** What came of a run, for reports and Events. No text in it holds a Secret's value. */
export interface RunAccount {
  results: { subject: ObjectRef & { uid: string }; result: RuleResult }[];
  failures: { rule: Rule; message: string }[];
}

export interface Ending {
  request: UpdateRequest;
  policy: CompiledPolicy;
  plan: Plan;
  errors: Applied['errors'];
  secrets: SecretValues;
}

export function describeFailure({ object, error }: Applied['errors'][number]): string {
  return `${object ? `${describeObject(object)}: ` : ''}${explain(error)}`;
}

const asError = (message: string): Remark => ({ status: 'error', message: `failed to evaluate policy: ${message}` });

/** As in Kyverno, a classic generate rule that fails has an Event, and no result. */
function despite(errors: Applied['errors'], remarks: Remark[], rule: Rule, policy: CompiledPolicy): Remark[] {
  const [first] = errors;
  if (!first) return remarks;
  if (!isClassic(policy.ref) && !isGenerateRule(rule)) {
    const refusals = new Map(errors.map(({ object, error }) => [object && objectKey(object), explain(error)]));
    return remarks.map((remark) => {
      const refusal = remark.subject && refusals.get(objectKey(remark.subject));
      return refusal ? { ...asError(refusal), subject: remark.subject } : remark;
    });
  }
  if (!isClassic(policy.ref)) return [asError(describeFailure(first))];
  return isGenerateRule(rule) ? [] : [{ status: 'error', message: describeFailure(first) }];
}

/** A tick that finds all in order has nothing to add to what earlier runs told. */
export function accountOf({ request, policy, plan, errors, secrets }: Ending): RunAccount {
  const account: RunAccount = { results: [], failures: [] };
  const { seenAt: _seenAt, ...trigger } = plan.trigger;
  // What happened to a trigger's predecessor does not belong in its report.
  const isOwn = !request.event || request.trigger.uid === trigger.uid;
  for (const rule of backgroundRules(policy)) {
    const { remarks = [], steps = [] } = plan.rules.find((each) => each.rule === rule.name) ?? {};
    const own = errors.filter((each) => each.rule === rule.name);
    if (own[0]) account.failures.push({ rule, message: secrets.redact(describeFailure(own[0])) });
    else if (request.cause === 'tick' && !request.failure && !steps.some(({ write }) => write)) continue;
    for (const { subject = isOwn ? trigger : undefined, ...remark } of despite(own, remarks, rule, policy)) {
      if (!subject?.uid) continue;
      const result = secrets.redactVerdict({ ...remark, policy, rule });
      account.results.push({ subject: { ...subject, uid: subject.uid }, result });
    }
  }
  return account;
}
