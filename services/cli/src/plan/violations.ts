import { kindKey, refOf, type KubeObject } from '@reeve/api';
import { listableKinds } from '@reeve/background';
import { validateObject, type CompiledPolicy, type Rule, type RuleResult } from '@reeve/engine';
import { inputOf, liveLookups, withoutManagedFields } from '@reeve/lookups';
import { messageOf } from '@reeve/runtime';
import type { Foresight, PlanStage } from './foresight.ts';

const validates = ({ action }: Rule): boolean => action.type === 'validate';

/** Nobody is asking for an object that is already there. */
const needsRequest = ({ matcher, reads }: Rule): boolean =>
  matcher.readsUser || reads.request.some(([field]) => field === 'userInfo');

const judgesExisting = (rule: Rule): boolean => validates(rule) && !needsRequest(rule);

const violates = ({ status }: RuleResult): boolean => status === 'fail' || status === 'warn';

async function judge(
  object: KubeObject,
  versions: { next: CompiledPolicy; stored?: CompiledPolicy },
  stage: PlanStage,
): Promise<void> {
  const { kube, policies } = stage;
  const { next, stored } = versions;
  kube.actFor({ policy: next.ref });
  kube.secrets.notice(object);
  const input = inputOf(withoutManagedFields(object), await kube.discovery.resolve(object));
  const context = { lookups: liveLookups(stage), exceptions: policies.exceptions };
  const resultsOf = async (policy: CompiledPolicy): Promise<RuleResult[]> =>
    validateObject({ policy, rules: policy.rules.filter(judgesExisting) }, input, context);

  const results = await resultsOf(next);
  const earlier = stored && results.some(violates) ? (await resultsOf(stored)).filter(violates) : [];
  const about = { policy: next.ref, object: refOf(object) };
  for (const result of results) {
    const rule = result.rule.name;
    const message = kube.secrets.redact(result.message);
    const isNew = !earlier.some((each) => each.rule.name === rule);
    if (violates(result))
      stage.violation({ ...about, rule, message, enforced: result.enforcement?.deny ?? false, isNew });
    if (result.status === 'error')
      stage.remark({ ...about, level: 'error', message: rule ? `rule ${rule}: ${message}` : message });
  }
}

/** Which objects would fail the policy's validate rules, as they are once the plan's changes are made. */
export const violations: Foresight = async ({ ref: policy, next, stored }, stage) => {
  if (next?.compiled?.mode !== 'Kubernetes') return;
  const versions = { next: next.compiled, stored: stored?.compiled };
  for (const { name } of versions.next.rules.filter(validates).filter(needsRequest))
    stage.remark({
      level: 'note',
      policy,
      message: `${name ? `rule ${name}` : 'it'} reads who asked, so it cannot judge existing objects`,
    });
  for (const kind of await listableKinds(
    versions.next,
    versions.next.rules.filter(judgesExisting),
    stage.kube.discovery,
  )) {
    try {
      for await (const { items } of stage.kube.pages({ ...kind, namespace: policy.namespace }))
        for (const object of items) await judge(object, versions, stage);
    } catch (error) {
      stage.remark({ level: 'error', policy, message: `cannot judge every ${kindKey(kind)}: ${messageOf(error)}` });
    }
  }
};
